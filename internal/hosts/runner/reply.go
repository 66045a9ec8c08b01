package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"
	"unicode"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/markdown"
)

// withoutRepeats joins the text blocks of an answer, except those that show nothing or were sent already.
func withoutRepeats(textBlocks, sent []string) string {
	known := []string{"", normalizeText(strings.Join(sent, "\n\n"))}
	for _, text := range sent {
		known = append(known, normalizeText(text))
	}
	var kept []string
	for _, block := range textBlocks {
		if !slices.Contains(known, normalizeText(block)) {
			kept = append(kept, strings.TrimSpace(block))
		}
	}
	if answer := strings.Join(kept, "\n\n"); !slices.Contains(known, normalizeText(answer)) {
		return answer
	}
	return ""
}

// normalizeText is equal for texts that differ only in style, spacing, or a closing "." or "!".
func normalizeText(text string) string {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }
	words := strings.Join(strings.FieldsFunc(markdown.ParsePhone(text).Plain, isBlank), " ")
	return cmp.Or(strings.TrimRight(words, ".!"), words)
}

// sendReply sends a turn's answer, at most once however often it is called.
func (c *chat) sendReply(ctx context.Context, record turnRecord) (sent bool) {
	// The bridge's own mark would have the whole answer refused, and the agent is not there to word it anew.
	text := strings.ReplaceAll(record.Reply, inbound.NoticeMark, "🔒")
	sent = c.send(ctx, c.account.Sender, "reply:"+record.ID, text)
	if !sent && ctx.Err() == nil {
		c.logger.Warn("an answer could not be sent; `signal-mcpl doctor` may show why")
		c.sendNotice(ctx, record.ID, "The agent's answer could not be sent.")
	}
	return sent
}

// sendNotice sends a line from the bridge itself, where the agent could have written too. A turn gets at most one.
func (c *chat) sendNotice(ctx context.Context, turn, text string) (sent bool) {
	if c.Server.Tools.Core.Rules.Shared() {
		text = outbound.AgentMark + " " + text // or it would read as the words of the account's person
	}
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
		async.Sleep(ctx, max(async.Backoff(attempt, c.Timings.Retry, time.Minute), time.Duration(outcome.RetryAfterSeconds)*time.Second))
	}
	return false
}
