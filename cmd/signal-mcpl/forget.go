package main

import (
	"context"
	"fmt"

	"signal-mcpl/channels"
	"signal-mcpl/internal/app"
)

func runForget(ctx context.Context, args []string) error {
	chat, err := channels.ParseChat(args[0])
	if err != nil {
		return usageError("%w", err)
	}
	return withLog(func(a *app.App) error {
		erased, err := a.Core.Forget(ctx, chat)
		if err == nil {
			fmt.Printf("Erased %d message(s) of %s.\n", erased, chat)
		}
		return err
	})
}
