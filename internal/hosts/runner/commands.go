package runner

import (
	"context"
	"fmt"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
)

// A verb is a command to the runner.
type verb string

const (
	stopTurn        verb = "/stop"
	newConversation verb = "/new"
)

type command struct {
	verb verb
	seq  int64
	// interrupted is set if it cancelled a turn that the agent had.
	interrupted bool
}

// readCommand returns the command that a message is, if its author may give it there.
func readCommand(view access.View, m channels.Message) (v verb, ok bool) {
	text := m.Body.Plain
	if mentions := m.Body.Mentions; len(mentions) == 1 && channels.UUID(mentions[0].UUID) == view.Dir.Self().UUID {
		text = strings.Replace(text, "\uFFFC", "", 1) // stands for the mention
	}
	v = verb(strings.ToLower(strings.TrimSpace(text)))
	if m.Kind != channels.KindMessage || m.Origin == channels.FromAgent || (v != stopTurn && v != newConversation) {
		return "", false
	}
	return v, m.Channel.Person() == m.Author || view.IsOwner(channels.Person{UUID: m.Author})
}

// runCommand carries out a command, once the turn that it cancelled has ended.
func (c *chat) runCommand(ctx context.Context, cmd command) {
	var text string
	switch {
	case cmd.verb == newConversation:
		c.closeAgent()
		c.updateState(ctx, func(s *state) { *s = state{} })
		text = "This is a new conversation."
	case cmd.interrupted:
		text = "Stopped."
	default:
		// The turn that is meant has not started yet.
		text = "Nothing is running."
		if unread := c.waiting.removeAddressedBefore(cmd.seq); len(unread) > 0 {
			c.inbox.Skip(ctx, unread...)
			text = fmt.Sprintf("Stopped. The agent was not given the last %d message(s).", len(unread))
		}
	}
	c.failures, c.delayNoticeSent = 0, false
	c.inbox.Accept(ctx, cmd.seq)
	c.sendNotice(ctx, "", text)
}
