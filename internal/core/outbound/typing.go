package outbound

import (
	"context"
	"sync"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/async"
)

const (
	// typingRefresh is under the 15 seconds after which a phone hides the indicator.
	typingRefresh    = 10 * time.Second
	firstTypingPause = 15 * time.Second
	maxTypingPause   = 10 * time.Minute
	// maxTypingCalls bounds the connections, and so the memory, that a slow daemon ties up.
	maxTypingCalls = 128
)

// typingRequests hold each chat's latest request, until its call starts.
type typingRequests struct {
	mu     sync.Mutex
	latest map[channels.ID]bool
	added  async.Signal
}

// Typing starts or stops the typing indicator in an admitted chat that may be
// written to. It never blocks, and replaces a request for that chat which is still
// waiting. It reports nothing: the indicator is optional, and expires by itself.
func (s *Sender) Typing(chat channels.ID, on bool) {
	if !s.currentView().MayType(chat) {
		return
	}
	requests := &s.service.typing
	requests.mu.Lock()
	defer requests.mu.Unlock()
	requests.latest[chat] = on
	requests.added.Notify()
}

// KeepTyping shows the indicator in a chat, as [Sender.Typing] does, until stop is called.
func (s *Sender) KeepTyping(chat channels.ID) (stop func()) {
	var mu sync.Mutex // no refresh may follow the stop
	var refresh *time.Timer
	mu.Lock()
	defer mu.Unlock()
	s.Typing(chat, true)
	refresh = time.AfterFunc(typingRefresh, func() {
		mu.Lock()
		defer mu.Unlock()
		if refresh != nil {
			s.Typing(chat, true)
			refresh.Reset(typingRefresh)
		}
	})
	return sync.OnceFunc(func() {
		mu.Lock()
		defer mu.Unlock()
		refresh.Stop()
		refresh = nil
		s.Typing(chat, false)
	})
}

// An indicator is the state of typing in one chat.
type indicator struct {
	chat channels.ID
	// showing is set from a start that went out until the next stop.
	showing     bool
	failures    int
	pausedUntil time.Time
}

// ShowTyping sends the typing indicators until ctx ends, with one call at a time in
// each chat. It leaves a chat alone for longer after each failure there, except to
// stop an indicator that is showing.
func (s *Service) ShowTyping(ctx context.Context) {
	indicators, calling := map[channels.ID]indicator{}, map[channels.ID]bool{}
	finished := make(chan indicator)
	for ctx.Err() == nil {
		added := s.typing.added.Next()
		s.typing.mu.Lock()
		for chat, on := range s.typing.latest {
			if len(calling) >= maxTypingCalls {
				break
			}
			if calling[chat] {
				continue
			}
			delete(s.typing.latest, chat)
			if last := indicators[chat]; !time.Now().Before(last.pausedUntil) || (!on && last.showing) {
				last.chat, calling[chat] = chat, true
				go func() { finished <- s.sendTyping(ctx, last, on) }()
			}
		}
		s.typing.mu.Unlock()
		select {
		case now := <-finished:
			delete(calling, now.chat)
			if indicators[now.chat] = now; !now.showing && now.failures == 0 {
				delete(indicators, now.chat)
			}
		case <-added:
		case <-ctx.Done():
		}
	}
	for range calling {
		<-finished
	}
}

// sendTyping makes one call, and returns the indicator's new state.
func (s *Service) sendTyping(ctx context.Context, last indicator, on bool) indicator {
	call, cancel := context.WithTimeout(ctx, account.LookupTimeout)
	defer cancel()
	view := s.rules.View(access.Scope{})
	sent, err := view.Daemon().Typing(call, destinationOf(last.chat).target(view), !on)
	result := classifyAttempt(sent, err, 0)
	if ctx.Err() != nil || (result.status != Failed && result.status != Unknown) {
		return indicator{chat: last.chat, showing: on}
	}
	s.logger.WarnRarely("the typing indicator failed; pausing it in that chat", "status", string(result.status))
	pause := max(async.Backoff(last.failures+1, firstTypingPause, maxTypingPause), result.retryAfter)
	return indicator{chat: last.chat, showing: last.showing && on, failures: last.failures + 1, pausedUntil: time.Now().Add(pause)}
}
