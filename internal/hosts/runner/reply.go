package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/outbound"
)

// withoutRepeats joins the passages of an answer, except those that were said already.
func withoutRepeats(passages, said []string) string {
	isRepeat := func(text string) bool {
		same := func(other string) bool { return slices.Equal(strings.Fields(text), strings.Fields(other)) }
		return slices.ContainsFunc(said, same) || same(strings.Join(said, " "))
	}
	var kept []string
	for _, passage := range passages {
		if passage = strings.TrimSpace(passage); passage != "" && !isRepeat(passage) {
			kept = append(kept, passage)
		}
	}
	if answer := strings.Join(kept, "\n\n"); !isRepeat(answer) {
		return answer
	}
	return ""
}

// sendReply sends a turn's answer, at most once however often it is called.
func (c *chat) sendReply(ctx context.Context, record turnRecord) (sent bool) {
	sent = c.send(ctx, c.account.Sender, "reply:"+record.ID, record.Reply)
	if !sent && ctx.Err() == nil {
		c.logger.Warn("an answer could not be sent; `signal-mcpl doctor` may show why")
		c.tell(ctx, record.ID, "The agent's answer could not be sent.")
	}
	return sent
}

// tell sends a line from the bridge itself, where the agent could have written too. A turn gets at most one.
func (c *chat) tell(ctx context.Context, turn, text string) (sent bool) {
	return c.view.MayType(c.id) && c.send(ctx, c.system, "notice:"+cmp.Or(turn, rand.Text()), text)
}

// send tries for as long as the failure may pass, and nothing has gone out.
func (c *chat) send(ctx context.Context, from *outbound.Sender, key, text string) (sent bool) {
	// A send that shutdown cut off could not be tried again.
	call, cancel := async.WithGrace(ctx, time.Second)
	defer cancel()
	for attempt := 1; ctx.Err() == nil; attempt++ {
		outcome := from.Do(call, string(c.id), outbound.Action{Verb: outbound.Send, Text: text, Key: key})
		if outcome.Status != outbound.Failed || !outcome.Temporary {
			return outcome.Status != outbound.Failed
		}
		async.Sleep(ctx, max(async.Backoff(attempt, c.Pace.Retry, time.Minute), time.Duration(outcome.RetryAfterSeconds)*time.Second))
	}
	return false
}
