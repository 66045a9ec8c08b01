package main

import (
	"context"
	"fmt"
	"time"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/access"
)

const shownDecisions = 20

func runWhy(ctx context.Context, args []string, asJSON bool) error {
	return withLog(func(a *app.App) (err error) {
		view := operatorView(ctx, a)
		var chat access.ChatMode
		if len(args) == 1 {
			if chat, _, err = findChat(ctx, view, args[0]); err != nil {
				return err
			}
		}
		explanations, err := view.Why(ctx, chat.Chat, shownDecisions)
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(explanations)
		case len(explanations) == 0:
			fmt.Println("No message has come lately. If one should have, run `signal-mcpl doctor`.")
		}
		for _, e := range explanations {
			fmt.Printf("%s %s\n  %s\n", e.Time.Format(time.RFC3339), e.Who(), e.Outcome())
			if e.Change != "" {
				fmt.Println("  to change that:", e.Change)
			}
		}
		return nil
	})
}
