package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/hosts/runner"
	"signal-mcpl/internal/operator/config"
)

// CheckAgent returns why an agent can't be run with some settings.
func CheckAgent(settings config.Config, program string) error {
	if len(settings.DMUsers) == 0 {
		return errors.New("SIGNAL_DM_USERS is not set, and whoever is heard can make the agent act; name the people who may")
	}
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("the agent can't be started: %w", err)
	}
	return nil
}

// RunAgent is [App.Serve] with an agent that answers the chats. It fails at once as [CheckAgent] does.
// The agent's tools start this executable with the arguments "run --tools".
func (a *App) RunAgent(ctx context.Context, command runner.Command, listen ListenFunc, whileReady func(context.Context)) error {
	r, err := a.newRunner(command)
	if err != nil {
		return errors.Join(err, a.Close())
	}
	if c := a.Config; c.Strangers == config.AskAboutStrangers || c.ReplyHours > 0 || a.Core.Rules.View(access.Scope{}).OthersCanWake() {
		a.Logger.Warn("people who are not owners can wake the agent; the bridge's tools keep them to their own chat, " +
			"but the agent's own shell and files are open to them as far as the agent allows (docs/security.md)")
	}
	return a.serve(ctx, listen, r.Run, whileReady)
}

func (a *App) newRunner(command runner.Command) (*runner.Runner, error) {
	if err := CheckAgent(a.Config, command.Args[0]); err != nil {
		return nil, err
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return runner.New(runner.Options{
		Command: command, Consumer: a.Config.ConsumerFor("run"), Debounce: a.Config.Debounce(1500 * time.Millisecond),
		Server: a.hosts, Relay: []string{executable, "run", "--tools"},
	})
}
