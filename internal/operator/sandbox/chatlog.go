package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/dev/signalsim"
)

// typingTime is how long a phone shows an indicator that isn't renewed.
const typingTime = 15 * time.Second

// A chatLog is what the phones hold. It is safe for concurrent use.
type chatLog struct {
	mu       sync.Mutex
	revision int
	changed  async.Signal // at each revision
	clock    int64

	bubbles     []*bubble
	byRef       map[ref]*bubble // under their edits too
	typingUntil map[channels.ID]time.Time
}

// A ref names a message. Both daemons have a clock, so a timestamp alone doesn't.
type ref struct {
	author    string
	timestamp int64
}

func newChatLog() *chatLog {
	return &chatLog{byRef: map[ref]*bubble{}, typingUntil: map[channels.ID]time.Time{}}
}

// change runs edit under the lock, as a new revision.
func (c *chatLog) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.revision++
	edit()
	c.changed.Notify()
}

// edit changes a bubble, if there is one, within [chatLog.change].
func (c *chatLog) edit(name ref, edit func(*bubble)) {
	if found := c.byRef[name]; found != nil {
		edit(found)
		found.revision = c.revision
	}
}

// postFromPhone adds a message that was written some time ago, and returns it with its timestamp.
func (c *chatLog) postFromPhone(m signalsim.Message, typed string, age time.Duration) signalsim.Message {
	c.change(func() {
		c.clock = max(c.clock+1, time.Now().UnixMilli())
		m.Timestamp = c.clock - age.Milliseconds()
		c.post(m, typed, false)
	})
	return m
}

func (c *chatLog) postFromAgent(m signalsim.Message) {
	c.change(func() {
		delete(c.typingUntil, chatOf(m))
		c.post(m, "", true)
	})
}

// post adds a bubble, or changes the one that m is about, within [chatLog.change].
func (c *chatLog) post(m signalsim.Message, typed string, byAgent bool) {
	own := ref{m.From.UUID, m.Timestamp}
	if target, refers := targetOf(m); refers {
		c.edit(target, func(found *bubble) {
			if found.apply(m, typed); m.EditOf != 0 {
				c.byRef[own] = found
			}
		})
		return
	}
	added := newBubble(m, typed)
	c.bubbles, c.byRef[own] = append(c.bubbles, added), added
	added.ID, added.ByAgent, added.revision = len(c.bubbles), byAgent, c.revision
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
func (c *chatLog) annotate(d delivery.Message) {
	r := agentView{Text: d.Text, Tags: d.Tags}
	for _, image := range d.Images {
		r.Images = append(r.Images, imageBlock{image.MIME, len(image.Data)})
	}
	about := cmp.Or(d.Target, d.Subject())
	c.change(func() {
		c.edit(ref{string(about.Author), int64(about.Timestamp)}, func(found *bubble) { found.AgentViews = append(found.AgentViews, r) })
	})
}

func (c *chatLog) markDelivered(m signalsim.Message) {
	c.change(func() { c.edit(ref{m.From.UUID, m.Timestamp}, func(found *bubble) { found.Delivered = true }) })
}

func (c *chatLog) markRead(author string, timestamps []int64) {
	c.change(func() {
		for _, timestamp := range timestamps {
			c.edit(ref{author, timestamp}, func(found *bubble) { found.Read = true })
		}
	})
}

func (c *chatLog) setTyping(in channels.ID, on bool) {
	c.change(func() {
		if delete(c.typingUntil, in); on {
			c.typingUntil[in] = time.Now().Add(typingTime)
		}
	})
}

// typing lists the chats in which the agent is typing.
func (c *chatLog) typing() []channels.ID {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.typingUntil, func(_ channels.ID, until time.Time) bool { return time.Now().After(until) })
	return slices.Sorted(maps.Keys(c.typingUntil))
}

// since returns copies of the bubbles that changed after a revision, the present
// revision, and a channel that is closed at the next.
func (c *chatLog) since(revision int) (bubbles []*bubble, now int, next <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, each := range c.bubbles {
		if each.revision > revision {
			bubbles = append(bubbles, each.clone())
		}
	}
	return bubbles, c.revision, c.changed.Next()
}

// find returns a copy of the bubble with an id, or nil.
func (c *chatLog) find(id int) *bubble {
	c.mu.Lock()
	defer c.mu.Unlock()
	if id < 1 || id > len(c.bubbles) {
		return nil
	}
	return c.bubbles[id-1].clone()
}

func (c *chatLog) media(name string) (signalsim.Attachment, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, each := range c.bubbles {
		if i := slices.IndexFunc(each.Files, func(f file) bool { return f.Picture == name || f.Sound == name }); i >= 0 {
			return each.Files[i].content, true
		}
	}
	return signalsim.Attachment{}, false
}
