package sandbox

import (
	"crypto/rand"
	"errors"
	"maps"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/signalsim"
	"signal-mcpl/markdown"
)

// A bubble is a message as the phones show it now. The page reads its JSON.
type bubble struct {
	ID        int           `json:"id"`
	Chat      channels.ID   `json:"chat"`
	Author    string        `json:"author"`
	Timestamp int64         `json:"timestamp"`
	Body      markdown.Text `json:"body"`
	// ByAgent tells the agent's words from those of the account's own phone.
	ByAgent bool `json:"byAgent,omitempty"`
	// Typed is the Markdown that an edit starts from.
	Typed string `json:"typed,omitempty"`
	Quote *quote `json:"quote,omitempty"`
	Files []file `json:"files,omitempty"`
	Poll  *poll  `json:"poll,omitempty"`
	// Edited is the timestamp of the latest edit.
	Edited    int64 `json:"edited,omitempty"`
	Deleted   bool  `json:"deleted,omitempty"`
	Delivered bool  `json:"delivered,omitempty"`
	Read      bool  `json:"read,omitempty"`
	// Reactions are by the UUID of who reacted.
	Reactions map[string]string `json:"reactions"`
	// AgentViews are what an agent gets for the message, and for all that happens to it. The key is as released.
	AgentViews []agentView `json:"readings,omitempty"`

	revision int // the chat log's, at the last change
}

type quote struct {
	Author string        `json:"author"`
	Body   markdown.Text `json:"body"`
}

type file struct {
	Name string `json:"name"`
	Size int    `json:"size"`
	// Picture or Sound is its name under /media/, if it is one that the page can show or play.
	Picture string `json:"picture,omitempty"`
	Sound   string `json:"sound,omitempty"`

	content signalsim.Attachment
}

type poll struct {
	signalsim.Poll
	// Votes are by the voter's UUID.
	Votes  map[string][]int `json:"votes"`
	Closed bool             `json:"closed,omitempty"`
}

type agentView struct {
	Text   string         `json:"text"`
	Tags   []channels.Tag `json:"tags"`
	Images []imageBlock   `json:"images,omitempty"`
}

type imageBlock struct {
	Type string `json:"type"`
	Size int    `json:"size"`
}

func newBubble(m signalsim.Message, typed string) *bubble {
	b := &bubble{
		Chat: chatOf(m), Author: m.From.UUID, Timestamp: m.Timestamp,
		Body: fromSignal(m.Text, m.Styles, m.Mentions), Typed: typed, Reactions: map[string]string{},
	}
	if q := m.Quote; q != nil {
		b.Quote = &quote{q.Author.UUID, fromSignal(q.Text, q.Styles, q.Mentions)}
	}
	if m.Poll != nil {
		b.Poll = &poll{Poll: *m.Poll, Votes: map[string][]int{}}
	}
	if m.Sticker != nil {
		m.Attachments = []signalsim.Attachment{smileyPicture()}
	}
	for _, content := range m.Attachments {
		f := file{Name: content.Filename, Size: len(content.Data), content: content}
		// Nothing else is served: an SVG can hold a script, and any local user
		// can have the daemon attach a file by its path, which gets none of these types.
		switch content.ContentType {
		case "image/png", "image/jpeg", "image/gif", "image/webp":
			f.Picture = rand.Text()
		case "audio/aac", "audio/flac", "audio/mp4", "audio/mpeg", "audio/ogg", "audio/wav", "audio/webm", "audio/x-m4a", "audio/x-wav":
			f.Sound = rand.Text()
		}
		b.Files = append(b.Files, f)
	}
	return b
}

// clone copies the parts that are changed in place.
func (b *bubble) clone() *bubble {
	c := *b
	c.Reactions = maps.Clone(b.Reactions)
	if b.Poll != nil {
		c.Poll = &poll{b.Poll.Poll, maps.Clone(b.Poll.Votes), b.Poll.Closed}
	}
	return &c
}

// apply applies a message that is about b.
func (b *bubble) apply(m signalsim.Message, typed string) {
	switch {
	case b.Deleted:
	case m.EditOf != 0:
		b.Body, b.Typed, b.Edited = fromSignal(m.Text, m.Styles, m.Mentions), typed, m.Timestamp
	case m.Delete != 0:
		b.Deleted, b.Body, b.Typed, b.Quote, b.Files, b.Poll = true, markdown.Text{}, "", nil, nil, nil
		clear(b.Reactions)
	case m.Reaction != nil && m.Reaction.Remove:
		delete(b.Reactions, m.From.UUID)
	case m.Reaction != nil:
		b.Reactions[m.From.UUID] = m.Reaction.Emoji
	case b.Poll == nil:
	case m.Vote != nil:
		b.Poll.Votes[m.From.UUID] = append([]int{}, m.Vote.Options...)
	case m.ClosePoll != 0:
		b.Poll.Closed = true
	}
}

// quote describes b as a phone that replies to it does. A nil bubble has none.
func (b *bubble) quote() *signalsim.Quote {
	if b == nil {
		return nil
	}
	q := &signalsim.Quote{Author: person(b.Author), Timestamp: b.Timestamp}
	q.Text, q.Styles, q.Mentions = toSignal(b.Body)
	if b.Poll != nil {
		q.Text = b.Poll.Question
	}
	for _, f := range b.Files {
		quoted := signalsim.QuotedFile{ContentType: f.content.ContentType, Filename: f.Name}
		if f.Picture != "" {
			quoted.Thumbnail = &signalsim.Attachment{ContentType: f.content.ContentType, Data: f.content.Data}
		}
		q.Files = append(q.Files, quoted)
	}
	return q
}

// check refuses choices that a phone wouldn't offer. A nil poll offers none.
func (p *poll) check(choices []int) error {
	switch {
	case p == nil || p.Closed:
		return errors.New("that is not an open poll")
	case len(choices) > 1 && !p.AllowMultiple:
		return errors.New("that poll takes one choice")
	case slices.ContainsFunc(choices, func(i int) bool { return i < 0 || i >= len(p.Options) }):
		return errors.New("that poll has no such option")
	}
	return nil
}
