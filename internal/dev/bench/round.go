package bench

import (
	"context"
	"time"
)

// singleGap is long enough for a bridge to finish with one message before the next.
const singleGap = 10 * time.Millisecond

// A measure is one thing that a round finds out.
type measure int

const (
	firstStart measure = iota
	start
	latency
	slowLatency
	burst
	idleMemory
	idleOwnMemory
	peakMemory
	edit
	measures
)

// A round holds a value for each measure: times in milliseconds, memory in MiB.
type round [measures]float64

type rounds []round

func (rs rounds) median(m measure) float64 {
	values := make([]float64, len(rs))
	for i, r := range rs {
		values[i] = r[m]
	}
	return median(values)
}

// roundFromScratch gives a bridge a new state folder and some history, then measures it.
func roundFromScratch(ctx context.Context, command []string, dir string, load Load) (round, error) {
	s, err := newBenchEnv(command, dir)
	if err != nil {
		return round{}, err
	}
	defer s.close()
	if err := s.store(ctx, load.History, load.Chats); err != nil {
		return round{}, err
	}
	first := s.startup
	r, err := s.round(ctx, load)
	r[firstStart] = milliseconds(first)
	return r, err
}

// round measures all but the first start.
func (s *benchEnv) round(ctx context.Context, load Load) (r round, err error) {
	r[start], err = medianTime(load.Starts, func() (time.Duration, error) {
		err := s.run(ctx, func(context.Context, *process) error { return nil })
		return s.startup, err
	})
	if err != nil {
		return r, err
	}
	err = s.run(ctx, func(ctx context.Context, p *process) (err error) {
		time.Sleep(load.Idle)
		if r[idleMemory], err = p.memory(resident); err != nil {
			return err
		}
		if r[idleOwnMemory], err = p.memory(anonymous); err != nil {
			return err
		}
		latencies, err := sampleTimes(load.Single, func() (time.Duration, error) { return s.deliverSingle(ctx, load.Chats, s.delivered) })
		if err != nil {
			return err
		}
		r[latency], r[slowLatency] = median(latencies), percentile(latencies, 99)
		if err := s.awaitDelivered(ctx); err != nil {
			return err
		}
		began := time.Now()
		if err := s.deliver(ctx, load.Burst, load.Chats); err != nil {
			return err
		}
		r[burst] = milliseconds(time.Since(began))
		r[peakMemory], err = p.memory(peakResident)
		return err
	})
	return r, err
}

// deliverSingle returns the time from the daemon getting a message to a host reading it.
func (s *benchEnv) deliverSingle(ctx context.Context, chats int, host *eventCounter) (time.Duration, error) {
	time.Sleep(singleGap)
	message := s.traffic.next(chats)
	began := time.Now()
	s.emit(message)
	arrived, err := host.reach(ctx, s.emitted)
	return arrived.Sub(began), err
}
