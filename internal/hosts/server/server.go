// Package server serves one host's connection, whatever carries it.
//
// Every host gets the tools. One that speaks MCPL also gets each chat as a
// channel, with its messages pushed. [Serve] takes a stream of frames, such as
// stdio or a WebSocket, and an [Endpoint] takes Streamable HTTP.
package server

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/hosts/mcpl"
	"signal-mcpl/internal/hosts/tools"
)

// drainTime is how long requests under way get to finish when a connection ends.
const drainTime = 550 * time.Millisecond

// firstSessionless is the first MCP revision without a handshake. Revisions sort as text.
const firstSessionless = "2026-07-28"

// Options say how hosts are served.
type Options struct {
	Version string
	// Consumer returns the name to keep progress under for a host.
	Consumer func(client string) string
	// Agent is what each host's agent starts from. Its names are filled in.
	Agent  core.AgentOptions
	Tools  tools.Options
	Logger *slog.Logger
	// Memory is shared by all the hosts of a process.
	Memory *mcpl.FrameMemory
	// ClaudeChannel wakes a host that speaks no MCPL as Claude Code expects.
	ClaudeChannel bool
	// ToolsOnly is for a host that gets its messages some other way. It has no consumer.
	ToolsOnly bool
	// OnHangUp, if set, is called as soon as the connection starts to end.
	OnHangUp func()
}

// Serve talks to a host until it hangs up or ctx ends. Neither is an error: it
// fails only if the connection can't be set up.
func Serve(ctx context.Context, frames mcpl.Frames, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := newStream(ctx, mcpl.NewConn(frames, featureSets(), options.Memory), options)
	defer s.close()
	host := newChannelHost(s)
	sdk, err := s.server.Connect(context.WithoutCancel(ctx), s.conn, nil)
	if err != nil {
		return err
	}

	var workers sync.WaitGroup
	pushed := make(chan struct{})
	workers.Go(func() {
		defer close(pushed)
		if async.Wait(ctx, s.connected) && !options.ToolsOnly {
			s.push(ctx, host)
		}
	})
	workers.Go(func() {
		defer cancel()
		_ = sdk.Wait() // it ends when a write fails, which says only that the host has gone
	})
	async.Wait(ctx, s.conn.HungUp())

	cancel()
	if options.OnHangUp != nil {
		options.OnHangUp()
	}
	drained := time.Now().Add(drainTime)
	async.WaitUpTo(drainTime, pushed) // the host's last answers are recorded
	s.conn.Drain(time.Until(drained))
	_ = s.conn.Close() // the host has gone, or is being left
	workers.Wait()
	s.conn.Wait()
	return nil
}
