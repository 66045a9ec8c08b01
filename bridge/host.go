package bridge

import (
	"context"
	"time"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/delivery"
)

// A hostAdapter makes a [Host] a [delivery.Host].
type hostAdapter struct{ Host }

func (h hostAdapter) Ready(ctx context.Context) error {
	return untilDone(ctx, func() error { return h.Host.Ready(ctx) })
}

func (h hostAdapter) Deliver(ctx context.Context, messages []delivery.Message) ([]delivery.Result, error) {
	var verdicts []Verdict
	deliveries := convertAll(messages, deliveryOf)
	if err := untilDone(ctx, func() (err error) {
		verdicts, err = h.Host.Deliver(ctx, deliveries)
		return err
	}); err != nil {
		return nil, err
	}
	return convertAll(verdicts, Verdict.internal), nil
}

func (h hostAdapter) Coalesces(ctx context.Context) bool {
	var coalesces bool
	return untilDone(ctx, func() error { coalesces = h.Host.Coalesces(); return nil }) == nil && coalesces
}

// WantsTyping leaves the indicator to [Agent.Typing].
func (hostAdapter) WantsTyping() bool { return false }

// SeparatesEdits is false, since a [Delivery] can't say that it must replace nothing.
func (hostAdapter) SeparatesEdits() bool { return false }

// returnGrace is how long a caller's function gets to notice that its context has ended.
const returnGrace = time.Second

// untilDone runs a caller's function, and leaves it behind if it ignores the end of ctx.
func untilDone(ctx context.Context, call func() error) error {
	returned := make(chan error, 1)
	go func() { returned <- call() }()
	graceCtx, cancel := async.WithGrace(ctx, returnGrace)
	defer cancel()
	select {
	case err := <-returned:
		return err
	case <-graceCtx.Done():
		return ctx.Err()
	}
}
