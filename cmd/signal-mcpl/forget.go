package main

import (
	"context"
	"fmt"

	"signal-mcpl/channels"
)

func runForget(ctx context.Context, args []string) error {
	args, err := parseArgs(newFlags("forget"), args, 1, 1)
	if err != nil {
		return err
	}
	chat, err := channels.ParseChat(args[0])
	if err != nil {
		return usageError("%w", err)
	}
	return withLog(func(a *app) error {
		erased, err := a.core.Forget(ctx, chat)
		if err == nil {
			fmt.Printf("Erased %d message(s) of %s.\n", erased, chat)
		}
		return err
	})
}
