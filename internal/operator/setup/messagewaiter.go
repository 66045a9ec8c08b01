package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/signalcli"
)

const (
	streamTime  = 30 * time.Second
	streamCheck = 20 * time.Millisecond
)

var errStopped = errors.New("stopped; run setup again to go on")

// A messageWaiter receives for as long as setup lasts. It takes only the message that
// is expected, and leaves all others undecided for the first real run.
type messageWaiter struct {
	accounts *account.Manager
	expected atomic.Pointer[expectation]
}

// An expectation is met at most once.
type expectation struct {
	matches func(signalcli.Event) bool
	met     chan signalcli.Event
}

func (w *wizard) withMessageWaiter(ctx context.Context, use func(*messageWaiter) error) error {
	a, err := app.Open(app.Options{Environ: w.environ, Log: io.Discard}) // doctor says the same, with fixes
	if err != nil {
		return err
	}
	in := &messageWaiter{accounts: a.Core.Accounts}
	a.Core.Inbound.DeferAll(in.take)
	leave := async.Start(context.WithoutCancel(ctx), a.Core.Inbound.Run)
	if err = awaitStream(ctx, a.Core.Inbound, min(w.Wait, streamTime)); err == nil {
		err = use(in)
	}
	w.daemon.Stop() // first, since it loses what arrives once its reader has left
	leave()
	return errors.Join(err, a.Close())
}

// awaitStream comes before anybody is asked to write.
func awaitStream(ctx context.Context, receiver *inbound.Receiver, limit time.Duration) error {
	for began := time.Now(); !receiver.Stream().Live; {
		if time.Since(began) > limit {
			return fmt.Errorf("can't receive from the daemon: %s; `signal-mcpl doctor` can say more", cmp.Or(receiver.Stream().Problem, "no answer"))
		}
		if !async.Sleep(ctx, streamCheck) {
			return errStopped
		}
	}
	return nil
}

// take looks only at what people write to the account, and at Note to Self.
func (in *messageWaiter) take(e signalcli.Event) bool {
	x := in.expected.Load()
	if x == nil || e.Message.Kind != channels.KindMessage || e.Chat.ID != channels.Direct(e.Sender.UUID) ||
		!x.matches(e) || !in.expected.CompareAndSwap(x, nil) {
		return false
	}
	x.met <- e
	return true
}

// await calls prompt, and returns the first message from then on that matches.
func (in *messageWaiter) await(ctx context.Context, matches func(signalcli.Event) bool, prompt func() error) (signalcli.Event, error) {
	x := &expectation{matches, make(chan signalcli.Event, 1)}
	in.expected.Store(x)
	defer in.expected.Store(nil)
	if err := prompt(); err != nil {
		return signalcli.Event{}, err
	}
	select {
	case e := <-x.met:
		return e, nil
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.Canceled) {
			return signalcli.Event{}, errStopped
		}
		return signalcli.Event{}, context.Cause(ctx)
	}
}
