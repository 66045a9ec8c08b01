package delivery

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.mau.fi/util/exslices"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
)

// A Message is a stored message as an agent gets it.
type Message struct {
	channels.Message
	// AuthorName and ChatName are as they stand in Text.
	AuthorName, ChatName string
	Text                 string
	Tags                 []channels.Tag
	Images               []attachments.File
	// LastRefusal is why the host didn't take it the time before.
	LastRefusal string
	// SeparateEdit is set for an edit that must not replace its message. It is ambient, and a host
	// decides the wake again for a replacement, so a message that is still unread would wake nobody.
	SeparateEdit bool

	seq      int64
	attempts int
	// releaseImages gives back the memory that Images are counted against.
	releaseImages func()
}

// Addressed reports whether the message should wake the agent.
func (m Message) Addressed() bool { return slices.Contains(m.Tags, channels.TagAddressed) }

// renderOptions say how a host will see a message.
type renderOptions struct {
	// imageBytes is how many bytes the message's pictures share. With zero it has none.
	imageBytes     int
	coalescing     bool
	separatesEdits bool
	// history is set where the time is given beside the text.
	history bool
}

// render enriches an entry and renders it.
func (s *Service) render(ctx context.Context, view access.View, e store.Entry, options renderOptions) Message {
	s.enricher.Enrich(ctx, view, &e.Message)
	return s.renderEnriched(ctx, view, e, options)
}

// renderEnriched turns an enriched entry into what an agent reads. Whatever can't be had becomes a note.
func (s *Service) renderEnriched(ctx context.Context, view access.View, e store.Entry, options renderOptions) Message {
	m := Message{Message: e.Message, seq: e.Seq, releaseImages: func() {}}
	reader := view.Reader()
	reader.Coalescing = options.coalescing
	if options.coalescing && options.separatesEdits && followsWake(e) && reader.Addressing(m.Message) != nil {
		m.SeparateEdit, reader.Coalescing = true, false
	}
	// An edit repeats its message's images only where it may replace that message.
	if options.imageBytes > 0 && (m.Kind == channels.KindMessage || reader.Coalescing) {
		m.Images, m.releaseImages = s.enricher.Images(ctx, view, &m.Message, options.imageBytes)
	}
	s.quoteTranscript(view, m.Message)
	m.AuthorName, m.ChatName = reader.Author(m.Message), view.Dir.Name(m.Channel)
	m.Text, m.Tags = reader.Text(m.Message), reader.Tags(m.Message)
	if age := time.Since(m.Timestamp.Time()); age > lateAfter && !options.history && s.options.Zone != nil {
		sent := m.Timestamp.Time().In(s.options.Zone).Format("Mon 2006-01-02 15:04 MST")
		m.addNote(fmt.Sprintf("sent %s ago, %s", formatAge(age), sent))
	}
	return m
}

// followsWake reports whether an entry is an edit after the one that addressed the agent, or after the agent's answer.
func followsWake(e store.Entry) bool {
	return e.Kind == channels.KindEdit && e.AddressedBy != e.Timestamp && (e.AddressedBy != 0 || e.Answered)
}

// quoteTranscript gives m's quote the words of a recording. They may have been made since m was read from the log.
func (s *Service) quoteTranscript(view access.View, m channels.Message) {
	if m.Quote == nil || !m.Quote.Fetchable {
		return
	}
	quoted, err := view.Log.Stored(m.Channel, m.Quote.Ref)
	if s.logger.LogIfError("reading a quoted message", err) || len(quoted.Attachments) == 0 {
		return
	}
	if text := quoted.Attachments[0].Text; text != nil && text.Spoken {
		m.Quote.Transcript = text.Words
	}
}

// lateAfter is the age from which a message that is delivered says when it was sent.
const lateAfter = 10 * time.Minute

func formatAge(age time.Duration) string {
	switch {
	case age < 2*time.Hour:
		return fmt.Sprintf("%.0f minutes", age.Minutes())
	case age < 48*time.Hour:
		return fmt.Sprintf("%.0f hours", age.Hours())
	}
	return fmt.Sprintf("%.0f days", age.Hours()/24)
}

func seqsOf(messages []Message) []int64 {
	return exslices.CastFunc(messages, func(m Message) int64 { return m.seq })
}

// A Budget bounds the messages of one answer. The first always fits.
type Budget struct {
	Total int
	// Cost is what a message takes of the total. Nil counts each as one.
	Cost func(Message) int
}

// spend reports whether m fits beside the taken messages that came before it.
func (b *Budget) spend(m Message, taken int) bool {
	if b.Cost == nil {
		b.Total--
	} else {
		b.Total -= b.Cost(m)
	}
	return b.Total >= 0 || taken == 0
}
