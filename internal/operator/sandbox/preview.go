package sandbox

import (
	"context"
	"errors"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/enrich"
	"signal-mcpl/internal/dev/signalsim"
	"signal-mcpl/internal/operator/config"
)

// A preview is the real pipeline, in memory, with the chat log as its host. It has a
// daemon to itself: on the host's, it would use up what should wait for the host.
type preview struct {
	daemon  *signalsim.Daemon
	core    *core.Core
	agent   *core.Agent
	chatLog *chatLog
}

func openPreview(chatLog *chatLog) (*preview, error) {
	defaults, err := config.Load([]string{"SIGNAL_PERSIST=false"})
	if err != nil {
		return nil, err
	}
	p := &preview{chatLog: chatLog}
	if p.daemon, err = signalsim.Start(simOptions()); err != nil {
		return nil, err
	}
	options := core.Options{
		DaemonURL: p.daemon.URL(), Self: channels.Person{Number: agent().Number},
		Enrich: enrich.Options{ImageBytes: defaults.AttachMaxBytes},
	}
	// The agent's own messages come as if from the account's phone, which is heard only if listed.
	for _, heard := range everybody() {
		options.Policy.Users = append(options.Policy.Users, channels.Person{Number: heard.Number})
	}
	if p.core, err = core.Open(options); err != nil {
		p.daemon.Close()
		return nil, err
	}
	if p.agent, err = p.core.Agent(core.AgentOptions{SessionOptions: delivery.SessionOptions{Consumer: "preview", Scope: access.Scope{ReadOnly: true}}}); err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (p *preview) run(ctx context.Context) {
	// This host never fails, so only ctx ends the pushing.
	async.RunAll(ctx, p.core.Run, func(ctx context.Context) { _ = p.agent.Push(ctx, p) })
}

func (p *preview) close() error {
	defer p.daemon.Close()
	p.agent.Close()
	return p.core.Close()
}

// Ready implements [delivery.Host].
func (*preview) Ready(ctx context.Context) error { return ctx.Err() }

// Coalesces implements [delivery.Host], as Connectome would.
func (*preview) Coalesces() bool { return true }

func (*preview) KeepsApart() bool { return true }

// Deliver implements [delivery.Host].
func (p *preview) Deliver(_ context.Context, deliveries []delivery.Message) ([]delivery.Result, error) {
	for _, d := range deliveries {
		if d.Origin == channels.FromOthers {
			p.chatLog.annotate(d)
		}
	}
	return slices.Repeat([]delivery.Result{{Status: delivery.Accepted}}, len(deliveries)), nil
}

// WantsTyping implements [delivery.Host].
func (*preview) WantsTyping() bool { return false }
