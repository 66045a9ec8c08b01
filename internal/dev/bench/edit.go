package bench

import (
	"context"
	"fmt"
	"io"
	"time"

	"signal-mcpl/internal/dev/signalsim"
)

// idleCPU is the most processor time that a bridge with nothing to do takes during a rest.
const idleCPU = time.Millisecond

// compareEdits sets one edit in a large log beside one in a log of the usual history.
func compareEdits(ctx context.Context, large *benchEnv, options Options, out io.Writer) error {
	load := options.Load
	small, err := newBenchEnv(options.Bridge, options.Dir)
	if err != nil {
		return err
	}
	defer small.close()
	if err := small.fill(ctx, load.History, load.Chats); err != nil {
		return err
	}
	var inLarge, inSmall round
	if inLarge[edit], err = large.editCost(ctx, load); err != nil {
		return err
	}
	if inSmall[edit], err = small.editCost(ctx, load); err != nil {
		return err
	}
	writeComparison(out, count(load.Stored)+" messages", count(load.History)+" messages", rounds{inLarge}, rounds{inSmall},
		[]target{{"Processor time of one edit, with its erasure", edit, 2}})
	return nil
}

// editCost returns the median processor time from an edit of an indexed message until
// the bridge is idle. An edit gets no receipt, so awaitDelivered can't follow this.
func (s *benchEnv) editCost(ctx context.Context, load Load) (cost float64, err error) {
	err = s.run(ctx, func(ctx context.Context, p *process) (err error) {
		var originals []int64
		for range load.Searches {
			originals = append(originals, s.emit(s.traffic.next(1)))
		}
		if err := s.awaitIndex(ctx, p); err != nil {
			return err
		}
		before, err := p.awaitIdle(load.Idle)
		if err != nil {
			return err
		}
		cost, err = medianTime(len(originals), func() (time.Duration, error) {
			s.emit(signalsim.Message{From: sender(0), EditOf: originals[0], Text: s.traffic.next(1).Text})
			if _, err := s.delivered.reach(ctx, s.emitted); err != nil {
				return 0, fmt.Errorf("waiting for an edit: %w", err)
			}
			after, err := p.awaitIdle(load.Idle)
			took := after - before
			before, originals = after, originals[1:]
			return took, err
		})
		return err
	})
	return cost, err
}

// awaitIdle waits until a process does next to nothing for a while, and returns its processor time.
func (p *process) awaitIdle(rest time.Duration) (time.Duration, error) {
	for last := -idleCPU; ; time.Sleep(rest) {
		nanoseconds, err := p.sumThreads(processorTime)
		used := time.Duration(nanoseconds)
		if err != nil || used-last < idleCPU {
			return used, err
		}
		last = used
	}
}
