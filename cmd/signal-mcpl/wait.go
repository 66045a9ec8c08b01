package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/hosts/tools"
)

func runWait(ctx context.Context, line *commandLine) error {
	options := delivery.WaitOptions{Timeout: tools.DefaultTimeout}
	asJSON := jsonFlag(line)
	chats := channelsFlag(line, "wait only for these")
	line.Func("timeout", "`seconds` to wait, or a length such as 5m; 0 only looks (default 50)", func(s string) (err error) {
		if strings.Trim(s, "0123456789.") == "" {
			s += "s"
		}
		if options.Timeout, err = time.ParseDuration(s); err != nil || options.Timeout < 0 {
			return errors.New("expected seconds, or a length such as 5m")
		}
		return nil
	})
	line.BoolVar(&options.AddressedOnly, "addressed-only", false, "leave ambient messages queued")
	line.IntVar(&options.Budget.Total, "limit", 100, "print at most this many messages")
	if _, err := line.parse(0, 0); err != nil {
		return err
	}
	if options.Budget.Total < 1 {
		return usageError("--limit must be 1 or more")
	}
	options.Chats = *chats
	return withLog(func(a *app.App) error {
		agent, err := a.Core.Agent(core.AgentOptions{SessionOptions: delivery.SessionOptions{Consumer: a.Config.ConsumerFor(scriptClient)}})
		if err != nil {
			return err
		}
		defer agent.Close()
		return printNext(ctx, a, agent, options, *asJSON)
	})
}

// printNext settles messages only once they are printed.
func printNext(ctx context.Context, a *app.App, agent *core.Agent, options delivery.WaitOptions, asJSON bool) error {
	if !isReceiving(a) {
		fmt.Fprintln(os.Stderr, "signal-mcpl: no process is receiving from the daemon, so nothing new can arrive; run `signal-mcpl serve`")
	}
	stopBackground := async.Start(ctx, a.Core.RunBackground)
	lease, err := agent.Wait(ctx, options)
	stopBackground() // which leaves the read receipts to the bridge's Close: it stays for them
	switch {
	case err != nil:
		return err
	case lease.ID == "" && !isReceiving(a):
		return exitError{exitNoReceiver, errors.New("nothing arrived, and no process is receiving")}
	case lease.ID == "":
		return exitError{exitNothing, errors.New("nothing arrived")}
	}
	if err := printMessages(lease.Messages, asJSON); err != nil {
		return err
	}
	_, err = agent.Ack(lease.ID)
	return err
}

func isReceiving(a *app.App) bool {
	report, err := a.Core.Report()
	return err != nil || report.Receivers > 0 // the wait itself reports a log that can't be read
}
