package bench

import (
	"context"
	"fmt"
	"io"
	"time"
)

// fillStep bounds what the daemon holds while a store is filled.
const fillStep = 50_000

// scale grows one store, measuring a stall, searches and pruning on the way, then compares it with an empty one.
func scale(ctx context.Context, options Options, out io.Writer) error {
	load := options.Load
	large, err := newBenchEnv(options.Bridge, options.Dir)
	if err != nil {
		return err
	}
	defer large.close()
	err = large.run(ctx, func(ctx context.Context, p *process) error {
		if err := large.stall(ctx, p, load, out); err != nil {
			return err
		}
		return large.search(ctx, p, load, out)
	})
	if err != nil {
		return fmt.Errorf("the stall and the search: %w", err)
	}
	if err := large.prune(ctx, load, out); err != nil {
		return fmt.Errorf("the full history: %w", err)
	}
	pruned := large.emitted - load.Stalled // at most
	if err := large.fill(ctx, load.Stored+pruned, load.ManyChats); err != nil {
		return fmt.Errorf("filling the store: %w", err)
	}

	var full, empty rounds
	load.History = 0
	for range load.Rounds {
		r, err := large.round(ctx, load)
		if err != nil {
			return fmt.Errorf("the large store: %w", err)
		}
		full = append(full, r)
		// What the burst left to index must not count against the next round.
		if err := large.run(ctx, large.awaitIndex); err != nil {
			return fmt.Errorf("the large store: %w", err)
		}
		if r, err = roundFromScratch(ctx, options.Bridge, options.Dir, load); err != nil {
			return fmt.Errorf("the empty store: %w", err)
		}
		empty = append(empty, r)
	}
	writeComparison(out, fmt.Sprintf("%s messages, %s chats", count(load.Stored), count(load.ManyChats)), "Empty store", full, empty, []target{
		{"Start to `initialize` answer", start, 2},
		{"Median stream-to-host latency", latency, 2},
		{burstLabel(load), burst, 2},
		{"Idle memory", idleMemory, 0},
	})
	if err := compareEdits(ctx, large, options, out); err != nil {
		return fmt.Errorf("the edits: %w", err)
	}
	return nil
}

// prune measures a round in which each new message costs the oldest its place.
func (s *benchEnv) prune(ctx context.Context, load Load, out io.Writer) error {
	s.historyMax = load.Stalled
	defer func() { s.historyMax = 0 }()
	r, err := s.round(ctx, load)
	if err != nil {
		return err
	}
	writeComparison(out, "At a history limit of "+count(load.Stalled), "", rounds{r}, nil, []target{
		{"Median stream-to-host latency", latency, 0},
		{"Its 99th percentile", slowLatency, 0},
		{burstLabel(load), burst, 0},
	})
	return nil
}

// fill starts the bridge anew for each step, so that a slow machine doesn't time out.
func (s *benchEnv) fill(ctx context.Context, messages, chats int) error {
	for s.emitted < messages {
		if err := s.store(ctx, min(fillStep, messages-s.emitted), chats); err != nil {
			return err
		}
	}
	return nil
}

// stallGrowth allows for where in its cycle the garbage collector is.
const stallGrowth = 1.1

// stall compares memory early and late while the host takes nothing. The first
// part makes every chat known, so the rest adds only messages.
func (s *benchEnv) stall(ctx context.Context, p *process, load Load, out io.Writer) error {
	memoryAfter := func(messages int) (float64, error) {
		s.flood(messages-s.emitted, load.ManyChats)
		if err := s.daemon.WaitDrained(ctx); err != nil {
			return 0, fmt.Errorf("waiting for the bridge to read the stream: %w", err)
		}
		time.Sleep(load.Idle)
		return p.memory(resident)
	}
	var early, late round
	var err error
	p.stall.Lock()
	if early[idleMemory], err = memoryAfter(load.Stalled / 5); err == nil {
		late[idleMemory], err = memoryAfter(load.Stalled)
	}
	p.stall.Unlock()
	if err != nil {
		return err
	}
	writeComparison(out, count(load.Stalled)+" waiting", count(load.Stalled/5)+" waiting", rounds{late}, rounds{early},
		[]target{{"Memory while the host stalls", idleMemory, stallGrowth}})
	return s.awaitDelivered(ctx)
}
