package main

import (
	"context"
	"fmt"

	"signal-mcpl/internal/app"
)

func runRetry(_ context.Context, _ []string) error {
	return withLog(func(a *app.App) error {
		limit, err := a.Core.Accounts.Log().RateLimit()
		if err != nil {
			return err
		}
		queued, err := a.Core.Retry()
		if err != nil {
			return err
		}
		fmt.Printf("Queued %d message(s) again.\n", queued)
		if !limit.PausedUntil.IsZero() {
			fmt.Println("Lifted the rate limit's pause.")
		}
		return nil
	})
}
