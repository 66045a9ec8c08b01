package sandbox

import (
	"context"
	"errors"
	"net"

	"golang.org/x/sync/errgroup"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/hosts/runner"
)

// RunAgent serves until ctx ends, with a bridge that has an agent answer as `run` does.
// The page shows what that bridge delivers. It calls ready once the bridge has started.
func (s *Sandbox) RunAgent(ctx context.Context, process app.Options, command runner.Command, ready func()) error {
	// The daemon has to outlast the bridge's shutdown.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	server, ctx := errgroup.WithContext(ctx) // if the page fails, the bridge stops
	server.Go(func() error { return s.Run(serving) })
	err := s.runBridge(ctx, process, command, ready)
	stopServing()
	return errors.Join(err, server.Wait())
}

func (s *Sandbox) runBridge(ctx context.Context, process app.Options, command runner.Command, ready func()) error {
	process.Environ = s.environ(process.Environ)
	bridge, err := app.Open(process)
	if err != nil {
		return err
	}
	shown, err := openAgentView(bridge.Core, s.chatLog, false)
	if err != nil {
		return errors.Join(err, bridge.Close())
	}
	return bridge.RunAgent(ctx, command, net.Listen, func(ctx context.Context) {
		async.RunAll(ctx, shown.run, func(context.Context) { ready() })
	})
}
