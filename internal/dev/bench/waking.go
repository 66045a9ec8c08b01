package bench

import (
	"context"
	"fmt"
	"io"
	"time"
)

const (
	maxWakeUps = 2 // a second
	// maxRelay is in milliseconds.
	maxRelay = 20
	// A bridge isn't idle until it has indexed its last message, five seconds later.
	idlesUntilIndexed = 10
)

// idleWakeUps keeps a bridge idle during some other work, and returns how often a second it woke.
func idleWakeUps(ctx context.Context, options Options, work func() error) (rate float64, err error) {
	s, err := newBenchEnv(options.Bridge, options.Dir)
	if err != nil {
		return 0, err
	}
	defer s.close()
	var failure error
	err = s.run(ctx, func(ctx context.Context, p *process) error {
		if err := s.deliver(ctx, 1, 1); err != nil {
			return err
		}
		time.Sleep(idlesUntilIndexed * options.Load.Idle)
		began := time.Now()
		before, err := p.sumThreads(wakeUps)
		if err != nil {
			return err
		}
		failure = work()
		after, err := p.sumThreads(wakeUps)
		rate = float64(after-before) / time.Since(began).Seconds()
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("the bridge: %w", err)
	}
	return rate, failure
}

// relayTimes returns the milliseconds from one process's daemon getting a message
// to another process's host reading it. The second has a daemon that sends nothing.
func relayTimes(ctx context.Context, options Options) (times []float64, err error) {
	writer, err := newBenchEnv(options.Bridge, options.Dir)
	if err != nil {
		return nil, err
	}
	defer writer.close()
	reader, err := newBenchEnv(options.Bridge, options.Dir)
	if err != nil {
		return nil, err
	}
	defer reader.close()
	reader.settings = []string{"SIGNAL_STATE_DIR=" + writer.stateDir(), "SIGNAL_CONSUMER=reader"}
	err = writer.run(ctx, func(ctx context.Context, _ *process) error {
		return reader.run(ctx, func(ctx context.Context, _ *process) (err error) {
			times, err = sampleTimes(options.Load.Single, func() (time.Duration, error) {
				return writer.deliverSingle(ctx, options.Load.Chats, reader.delivered)
			})
			return err
		})
	})
	return times, err
}

func writeWaking(out io.Writer, wakeUps float64, relays []float64) {
	writeHeader(out, "", "Bridge", "Target", "Result")
	writeRow(out, "Wake-ups of an idle bridge", formatNumber(wakeUps)+" a second", fmt.Sprint("at most ", maxWakeUps), verdict(wakeUps <= maxWakeUps))
	relayRow := func(label string, took float64) {
		writeRow(out, label, formatNumber(took)+" ms", fmt.Sprintf("at most %d ms", maxRelay), verdict(took <= maxRelay))
	}
	relayRow("From one process's commit to another's host, median", median(relays))
	relayRow("Its 99th percentile", percentile(relays, 99))
}
