package core

import (
	"cmp"
	"context"
	"fmt"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/outbound"
)

// reportLoops tells the owners of each sender whom the agent has stopped waking for, until ctx ends.
func (c *Core) reportLoops(ctx context.Context) {
	for {
		select {
		case loop := <-c.Inbound.Loops():
			c.reportLoop(ctx, loop)
		case <-ctx.Done():
			return
		}
	}
}

func (c *Core) reportLoop(ctx context.Context, loop inbound.Loop) {
	c.Logger.WarnRarely("a sender has had too many quick rounds with the agent; their messages wake nobody for now", "chat", string(loop.Chat))
	view := c.Rules.View(access.Scope{})
	sender := view.ShownChat(channels.Direct(loop.Sender))
	who := fmt.Sprintf("%s (%s)", sender.Name, cmp.Or(sender.Number, string(loop.Sender)))
	if loop.Chat.IsGroup() {
		who += " in " + view.Dir.Name(loop.Chat)
	}
	notice := outbound.Action{
		Verb: outbound.Send,
		Text: fmt.Sprintf("%s The agent has had %d quick rounds with %s, who may be another bot. "+
			"Their messages won't wake it until somebody else speaks there, or they are silent for %.0f minutes.",
			inbound.NoticeMark, access.MaxRounds, who, access.RoundsResetAfter.Minutes()),
		// The key makes it once for each owner, whichever processes see the loop.
		Key: fmt.Sprint("loop ", loop.Chat, " ", loop.Since.UnixMicro()), SharedKey: true,
	}
	system := c.Outbound.Sender(outbound.SenderOptions{Role: outbound.System})
	for _, owner := range c.options.Policy.Owners {
		system.Do(ctx, cmp.Or(string(owner.UUID), owner.Number), notice) // the loop's next message tries again
	}
}
