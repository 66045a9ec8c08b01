// Package bench measures a bridge from outside: it runs any command between the
// simulated daemon and a small host, so two bridges can be compared in one run.
// It reads memory from /proc, and so needs Linux.
package bench

import (
	"context"
	"fmt"
	"io"
	"time"
)

// Options say what to measure.
type Options struct {
	// Bridge and Peer are commands that serve a host on stdio. Peer may be empty.
	Bridge, Peer []string
	// Dir takes the state folders, so its disk is the one that is measured.
	Dir string
	// Scale adds the measurements on a large store.
	Scale bool
	Load  Load
}

// A Load is the size of a run.
type Load struct {
	Rounds int
	// Starts, Single and Searches are how many samples make one median. There are as many edits as searches.
	Starts, Single, Searches int
	// Chats share the History that a round starts on, and its Burst.
	Chats, History, Burst int
	// ManyChats share the Stalled messages, which are then searched and added to until Stored.
	ManyChats, Stalled, Stored int
	// Idle is how long a bridge is left alone before it counts as idle.
	Idle time.Duration
}

// FullLoad is the load that the targets are set for.
var FullLoad = Load{
	Rounds: 3, Starts: 7, Single: 200, Searches: 9,
	Chats: 50, History: 1000, Burst: 5000,
	ManyChats: 5000, Stalled: 100_000, Stored: 1_000_000,
	Idle: time.Second,
}

// Run writes its results as Markdown. A missed target is a result, not an error.
func Run(ctx context.Context, options Options, out io.Writer) error {
	machine, err := describeMachine(options.Dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s Medians of %d rounds.\n", machine, options.Load.Rounds)
	wakeUps, err := idleWakeUps(ctx, options, func() error { return compare(ctx, options, out) })
	if err != nil {
		return err
	}
	relays, err := relayTimes(ctx, options)
	if err != nil {
		return fmt.Errorf("two processes: %w", err)
	}
	if writeWaking(out, wakeUps, relays); !options.Scale {
		return nil
	}
	return scale(ctx, options, out)
}

// compare alternates between the bridge and its peer, so that a busy moment hits both.
func compare(ctx context.Context, options Options, out io.Writer) error {
	var ours, theirs rounds
	for range options.Load.Rounds {
		r, err := roundFromScratch(ctx, options.Bridge, options.Dir, options.Load)
		if err != nil {
			return fmt.Errorf("the bridge: %w", err)
		}
		ours = append(ours, r)
		if len(options.Peer) == 0 {
			continue
		}
		if r, err = roundFromScratch(ctx, options.Peer, options.Dir, options.Load); err != nil {
			return fmt.Errorf("the peer: %w", err)
		}
		theirs = append(theirs, r)
	}
	writeComparison(out, "Bridge", "Peer", ours, theirs, []target{
		{fmt.Sprintf("Start to `initialize` answer, %s messages stored", count(options.Load.History)), start, 0.33},
		{"The very first start, with no state folder", firstStart, 0},
		{"Idle memory", idleMemory, 0.35},
		{"Of that, not shared between processes", idleOwnMemory, 0},
		{"Median stream-to-host latency", latency, 1.25},
		{"Its 99th percentile", slowLatency, 0},
		{burstLabel(options.Load), burst, 0.15},
		{"Peak memory in that burst", peakMemory, 0.2},
	})
	return nil
}

func burstLabel(load Load) string {
	return count(load.Burst) + "-message burst, delivered and receipted"
}
