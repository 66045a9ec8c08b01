package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"signal-mcpl/internal/dev/signalsim"
)

// processTimeout is how long one process may run, so that a lost message ends in an error.
const processTimeout = 10 * time.Minute

// A benchEnv is what outlives a bridge's restarts: its daemon and its home folder.
type benchEnv struct {
	command []string
	home    string
	daemon  *signalsim.Daemon
	traffic *traffic
	// historyMax is the bridge's SIGNAL_HISTORY_MAX.
	historyMax int
	// settings add to the environment, or replace what it has.
	settings []string

	emitted              int
	delivered, receipted *eventCounter
	// startup is the time from spawning the latest process to reading its answer to initialize.
	startup time.Duration
}

func newBenchEnv(command []string, dir string) (*benchEnv, error) {
	s := &benchEnv{command: command, traffic: newTraffic(), delivered: newEventCounter(), receipted: newEventCounter()}
	var err error
	s.daemon, err = signalsim.Start(signalsim.Options{OnSent: func(sent signalsim.Sent) {
		s.receipted.add(len(sent.Timestamps), time.Now())
	}})
	if err != nil {
		return nil, err
	}
	if s.home, err = os.MkdirTemp(dir, "home-"); err != nil {
		s.daemon.Close()
		return nil, err
	}
	return s, nil
}

func (s *benchEnv) close() {
	s.daemon.Close()
	_ = os.RemoveAll(s.home) // the figures stand without it
}

// environment is the same for every bridge, and has none of the user's own settings.
func (s *benchEnv) environment() []string {
	return append([]string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + s.home,
		"SIGNAL_STATE_DIR=" + s.stateDir(),
		"SIGNAL_DAEMON_URL=" + s.daemon.URL(),
		"SIGNAL_ACCOUNT=" + signalsim.Account.Number,
		"SIGNAL_HISTORY_MAX=" + strconv.Itoa(s.historyMax),
	}, s.settings...)
}

func (s *benchEnv) stateDir() string { return filepath.Join(s.home, "state") }

func (s *benchEnv) emit(message signalsim.Message) (timestamp int64) {
	s.emitted++
	return s.daemon.Emit(message)
}

func (s *benchEnv) flood(messages, chats int) {
	for range messages {
		s.emit(s.traffic.next(chats))
	}
}

// awaitDelivered waits until the host has every message so far, and the daemon its read receipt.
func (s *benchEnv) awaitDelivered(ctx context.Context) error {
	if _, err := s.delivered.reach(ctx, s.emitted); err != nil {
		return fmt.Errorf("waiting for messages: %w", err)
	}
	if _, err := s.receipted.reach(ctx, s.emitted); err != nil {
		return fmt.Errorf("waiting for read receipts: %w", err)
	}
	return nil
}

func (s *benchEnv) deliver(ctx context.Context, messages, chats int) error {
	s.flood(messages, chats)
	return s.awaitDelivered(ctx)
}

// store runs the bridge until it has delivered and indexed some more messages.
func (s *benchEnv) store(ctx context.Context, messages, chats int) error {
	return s.run(ctx, func(ctx context.Context, p *process) error {
		if err := s.deliver(ctx, messages, chats); err != nil {
			return err
		}
		return s.awaitIndex(ctx, p)
	})
}
