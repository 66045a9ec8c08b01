package bridge

import (
	"context"
	"time"

	"signal-mcpl/channels"
)

const (
	maxTypingWishes = 64
	firstTypingRest = 15 * time.Second
	maxTypingRest   = 10 * time.Minute
)

type typingWish struct {
	chat channels.ID
	on   bool
}

// Typing starts or stops the typing indicator in an admitted chat that may be
// written to. It reports nothing: the indicator is a courtesy, and lapses by itself.
func (g *Agent) Typing(chat channels.ID, on bool) {
	a := g.bridge.account()
	if g.options.Scope.ReadOnly || !g.admits(a, chat) {
		return
	}
	if !a.dir.Trusts(chat, destinationOf(chat).person) && !g.bridge.approves(chat) {
		return
	}
	select {
	case g.bridge.typing <- typingWish{chat, on}:
	default:
	}
}

// An indicator is the state of typing in one chat.
type indicator struct {
	// showing is set from a start that went out until the next stop.
	showing   bool
	failures  int
	restUntil time.Time
}

// showTyping leaves a chat alone for longer after each failure there, except to
// stop an indicator that is showing.
func (b *Bridge) showTyping(ctx context.Context) {
	indicators := map[channels.ID]indicator{}
	for {
		var wish typingWish
		select {
		case wish = <-b.typing:
		case <-ctx.Done():
			return
		}
		last := indicators[wish.chat]
		if time.Now().Before(last.restUntil) && (wish.on || !last.showing) {
			continue
		}
		call, cancel := context.WithTimeout(ctx, lookupTimeout)
		sent, err := b.daemon.Load().Typing(call, b.account().target(destinationOf(wish.chat)), !wish.on)
		result := judgeAttempt(sent, err, 0)
		cancel()
		switch {
		case result.status == Failed || result.status == Unknown:
			rest := max(backOff(last.failures+1, firstTypingRest, maxTypingRest), result.retryAfter)
			indicators[wish.chat] = indicator{
				showing: last.showing && wish.on, failures: last.failures + 1, restUntil: time.Now().Add(rest),
			}
			b.warn("the typing indicator failed; pausing it in that chat", "status", string(result.status))
		case wish.on:
			indicators[wish.chat] = indicator{showing: true}
		default:
			delete(indicators, wish.chat)
		}
	}
}
