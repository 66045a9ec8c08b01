package outbound

import (
	"context"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/async"
)

const (
	maxTypingRequests = 64
	firstTypingPause  = 15 * time.Second
	maxTypingPause    = 10 * time.Minute
)

type typingRequest struct {
	chat channels.ID
	on   bool
}

// Typing starts or stops the typing indicator in an admitted chat that may be
// written to. It reports nothing: the indicator is optional, and expires by itself.
func (s *Sender) Typing(chat channels.ID, on bool) {
	if !s.currentView().MayType(chat) {
		return
	}
	select {
	case s.service.typing <- typingRequest{chat, on}:
	default:
	}
}

// An indicator is the state of typing in one chat.
type indicator struct {
	// showing is set from a start that went out until the next stop.
	showing     bool
	failures    int
	pausedUntil time.Time
}

// ShowTyping sends the typing indicators until ctx ends. It leaves a chat alone for
// longer after each failure there, except to stop an indicator that is showing.
func (s *Service) ShowTyping(ctx context.Context) {
	indicators := map[channels.ID]indicator{}
	for {
		var request typingRequest
		select {
		case request = <-s.typing:
		case <-ctx.Done():
			return
		}
		last := indicators[request.chat]
		if time.Now().Before(last.pausedUntil) && (request.on || !last.showing) {
			continue
		}
		call, cancel := context.WithTimeout(ctx, account.LookupTimeout)
		view := s.rules.View(access.Scope{})
		sent, err := view.Daemon().Typing(call, daemonTarget(view, destinationOf(request.chat)), !request.on)
		result := classifyAttempt(sent, err, 0)
		cancel()
		switch {
		case result.status == Failed || result.status == Unknown:
			pause := max(async.Backoff(last.failures+1, firstTypingPause, maxTypingPause), result.retryAfter)
			indicators[request.chat] = indicator{
				showing: last.showing && request.on, failures: last.failures + 1, pausedUntil: time.Now().Add(pause),
			}
			s.logger.WarnRarely("the typing indicator failed; pausing it in that chat", "status", string(result.status))
		case request.on:
			indicators[request.chat] = indicator{showing: true}
		default:
			delete(indicators, request.chat)
		}
	}
}
