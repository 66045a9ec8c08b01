// Package enrich does the slow work on a stored message: fetching its files, its
// long text and its people's names, and scaling its pictures. Each step is
// bounded, and a failure becomes a note in the message, never an error.
package enrich

import (
	"context"
	"strings"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/logging"
)

const (
	// maxImageBytesPerMessage keeps an album within what hosts read as one line.
	maxImageBytesPerMessage = 20 << 20
	maxLongTextBytes        = 256 << 10
)

// Options configure an [Enricher].
type Options struct {
	// AttachDir is where the daemon keeps files. Any that aren't there are fetched.
	AttachDir string
	// ImageBytes is the size of the largest image shown. Zero shows none.
	ImageBytes int
}

// An Enricher completes messages. It is safe for concurrent use.
type Enricher struct {
	options Options
	logger  *logging.Logger
}

// New returns an enricher.
func New(options Options, logger *logging.Logger) *Enricher { return &Enricher{options, logger} }

// MayBeSlow reports whether completing m may have to wait for a file or a name.
func (e *Enricher) MayBeSlow(view access.View, m channels.Message) bool {
	return len(m.Attachments) > 0 || m.LongText != nil || len(view.Unnamed(m)) > 0
}

// Complete fetches what the text of m needs: the rest of a long body, and names.
func (e *Enricher) Complete(ctx context.Context, view access.View, m *channels.Message) {
	if m.LongText != nil {
		e.completeText(ctx, view, m)
	}
	view.FetchNames(ctx, *m, func(person channels.Person) bool { return view.HearsIn(m.Channel, person) })
}

// completeText fetches the whole of a long text that the daemon didn't inline.
func (e *Enricher) completeText(ctx context.Context, view access.View, m *channels.Message) {
	file := *m.LongText
	whole, err := e.fetch(ctx, view, file, maxLongTextBytes)
	if err != nil || int64(len(whole)) < max(file.Size, int64(len(m.Body.Plain))) {
		m.Body = m.Body.Clamp()
		return
	}
	m.Body.Plain = strings.ToValidUTF8(string(whole), "\uFFFD")
	m.Body, m.LongText = m.Body.Clamp(), nil
	e.logger.LogIfError("storing a long text", view.Log.ReplaceLongText(m.Channel, m.Subject(), file.ID, m.Body))
}

// Images returns the pictures of m that a model can take, and notes in m what
// became of each file. It looks into all of them, since any may be an image or
// a voice note under another name.
func (e *Enricher) Images(ctx context.Context, view access.View, m *channels.Message) (images []attachments.File) {
	room := maxImageBytesPerMessage
	for i, declared := range m.Attachments {
		if declared.IsImage() && e.options.ImageBytes == 0 {
			continue
		}
		file, data, err := e.LoadFile(ctx, view, declared)
		switch {
		case err != nil:
			file.Remark = err.Error()
		case !file.Shown:
		case len(data) > room:
			file.Shown, file.Remark = false, "too many images for one message"
		default:
			room -= len(data)
			images = append(images, attachments.File{MIME: file.MIME, Data: data})
		}
		m.Attachments[i] = file
	}
	return images
}
