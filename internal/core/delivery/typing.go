package delivery

import (
	"sync"
	"time"

	"signal-mcpl/channels"
)

// maxTyping is how long typing is shown for a message that gets no answer.
const maxTyping = 2 * time.Minute

// ShowTypingWith gives the session its way to show typing, which must not block.
// Call it before anything else uses the session.
func (s *Session) ShowTypingWith(show func(channels.ID) (stop func())) {
	if s.service.options.AutoTyping && s.service.rules.MayAutoType() && !s.options.CannotAnswer {
		s.showTyping = show
	}
}

// autoTyping shows typing in the chats where an agent owes an answer. It goes by
// consumer, since a detached session's answer comes through another session.
type autoTyping struct {
	mu      sync.Mutex
	showing map[consumerChat]*typingIndicator
}

type consumerChat struct {
	consumer string
	chat     channels.ID
}

type typingIndicator struct {
	consumerChat
	// session and lease are those of the latest addressed message.
	session *Session
	lease   string
	limit   *time.Timer
	stop    func()
}

// start shows typing in the chats of the addressed messages, which are being handed over.
func (a *autoTyping) start(s *Session, messages []Message, lease string) {
	if s.showTyping == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, m := range messages {
		if !m.Addressed() {
			continue
		}
		key := consumerChat{s.options.Consumer, m.Channel}
		i := a.showing[key]
		if i == nil {
			i = &typingIndicator{consumerChat: key, stop: s.showTyping(m.Channel)}
			i.limit = time.AfterFunc(maxTyping, func() { a.stop(func(other *typingIndicator) bool { return other == i }) })
			a.showing[key] = i
		}
		i.session, i.lease = s, lease
		i.limit.Reset(maxTyping)
	}
}

// stopIn ends a consumer's indicator in a chat.
func (a *autoTyping) stopIn(s *Session, chat channels.ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if i := a.showing[consumerChat{s.options.Consumer, chat}]; i != nil {
		a.remove(i)
	}
}

// stop ends the indicators that match.
func (a *autoTyping) stop(matches func(*typingIndicator) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, i := range a.showing {
		if matches(i) {
			a.remove(i)
		}
	}
}

// stopLease ends the indicators of a lease or, given "", of all that a session holds.
func (a *autoTyping) stopLease(s *Session, lease string) {
	a.stop(func(i *typingIndicator) bool {
		return i.lease != "" && i.consumer == s.options.Consumer && (i.lease == lease || (lease == "" && i.session == s))
	})
}

func (a *autoTyping) remove(i *typingIndicator) {
	i.limit.Stop()
	delete(a.showing, i.consumerChat)
	i.stop()
}
