package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/health"
	"signal-mcpl/internal/core/store"
)

func runStatus(ctx context.Context, _ []string, asJSON bool) error {
	err := withLog(func(a *app.App) error {
		report, err := a.Core.Report()
		if err != nil {
			return err
		}
		status := statusReport{report, a.Monitor.Fresh(ctx).Problems(health.Operator())}
		if asJSON {
			return printJSON(status)
		}
		printReport(status)
		return nil
	})
	if store.IsDiskFault(err) {
		return errors.Join(err, printProblemsAlone(ctx, err, asJSON))
	}
	return err
}

// printProblemsAlone is for a log that can't be opened for writing.
func printProblemsAlone(ctx context.Context, diskErr error, asJSON bool) error {
	c, err := app.LoadSettings(os.Environ())
	if err != nil {
		return err
	}
	settings := health.Settings{DaemonURL: c.DaemonURL, Account: c.Account, Policy: c.Policy()}
	local := health.ReadLocal(settings, c.StateDir)
	local.DiskErr = diskErr
	problems := health.Gather(ctx, settings, local).Problems(health.Operator())
	if asJSON {
		return printJSON(map[string][]health.Problem{"problems": problems})
	}
	printProblems(problems)
	return nil
}

type statusReport struct {
	core.Report
	Problems []health.Problem `json:"problems"`
}

func printProblems(problems []health.Problem) {
	if len(problems) == 0 {
		fmt.Print("\nProblems: none\n")
		return
	}
	fmt.Print("\nProblems:\n")
	for _, p := range problems {
		fmt.Printf("%s (%s): %s\n  Fix: %s\n", p.Code, effect(p), channels.Indent(p.Cause), channels.Indent(p.Fix))
	}
}

func effect(p health.Problem) string {
	extent := ""
	if p.Partial {
		extent = "partly "
	}
	switch {
	case p.Warning():
		return "warning"
	case !p.BlocksSending:
		return extent + "deaf"
	case !p.BlocksReceiving:
		return extent + "mute"
	}
	return extent + "deaf and mute"
}

func printReport(r statusReport) {
	fmt.Printf("Account:    %s\nStored:     %d entries\nReceiving:  %d process(es)\n",
		cmp.Or(r.Account.Number, "not known yet"), r.Entries, r.Receivers)
	printProblems(r.Problems)
	printSection("Queue", r.Consumers, "CONSUMER\tWAITING\tSET ASIDE\tSTATE", func(c store.ConsumerStatus) []string {
		state := "last seen " + c.LastSeen.Format(time.RFC3339)
		if c.Listeners > 0 {
			state = "connected"
		}
		return []string{c.Name, strconv.Itoa(c.Waiting), strconv.Itoa(c.SetAside), state}
	})
	const setAside = "Set aside (`signal-mcpl retry` queues them again)"
	printSection(setAside, r.SetAside, "CONSUMER\tCHANNEL\tMESSAGE\tATTEMPTS\tREASON", func(s store.SetAside) []string {
		return []string{s.Consumer, string(s.Channel), s.Message.String(), strconv.Itoa(s.Attempts), s.Reason}
	})
	printSection("Not stored", r.Counts, "KIND\tREASON\tCOUNT\tLAST", func(c store.Count) []string {
		return []string{string(c.Kind), c.Reason, strconv.Itoa(c.Count), c.Last.Format(time.RFC3339)}
	})
}
