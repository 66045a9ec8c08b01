package app

import (
	"context"
	"errors"
	"time"

	"signal-mcpl/internal/core/async"
)

const (
	// sendTime is what a send under way gets. It ends before the server stops answering.
	sendTime = 450 * time.Millisecond
	// exitTime is well under the second or two that hosts allow before they kill.
	exitTime = 700 * time.Millisecond
)

// runUntil receives, and runs the jobs in beside, for as long as serve runs. Then it
// closes the app. Once ctx ends it returns within exitTime whatever is stuck, such as
// a write to a host that has stopped reading.
func (a *App) runUntil(ctx context.Context, serve func(context.Context) error, beside ...func(context.Context)) error {
	a.logStartAndRegister()
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	done := make(chan error, 1)
	go func() {
		stopJobs := async.Start(ctx, append(beside, a.Core.Run, a.hosts.Tools.Consent.Run, a.hosts.Tools.Scheduler.Run)...)
		err := serve(ctx)
		leave()
		stopJobs()
		done <- errors.Join(err, a.Close())
	}()
	<-ctx.Done()
	defer time.AfterFunc(sendTime, a.Core.Outbound.Stop).Stop()
	select {
	case err := <-done:
		return err
	case <-time.After(exitTime):
		a.Logger.Warn("exiting with work under way; what the host has not accepted stays queued")
		return nil
	}
}
