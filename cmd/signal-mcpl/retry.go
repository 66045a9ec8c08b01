package main

import (
	"context"
	"fmt"
)

func runRetry(_ context.Context, args []string) error {
	if _, err := parseArgs(newFlags("retry"), args, 0, 0); err != nil {
		return err
	}
	return withLog(func(a *app) error {
		limit, err := a.core.Accounts.Log().RateLimit()
		if err != nil {
			return err
		}
		queued, err := a.core.Retry()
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
