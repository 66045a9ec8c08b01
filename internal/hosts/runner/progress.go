package runner

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/outbound"
)

// maxEdits is how often Signal's apps let a message be edited.
const maxEdits = 10

// showProgress keeps one message up to date until working ends. The pauses grow, so that the edits last.
// It only counts the tool calls, whose names and inputs are not for everybody in a chat.
func (c *chat) showProgress(ctx, working context.Context, toolCalls *atomic.Int64) {
	started, pause := time.Now(), c.Timings.Progress
	if !async.Sleep(working, pause) || !c.view.MayType(c.id) {
		return
	}
	show := func(verb outbound.Verb, id channels.Timestamp, state string) outbound.Outcome {
		text := fmt.Sprintf("%s %s", state, time.Since(started).Round(time.Second))
		if steps := toolCalls.Load(); steps > 0 {
			text += fmt.Sprintf(", %d step(s)", steps)
		}
		return c.account.Do(ctx, string(c.id), outbound.Action{Verb: verb, Target: id, Text: text})
	}
	id, err := channels.ParseTimestamp(show(outbound.Send, 0, "⏳ Working for").MessageID)
	if err != nil {
		return // it didn't go out, or can't be edited
	}
	for edits := 1; edits < maxEdits && async.Sleep(working, pause); edits++ {
		show(outbound.Edit, id, "⏳ Working for")
		pause += pause / 2
	}
	<-working.Done()
	show(outbound.Edit, id, "Worked for")
}
