package sandbox

import (
	"context"
	"errors"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/enrich"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/dev/signalsim"
	"signal-mcpl/internal/operator/config"
)

// A preview is the real pipeline, in memory, for a sandbox that has no agent of its own. It has
// a daemon to itself: on the host's, it would use up what should wait for the host.
type preview struct {
	daemon    *signalsim.Daemon
	core      *core.Core
	agentView *agentViewHost
}

func openPreview(chatLog *chatLog, executable string) (*preview, error) {
	defaults, err := config.Load([]string{"SIGNAL_PERSIST=false"})
	if err != nil {
		return nil, err
	}
	p := &preview{}
	sim := simOptions()
	sim.OnSent = func(sent signalsim.Sent) { chatLog.postFromAgent(reply(sent)) }
	if p.daemon, err = startDaemon(sim); err != nil {
		return nil, err
	}
	options := core.Options{
		DaemonURL: p.daemon.URL(), Self: channels.Person{Number: agent().Number},
		Enrich:   enrich.Options{ImageBytes: defaults.AttachMaxBytes, Scaler: executable},
		Delivery: delivery.Options{Zone: time.Local},
		Outbound: outbound.Options{SplitBytes: defaults.SplitBytes, Phone: true},
	}
	// A host's messages come as if from the account's phone, which is heard only if listed.
	for _, heard := range everybody() {
		options.Policy.Users = append(options.Policy.Users, channels.Person{Number: heard.Number})
	}
	if p.core, err = core.Open(options); err != nil {
		p.daemon.Close()
		return nil, err
	}
	if p.agentView, err = openAgentView(p.core, chatLog, true); err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (p *preview) close() error {
	defer p.daemon.Close()
	return p.core.Close()
}

// answer sends what somebody who plays the agent has written, formatted as an agent's would be.
func (p *preview) answer(ctx context.Context, chat channels.ID, text string) error {
	sender := p.core.Outbound.Sender(outbound.SenderOptions{Name: "sandbox-page"})
	if outcome := sender.Do(ctx, string(chat), outbound.Action{Verb: outbound.Send, Text: text}); outcome.Status != outbound.Sent {
		return errors.New(strings.TrimSuffix(outcome.Reason, "."))
	}
	return nil
}
