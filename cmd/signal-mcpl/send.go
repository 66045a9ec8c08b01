package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/signalcli"
)

// maxStdinBytes is past outbound's own limit, which then names the cause.
const maxStdinBytes = 1 << 20

func runSend(ctx context.Context, line *commandLine) error {
	action := outbound.Action{Verb: outbound.Send}
	var paths []string
	asJSON := jsonFlag(line)
	line.StringVar(&action.Key, "key", "", "an idempotency `key`: a repeat with it sends nothing twice")
	line.Func("reply-to", "quote the message with this `id`", func(s string) (err error) {
		action.Target, err = channels.ParseTimestamp(s)
		return err
	})
	line.Func("attach", "send a `file` from SIGNAL_SEND_DIRS; may be repeated", func(s string) error {
		path, err := filepath.Abs(s)
		paths = append(paths, path)
		return err
	})
	args, err := line.parse(1, 2)
	if err != nil {
		return err
	}
	action.Text = strings.Join(args[1:], "")
	if action.Text == "-" || len(args)+len(paths) == 1 {
		if action.Text, err = readStdin(ctx); err != nil {
			return err
		}
	}
	return withApp(func(a *app.App) error {
		for _, path := range paths {
			file, err := attachments.OpenWithin(a.Config.SendDirs, path, signalcli.MaxFileBytes)
			if err != nil {
				return fmt.Errorf("--attach takes files from SIGNAL_SEND_DIRS: %w", err)
			}
			defer file.Close()
			action.Files = append(action.Files, file)
		}
		sender := a.Core.Outbound.Sender(outbound.SenderOptions{Name: a.Config.ConsumerFor(scriptClient)})
		return printOutcome(sender.Do(ctx, args[0], action), *asJSON)
	})
}

func readStdin(ctx context.Context) (string, error) {
	// Nothing interrupts a read from a terminal, and nothing needs tidying yet.
	defer context.AfterFunc(ctx, func() { os.Exit(exitFailure) })()
	text, err := io.ReadAll(io.LimitReader(os.Stdin, maxStdinBytes))
	return string(text), err
}

func printOutcome(outcome outbound.Outcome, asJSON bool) error {
	if asJSON {
		if err := printJSON(outcome); err != nil {
			return err
		}
	} else if outcome.MessageID != "" {
		fmt.Println(outcome.MessageID)
	}
	why := errors.New(strings.Join(append([]string{outcome.Reason}, outcome.Missed...), "\n"))
	switch outcome.Status {
	case outbound.Sent:
		return nil
	case outbound.Unknown:
		return exitError{exitMaybeSent, why}
	case outbound.Pending:
		return exitError{exitPending, errors.New("the owner has been asked; a receiving process sends it if they approve")}
	case outbound.Partial:
		return exitError{exitPartlySent, why}
	}
	return why
}
