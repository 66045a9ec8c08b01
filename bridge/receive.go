package bridge

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"signal-mcpl/internal/signalcli"
)

const (
	firstReconnect = 50 * time.Millisecond
	maxReconnect   = 3 * time.Second
	// A stream that lasted this long, or brought anything, resets the back-off.
	steadyStream = 10 * time.Second
	// resolveWait is how long subscribing waits for the listed numbers' owners.
	// A daemon in on-start mode loses what arrives meanwhile.
	resolveWait  = 2 * time.Second
	accountCheck = time.Minute
)

var errShuttingDown = errors.New("shutting down")

// StreamState says whether messages are being received.
type StreamState struct {
	Live  bool      `json:"live"`
	Since time.Time `json:"since"`
	// Problem is why the stream is down.
	Problem string `json:"problem,omitempty"`
	// Connects counts the times that it came up.
	Connects int `json:"connects"`
}

// Stream returns the state of this process's subscription.
func (b *Bridge) Stream() StreamState { return *b.stream.Load() }

// receive keeps a subscription open until ctx ends.
func (b *Bridge) receive(ctx context.Context, arrivals chan<- arrival) {
	var lastRead signalcli.EventID
	for failures := 1; ; failures++ {
		began := time.Now()
		events, err := b.subscribe(ctx, arrivals, &lastRead)
		if ctx.Err() != nil {
			b.setStream(errShuttingDown)
			return
		}
		if b.Stream().Live && (events > 0 || time.Since(began) > steadyStream) {
			failures = 1
		}
		b.setStream(err)
		if repeats, ok := b.warnings.allow("stream down"); ok {
			b.logger.Warn("no event stream; retrying", "cause", err, "repeats", repeats)
		}
		if !pause(ctx, backOff(failures, firstReconnect, maxReconnect)) {
			return
		}
	}
}

// setStream records that the stream is down for a cause, or with nil that it is up.
func (b *Bridge) setStream(cause error) {
	state := b.Stream()
	if live := cause == nil; live != state.Live {
		state.Live, state.Since = live, time.Now()
		defer func() { b.check("recording the stream's state", b.db.SetReceiving(live)) }()
	}
	state.Problem = ""
	if cause != nil {
		state.Problem = cause.Error()
	} else {
		state.Connects++
	}
	if was := b.stream.Swap(&state); was.Problem != state.Problem && !errors.Is(cause, errShuttingDown) {
		b.check("recording the stream's state", b.account().log.SetStreamError(state.Problem))
	}
}

// subscribe runs one connection, and returns how many events it brought.
func (b *Bridge) subscribe(ctx context.Context, arrivals chan<- arrival, lastRead *signalcli.EventID) (events int, err error) {
	number, err := b.selectAccount(ctx)
	if err != nil {
		return 0, err
	}

	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	tried := make(chan struct{})
	helpers.Go(func() { b.keepResolved(ctx, sync.OnceFunc(func() { close(tried) })) })
	if number != "" {
		helpers.Go(func() { cancel(b.watchAccount(ctx, number)) })
	}
	select {
	case <-tried:
	case <-time.After(resolveWait):
	}

	after, err := b.resumePoint()
	if err != nil {
		return 0, err
	}
	after = cmp.Or(*lastRead, after) // intake may not have committed it yet
	var skipped atomic.Int64
	countGap := b.showsGaps(ctx, after)
	err = b.daemon.Load().Subscribe(ctx, signalcli.Subscriber{
		After: after,
		Connected: func() {
			b.setStream(nil)
			if _, ok := b.warnings.allow("stream up"); ok {
				b.logger.Info("receiving from the daemon")
			}
		},
		Event: func(e signalcli.Event) {
			arrived := arrival{Event: e}
			if events++; events == 1 && countGap {
				arrived.missed = max(e.ID.Since(after)-int(skipped.Load()), 0)
			}
			if *lastRead = e.ID; number == "" || e.Account.Number == number {
				arrivals <- arrived
			}
		},
		Skipped: func(why error) {
			skipped.Add(1)
			arrivals <- arrival{skipped: why}
		},
	})
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	return events, err
}
