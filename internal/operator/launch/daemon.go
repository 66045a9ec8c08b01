package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/procgroup"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/operator/config"
)

const (
	probeTime  = 5 * time.Second
	probeEvery = 100 * time.Millisecond

	firstRestart = 500 * time.Millisecond
	maxRestart   = time.Minute
	// A daemon that lasted this long resets the back-off.
	backoffResetAfter = time.Minute
	// exitTime is long, because a daemon that is killed may leave its account half written.
	exitTime = 30 * time.Second
)

var errNotInstalled = errors.New("no daemon answers, and signal-cli is not on PATH; " +
	"install 0.14.5 or later as https://github.com/AsamK/signal-cli#installation says (its Java build needs Java 25)")

// A Daemon is a signal-cli that answers or is on its way to.
type Daemon struct {
	// Command is the program and its arguments. It is nil for a daemon that somebody else started.
	Command []string

	client *signalcli.Client
	logger *slog.Logger
	output io.Writer
	stop   func()
	// firstExit gets why the first process ended.
	firstExit chan error
}

// Ensure starts signal-cli unless something answers at its address, and starts it again
// whenever it ends, until [Daemon.Stop]. Ensure fails if it is needed but not installed, or as
// [Arguments] does.
func Ensure(ctx context.Context, settings config.Config, logger *slog.Logger, output io.Writer) (*Daemon, error) {
	d := &Daemon{client: signalcli.New(settings.DaemonURL, ""), logger: logger, output: output}
	if d.isListening(ctx) {
		return d, nil
	}
	dir, err := DataDir(settings)
	if err != nil {
		return nil, err
	}
	args, err := Arguments(settings.DaemonURL, dir)
	if err != nil {
		return nil, fmt.Errorf("no daemon answers: %w", err)
	}
	path, err := exec.LookPath(Program)
	if err != nil {
		return nil, errNotInstalled
	}
	d.Command, d.firstExit = append([]string{path}, args...), make(chan error, 1)
	d.stop = async.Start(context.WithoutCancel(ctx), d.keepRunning)
	return d, nil
}

// isListening counts whatever takes a connection, since that holds the port.
func (d *Daemon) isListening(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	_, err := d.client.Version(ctx)
	return !errors.Is(err, signalcli.ErrUnreachable)
}

func (d *Daemon) keepRunning(ctx context.Context) {
	for failures := 1; ; failures++ {
		began := time.Now()
		err := d.run(ctx)
		if ctx.Err() != nil {
			return
		}
		select {
		case d.firstExit <- err:
		default:
		}
		if time.Since(began) > backoffResetAfter {
			failures = 1
		}
		d.logger.Warn("signal-cli has ended", "cause", err)
		if !async.Sleep(ctx, async.Backoff(failures, firstRestart, maxRestart)) {
			return
		}
		if d.isListening(ctx) && ctx.Err() == nil {
			d.logger.Info("another daemon answers now, and is left alone")
			return
		}
	}
}

// run returns why the process ended, which is never nil.
func (d *Daemon) run(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, d.Command[0], d.Command[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SIGNAL_") && !strings.HasPrefix(variable, "SIGNAL_CLI_")
	})
	// In a group of its own, it doesn't get the terminal's Ctrl-C, which would look like a crash.
	cmd.SysProcAttr, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = procgroup.New(), d.output, d.output, exitTime
	cmd.Cancel = func() error {
		d.logger.Info("waiting for signal-cli to end")
		procgroup.Terminate(cmd.Process)
		return nil
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	d.logger.Info("started signal-cli", "pid", cmd.Process.Pid)
	defer procgroup.Kill(cmd.Process)
	if err := cmd.Wait(); err != nil {
		return err
	}
	return errors.New(cmd.ProcessState.String())
}

// AwaitReady returns once the daemon answers. It fails if the daemon ends first.
func (d *Daemon) AwaitReady(ctx context.Context) error {
	for !d.isListening(ctx) && ctx.Err() == nil {
		select {
		case err := <-d.firstExit:
			return fmt.Errorf("signal-cli ended before it answered, and its output above may say why: %w", err)
		case <-time.After(probeEvery):
		}
	}
	return ctx.Err()
}

// RunWhile calls receive, and stops the daemon when that returns. If ctx ends first, receive's
// own context ends only after the daemon has, which loses what arrives once its reader has left.
func (d *Daemon) RunWhile(ctx context.Context, receive func(context.Context) error) error {
	defer d.Stop()
	receiving, leave := context.WithCancel(context.WithoutCancel(ctx))
	defer leave()
	defer context.AfterFunc(ctx, func() {
		d.Stop()
		leave()
	})()
	return receive(receiving)
}

// Stop ends a daemon that [Ensure] started, and returns when it has ended.
func (d *Daemon) Stop() {
	if d.Command != nil {
		d.stop()
	}
}
