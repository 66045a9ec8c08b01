package core

import (
	"cmp"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/outbound"
)

// AgentOptions say who an [Agent] is.
type AgentOptions struct {
	delivery.SessionOptions
	// Name marks the agent's sends as its own. Empty means Consumer.
	Name string
	Role outbound.Role
	// Done, if set, is told of each action that did not fail.
	Done func(channels.ID, outbound.Action)
}

// An Agent is one host's way to read and to send. It is safe for concurrent use.
type Agent struct {
	*delivery.Session
	*outbound.Sender
}

// Agent connects a host. From now on its consumer misses nothing. It fails only if the log does.
func (c *Core) Agent(options AgentOptions) (*Agent, error) {
	session, err := c.Delivery.Connect(options.SessionOptions)
	sender := c.Outbound.Sender(outbound.SenderOptions{
		Name: cmp.Or(options.Name, options.Consumer), Role: options.Role, Scope: options.Scope,
		Done: func(chat channels.ID, action outbound.Action) {
			session.ActedIn(chat)
			if options.Done != nil {
				options.Done(chat, action)
			}
		},
	})
	session.ShowTypingWith(sender.KeepTyping)
	return &Agent{session, sender}, err
}
