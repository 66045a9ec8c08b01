// Package async has the waiting that every part needs: sleeping, backing off,
// waking on a change, sharing a budget, taking turns, and limiting how often something happens.
package async

import (
	"context"
	"sync"
	"time"
)

// Sleep reports whether d passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool { return Wait(ctx, time.After(d)) }

// SleepUnless is a [Sleep] that is cut short once c is closed. It reports false if ctx has ended.
func SleepUnless(ctx context.Context, c <-chan struct{}, d time.Duration) bool {
	select {
	case <-c:
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Wait reports whether c was closed, or gave a value, before ctx ended.
func Wait[T any](ctx context.Context, c <-chan T) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

// WaitUpTo reports whether c was closed before limit passed.
func WaitUpTo(limit time.Duration, c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}

// Backoff doubles first with each failure after the first, up to limit.
func Backoff(failures int, first, limit time.Duration) time.Duration {
	return min(first<<min(max(failures-1, 0), 20), limit)
}

// WithGrace returns a context that ends a while after ctx does.
func WithGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return extended, func() { stop(); cancel() }
}

// IsClosed reports whether c is closed, without waiting.
func IsClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// RunAll runs the functions side by side, and returns when all have.
func RunAll(ctx context.Context, functions ...func(context.Context)) {
	var running sync.WaitGroup
	for _, run := range functions {
		running.Go(func() { run(ctx) })
	}
	running.Wait()
}

// Start is [RunAll] in the background. Calling stop ends the functions' context, and waits for them.
func Start(ctx context.Context, functions ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { RunAll(ctx, functions...) })
	return func() { cancel(); running.Wait() }
}
