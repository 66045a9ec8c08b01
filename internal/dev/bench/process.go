package bench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"signal-mcpl/internal/dev/signalsim"
)

// exitTime is how long a bridge gets to exit once its host has hung up.
const exitTime = time.Second

// A process is a running bridge, with the host that it serves.
type process struct {
	*host
	pid int
}

// run starts the bridge, does some work once it is receiving, and stops it. The
// context that work gets ends if the command does.
func (s *benchEnv) run(ctx context.Context, work func(context.Context, *process) error) error {
	ctx, cancel := context.WithTimeout(ctx, processTimeout)
	defer cancel()
	defer s.daemon.CutStreams(signalsim.Reset) // the daemon would go on writing to the dead stream
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, s.command[0], s.command[1:]...)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = s.environment(), &stderr, exitTime
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	cmd.Cancel = stdin.Close
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}

	spawned := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	h := &host{out: stdin, delivered: s.delivered, answers: make(chan frame, 1)}
	go func() { hangUp(h.serve(stdout)) }()
	answered, err := h.handshake(ctx)
	if err == nil {
		s.startup = answered.Sub(spawned)
		if err = s.daemon.WaitSubscribers(ctx, 1); err != nil {
			err = fmt.Errorf("waiting for a subscription: %w", err)
		} else {
			err = work(ctx, &process{host: h, pid: cmd.Process.Pid})
		}
	}
	hangUp(nil)
	_ = cmd.Wait() // a bridge that has to be killed has still been measured
	if err != nil && stderr.Len() > 0 {
		return fmt.Errorf("%w; its stderr:\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return err
}

// A statusField is a line of /proc/<pid>/status.
type statusField string

const (
	resident     statusField = "VmRSS"
	peakResident statusField = "VmHWM"
	// anonymous leaves out the program's files, which all its processes share.
	anonymous statusField = "RssAnon"
)

// memory returns MiB.
func (p *process) memory(g statusField) (float64, error) {
	value, err := procField(fmt.Sprintf("/proc/%d/status", p.pid), string(g))
	if err != nil {
		return 0, err
	}
	var kibibytes float64
	_, err = fmt.Sscanf(value, "%f kB", &kibibytes)
	return kibibytes / 1024, err
}

// sumThreads adds up a counter, given each thread's folder in /proc.
func (p *process) sumThreads(counter func(thread string) (int64, error)) (sum int64, err error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", p.pid))
	if len(threads) == 0 {
		return 0, cmp.Or(err, errors.New("the command exited"))
	}
	for _, thread := range threads {
		n, err := counter(thread)
		if err != nil {
			return 0, err
		}
		sum += n
	}
	return sum, nil
}

// wakeUps counts the times that a thread went to sleep by itself.
func wakeUps(thread string) (int64, error) {
	value, err := procField(thread+"/status", "voluntary_ctxt_switches")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(value, 10, 64)
}

func processorTime(thread string) (nanoseconds int64, err error) {
	text, err := os.ReadFile(thread + "/schedstat")
	if err == nil {
		_, err = fmt.Sscan(string(text), &nanoseconds)
	}
	return nanoseconds, err
}

// procField reads a file whose lines are "name: value".
func procField(path, name string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, name)
}
