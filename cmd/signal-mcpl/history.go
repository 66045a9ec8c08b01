package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"signal-mcpl/channels"
	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/hosts/tools"
)

func runHistory(ctx context.Context, line *commandLine) error {
	var query delivery.Query
	asJSON := jsonFlag(line)
	line.StringVar(&query.Words, "query", "", "`words` that must all occur")
	line.StringVar(&query.Sender, "sender", "", "a UUID, a number, a `name`, or me")
	line.IntVar(&query.Limit, "limit", 20, "print at most this many messages")
	for name, bound := range map[string]*channels.Timestamp{"before": &query.Before, "after": &query.After} {
		line.Func(name, "a message `id`, a date or an RFC 3339 time", func(s string) (err error) {
			*bound, err = tools.ParseIDOrTime(s)
			return err
		})
	}
	args, err := line.parse(0, 1)
	switch {
	case err != nil:
		return err
	case query.Limit < 1:
		return usageError("--limit must be 1 or more")
	case len(args) > 0:
		if query.Chat, err = channels.ParseChat(args[0]); err != nil {
			return usageError("%w", err)
		}
	}
	return withLog(func(a *app.App) error { return printHistory(ctx, a, query, *asJSON) })
}

func printHistory(ctx context.Context, a *app.App, query delivery.Query, asJSON bool) error {
	session, err := a.Core.Delivery.Connect(delivery.SessionOptions{})
	if err != nil {
		return err
	}
	defer session.Close()
	page, err := session.History(ctx, query)
	switch {
	case err != nil:
		return err
	case len(page.Messages) == 0:
		return exitError{exitNothing, errors.New("no message matches")}
	case page.More:
		defer fmt.Fprintln(os.Stderr, "There are more; see --limit, --before and --after.")
	}
	return printMessages(page.Messages, asJSON)
}
