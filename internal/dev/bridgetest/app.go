package bridgetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/dev/memnet"
	"signal-mcpl/internal/hosts/mcpl"
)

// appVersion is the version of a binary that is no release build.
const appVersion = "0.1.0"

// A runningApp is an instance in the test's own process.
type runningApp struct {
	mcpl.Frames
	conn  *memnet.Conn
	stop  context.CancelFunc
	ended chan struct{}
	err   error
}

func (w *World) startApp(env Settings, stderr *SyncBuffer, command string) *runningApp {
	w.T.Helper()
	w.Tick() // a new consumer gets what arrived from its start on, that instant included
	w.copyEmptyLog(env)
	a, err := app.Open(app.Options{Environ: w.environ(env), Log: stderr, Version: appVersion, Dial: w.network.Dial, Notifier: w.notifier})
	require.NoError(w.T, err)
	ctx, stop := context.WithCancel(w.Ctx)
	host, stdio := memnet.Pipe()
	r := &runningApp{Frames: mcpl.Lines(host, host), conn: host, stop: stop, ended: make(chan struct{})}
	go func() {
		defer close(r.ended)
		defer stdio.Close()
		if command == "serve" {
			r.err = a.Serve(ctx, w.network.Listen, func(context.Context) {})
		} else {
			r.err = a.ServeHost(ctx, mcpl.Lines(stdio, stdio))
		}
		if r.err != nil {
			fmt.Fprintln(stderr, r.err)
		}
	}()
	return r
}

func (r *runningApp) ReadFrame() ([]byte, error) { return r.Frames.ReadFrame(func() {}) }

func (r *runningApp) CloseInput() error { return r.conn.CloseWrite() }

func (r *runningApp) PID() int { return os.Getpid() }

func (r *runningApp) Signal(signal os.Signal) error {
	if signal != syscall.SIGTERM {
		return errors.New("a test that needs this signal belongs in e2e")
	}
	r.stop()
	return nil
}

func (r *runningApp) Wait(ctx context.Context) error {
	select {
	case <-r.ended:
		return r.err
	case <-ctx.Done():
		return fmt.Errorf("the bridge is still running: %w", ctx.Err())
	}
}

func (r *runningApp) Close() error {
	r.stop()
	err := r.conn.Close()
	<-r.ended
	return err
}
