package inbound

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/signalcli"
)

const (
	firstReconnect = 50 * time.Millisecond
	maxReconnect   = 3 * time.Second
	// A stream that lasted this long, or brought anything, resets the back-off.
	backoffResetAfter = 10 * time.Second
	// resolveWait is how long subscribing waits for the listed numbers' owners.
	// A daemon in on-start mode loses what arrives meanwhile.
	resolveWait = 2 * time.Second
)

var errShuttingDown = errors.New("shutting down")

// Stream returns the state of the subscription.
func (r *Receiver) Stream() signalcli.StreamState { return *r.state.Load() }

// A streamEvent is an event, or the reason why one was skipped.
type streamEvent struct {
	signalcli.Event
	skipped error
	// missed is how many events before it the daemon could no longer replay.
	missed      int
	budgetShare *async.Share
}

// stayConnected keeps a subscription open until ctx ends.
func (r *Receiver) stayConnected(ctx context.Context, events chan<- streamEvent) {
	var lastRead signalcli.EventID
	for failures := 1; ; failures++ {
		began := time.Now()
		count, err := r.subscribe(ctx, events, &lastRead)
		if ctx.Err() != nil {
			r.setStream(errShuttingDown)
			return
		}
		if r.Stream().Live && (count > 0 || time.Since(began) > backoffResetAfter) {
			failures = 1
		}
		r.setStream(err)
		if repeats, ok := r.reported.Allow("down"); ok {
			r.logger.Warn("no event stream; retrying", "cause", err, "repeats", repeats)
		}
		if !async.Sleep(ctx, async.Backoff(failures, firstReconnect, maxReconnect)) {
			return
		}
	}
}

// setStream records that the stream is down for a cause, or with nil that it is up.
func (r *Receiver) setStream(cause error) {
	was := r.Stream()
	state := signalcli.StreamState{Live: cause == nil, Since: was.Since, Connects: was.Connects}
	if state.Live {
		state.Connects++
	} else {
		state.Problem = cause.Error()
	}
	if state.Live != was.Live {
		state.Since = time.Now()
	}
	r.state.Store(&state)
	problem := state.Problem
	if errors.Is(cause, errShuttingDown) {
		problem = was.Problem // other processes must not report a shutdown as a fault
	}
	if state.Live != was.Live || problem != was.Problem {
		r.logger.LogIfError("recording the stream's state", r.accounts.Log().SetStreamState(state.Live, problem))
	}
}

// isForAccount reports whether an event of a multi-account daemon is the
// account's. One under another number may show that the number has changed.
func (r *Receiver) isForAccount(ctx context.Context, e signalcli.Event) bool {
	isOurs := func() bool { return e.Account.Number == r.accounts.Current().Dir.Self().Number }
	if isOurs() {
		return true
	}
	if _, due := r.otherNumbers.Allow(e.Account.Number); due {
		_, err := r.accounts.Select(ctx)
		r.logger.LogIfError("looking for the account", err)
	}
	return isOurs()
}

// subscribe runs one connection, and returns how many events it brought.
func (r *Receiver) subscribe(ctx context.Context, events chan<- streamEvent, lastRead *signalcli.EventID) (count int, err error) {
	number, err := r.accounts.Select(ctx)
	if err != nil {
		return 0, err
	}

	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	tried := make(chan struct{})
	helpers.Go(func() { r.accounts.KeepResolved(ctx, sync.OnceFunc(func() { close(tried) })) })
	if number != "" {
		helpers.Go(func() { cancel(r.accounts.Watch(ctx)) })
	}
	async.WaitUpTo(resolveWait, tried)

	after, err := r.resumePoint()
	if err != nil {
		return 0, err
	}
	after = cmp.Or(*lastRead, after) // intake may not have committed it yet
	skipped := 0
	countGap := r.showsGaps(ctx, after)
	err = r.accounts.Daemon().Subscribe(ctx, signalcli.Subscriber{
		After: after,
		Connected: func() {
			r.setStream(nil)
			if _, ok := r.reported.Allow("up"); ok {
				r.logger.Info("receiving from the daemon")
			}
		},
		Event: func(e signalcli.Event) {
			event := streamEvent{Event: e}
			if count++; count == 1 && countGap {
				event.missed = max(e.ID.Since(after)-skipped, 0)
			}
			if *lastRead = e.ID; number == "" || r.isForAccount(ctx, e) {
				// This can't fail: what has been read is stored, also during a shutdown.
				event.budgetShare, _ = r.waitingBytes.Take(context.WithoutCancel(ctx), int64(e.Bytes))
				events <- event
			}
		},
		Skipped: func(why error) {
			skipped++
			events <- streamEvent{skipped: why}
		},
	})
	return count, cmp.Or(context.Cause(ctx), err)
}
