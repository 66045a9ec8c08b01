package sandbox

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/dev/signalsim"
)

// typingTime is how long a phone shows an indicator that isn't renewed.
const typingTime = 15 * time.Second

// A board is what the phones hold. It is safe for concurrent use.
type board struct {
	mu       sync.Mutex
	revision int
	changed  chan struct{} // closed at the next revision
	clock    int64

	bubbles     []*bubble
	byRef       map[ref]*bubble // under their edits too
	typingUntil map[channels.ID]time.Time
	outgoing    []signalsim.Message // yet to be taken to the host
}

// A ref names a message. Both daemons have a clock, so a timestamp alone doesn't.
type ref struct {
	author    string
	timestamp int64
}

func newBoard() *board {
	return &board{changed: make(chan struct{}), byRef: map[ref]*bubble{}, typingUntil: map[channels.ID]time.Time{}}
}

// change runs edit under the lock, as a new revision.
func (b *board) change(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.revision++
	edit()
	close(b.changed)
	b.changed = make(chan struct{})
}

// edit changes a bubble, if there is one, within [board.change].
func (b *board) edit(name ref, edit func(*bubble)) {
	if found := b.byRef[name]; found != nil {
		edit(found)
		found.revision = b.revision
	}
}

// post draws a message, and returns it as sent: a phone's gets its timestamp here.
func (b *board) post(m signalsim.Message, typed string) signalsim.Message {
	b.change(func() {
		if isAgent(m.From) {
			delete(b.typingUntil, chatOf(m))
		} else {
			b.clock = max(b.clock+1, time.Now().UnixMilli())
			m.Timestamp = b.clock
			b.outgoing = append(b.outgoing, m)
		}
		own := ref{m.From.UUID, m.Timestamp}
		if target, amends := targetOf(m); amends {
			b.edit(target, func(found *bubble) {
				if found.amend(m, typed); m.EditOf != 0 {
					b.byRef[own] = found
				}
			})
			return
		}
		added := newBubble(m, typed)
		b.bubbles, b.byRef[own] = append(b.bubbles, added), added
		added.ID, added.revision = len(b.bubbles), b.revision
	})
	return m
}

// targetOf returns the message that m is about, if it is not one in its own right.
func targetOf(m signalsim.Message) (ref, bool) {
	target := ref{m.From.UUID, cmp.Or(m.EditOf, m.Delete, m.ClosePoll)}
	switch {
	case m.Reaction != nil:
		target = ref{m.Reaction.Author.UUID, m.Reaction.Timestamp}
	case m.Vote != nil:
		target = ref{m.Vote.Author.UUID, m.Vote.Timestamp}
	case m.Pin != nil:
		target = ref{m.Pin.Author.UUID, m.Pin.Timestamp}
	}
	return target, target.timestamp != 0
}

// annotate puts what an agent gets beside the bubble that it is about.
func (b *board) annotate(d delivery.Message) {
	r := reading{Text: d.Text, Tags: d.Tags}
	for _, image := range d.Images {
		r.Images = append(r.Images, imageBlock{image.MIME, len(image.Data)})
	}
	about := cmp.Or(d.Target, d.Subject())
	b.change(func() {
		b.edit(ref{string(about.Author), int64(about.Timestamp)}, func(found *bubble) { found.Readings = append(found.Readings, r) })
	})
}

func (b *board) markDelivered(m signalsim.Message) {
	b.change(func() { b.edit(ref{m.From.UUID, m.Timestamp}, func(found *bubble) { found.Delivered = true }) })
}

func (b *board) markRead(author string, timestamps []int64) {
	b.change(func() {
		for _, timestamp := range timestamps {
			b.edit(ref{author, timestamp}, func(found *bubble) { found.Read = true })
		}
	})
}

func (b *board) setTyping(in channels.ID, on bool) {
	b.change(func() {
		if delete(b.typingUntil, in); on {
			b.typingUntil[in] = time.Now().Add(typingTime)
		}
	})
}

// typing lists the chats in which the agent is typing.
func (b *board) typing() []channels.ID {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.typingUntil, func(_ channels.ID, until time.Time) bool { return time.Now().After(until) })
	return slices.Sorted(maps.Keys(b.typingUntil))
}

// nextOutgoing waits for a phone's message, and takes it.
func (b *board) nextOutgoing(ctx context.Context) (signalsim.Message, error) {
	for {
		b.mu.Lock()
		waiting, changed := b.outgoing, b.changed
		b.outgoing = waiting[min(1, len(waiting)):]
		b.mu.Unlock()
		if len(waiting) > 0 {
			return waiting[0], nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return signalsim.Message{}, ctx.Err()
		}
	}
}

// since returns copies of the bubbles that changed after a revision, the present
// revision, and a channel that is closed at the next.
func (b *board) since(revision int) (bubbles []*bubble, now int, next <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, each := range b.bubbles {
		if each.revision > revision {
			bubbles = append(bubbles, each.clone())
		}
	}
	return bubbles, b.revision, b.changed
}

// find returns a copy of the bubble with an id, or nil.
func (b *board) find(id int) *bubble {
	b.mu.Lock()
	defer b.mu.Unlock()
	if id < 1 || id > len(b.bubbles) {
		return nil
	}
	return b.bubbles[id-1].clone()
}

func (b *board) picture(name string) (signalsim.Attachment, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, each := range b.bubbles {
		if i := slices.IndexFunc(each.Files, func(f file) bool { return f.Picture == name }); i >= 0 {
			return each.Files[i].content, true
		}
	}
	return signalsim.Attachment{}, false
}
