package agent

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/procgroup"
)

// exitGrace is how long a program gets to end by itself. It is less than the bridge allows for its own exit.
const exitGrace = 300 * time.Millisecond

// A process is a running program, in a process group that ends with it.
type process struct {
	stdin, stdout *os.File
	// exited is closed once the group is gone, and err is set.
	exited chan struct{}
	err    error
	// stop ends the group, and returns when it has.
	stop func()
}

func (p Program) start() (*process, error) {
	// The pipes of package exec would be closed at the exit, before the last output is read.
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()

	cmd := exec.Command(p.Args[0], p.Args[1:]...) //nolint:noctx // stop ends the whole group
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, p.Stderr
	cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = p.Environ, procgroup.New(), exitGrace
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	running := &process{stdin: stdin, stdout: stdout, exited: make(chan struct{})}
	go func() {
		defer close(running.exited)
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			running.err = err
		}
		procgroup.Kill(cmd.Process)
		// A child that has left the group may hold the pipe open.
		time.AfterFunc(drainTime, func() { _ = stdout.Close() })
	}()
	running.stop = sync.OnceFunc(func() {
		_ = stdin.Close() // both fail only if they are closed already
		defer stdout.Close()
		for _, end := range []func(*os.Process){procgroup.Terminate, procgroup.Kill} {
			if async.IsClosed(running.exited) {
				return
			}
			end(cmd.Process)
			async.WaitUpTo(exitGrace, running.exited)
		}
	})
	return running, nil
}

// drainTime is how long the output of a program that has ended can still be read.
const drainTime = 5 * time.Second
