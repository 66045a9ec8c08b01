package sandbox

import (
	"context"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/delivery"
)

// An agentViewHost is a host that only reads. It puts what a bridge delivers beside the bubbles.
type agentViewHost struct {
	reader  *core.Agent
	chatLog *chatLog
	// previews is set on the [preview]'s bridge, to which a host's sends look like those of the account's phone.
	previews bool
}

func openAgentView(bridge *core.Core, chatLog *chatLog, previews bool) (*agentViewHost, error) {
	session := delivery.SessionOptions{Consumer: "sandbox-page", Scope: access.Scope{ReadOnly: true}}
	reader, err := bridge.Agent(core.AgentOptions{SessionOptions: session})
	return &agentViewHost{reader, chatLog, previews}, err
}

func (c *agentViewHost) run(ctx context.Context) {
	defer c.reader.Close()
	_ = c.reader.Push(ctx, c) // this host never fails, so only ctx ends the pushing
}

// Ready implements [delivery.Host].
func (*agentViewHost) Ready(ctx context.Context) error { return ctx.Err() }

// Coalesces implements [delivery.Host]. Connectome does, and `run` doesn't.
func (c *agentViewHost) Coalesces(context.Context) bool { return c.previews }

// SeparatesEdits implements [delivery.Host], as an MCPL host does.
func (*agentViewHost) SeparatesEdits() bool { return true }

// Deliver implements [delivery.Host].
func (c *agentViewHost) Deliver(_ context.Context, deliveries []delivery.Message) ([]delivery.Result, error) {
	for _, d := range deliveries {
		if d.Origin == channels.FromOthers || (d.Origin == channels.FromPhone && !c.previews) {
			c.chatLog.annotate(d)
		}
	}
	return slices.Repeat([]delivery.Result{{Status: delivery.Accepted}}, len(deliveries)), nil
}

// WantsTyping implements [delivery.Host].
func (*agentViewHost) WantsTyping() bool { return false }
