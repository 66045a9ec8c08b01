package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"rsc.io/qr"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/operator/config"
)

// linkTime is for a daemon that hangs. One that works gives up well before.
const linkTime = 10 * time.Minute

func deviceNameFlag(line *commandLine) *string {
	return line.String("name", "signal-mcpl", "the `name` in the phone's list of linked devices")
}

func runLink(ctx context.Context, line *commandLine) error {
	name := deviceNameFlag(line)
	if _, err := line.parse(0, 0); err != nil {
		return err
	}
	return withSettings(func(settings config.Config) error {
		number, err := link(ctx, signalcli.New(settings.DaemonURL, ""), *name)
		if err != nil {
			return err
		}
		fmt.Println("Linked", channels.OneLine(number, 20))
		fmt.Fprintln(os.Stderr, "That number is your SIGNAL_ACCOUNT. Next, `signal-mcpl chats` lists whom you can allow.")
		return nil
	})
}

func link(ctx context.Context, daemon *signalcli.Client, deviceName string) (number string, err error) {
	ctx, cancel := context.WithTimeout(ctx, linkTime)
	defer cancel()
	uri, err := daemon.StartLink(ctx)
	if errors.Is(err, signalcli.ErrSingleAccount) {
		return "", fmt.Errorf("%w; to link, start it without -a: %s", err, signalcli.DaemonCommand)
	}
	if err != nil {
		return "", withDoctorHint(err)
	}
	code, err := qr.Encode(uri, qr.L)
	if err != nil {
		return "", err
	}
	fmt.Fprintln(os.Stderr, "In Signal on the phone, open Settings, Linked devices, and scan this. Waiting…")
	fmt.Print(drawCode(code))

	number, err = daemon.FinishLink(ctx, uri, deviceName)
	switch {
	case errors.Is(err, context.Canceled):
		return "", errors.New("stopped waiting; the code works until the daemon gives up on it")
	case err != nil:
		return "", fmt.Errorf("%w\nRun this command again for a new code", err)
	}
	return number, nil
}

// drawCode puts two rows of modules on each line.
func drawCode(code *qr.Code) string {
	const (
		quietZone = 4
		// Unlike the first sixteen, these colours don't change with the terminal's theme.
		blackOnWhite = "\x1b[38;5;16;48;5;231m"
		reset        = "\x1b[0m"
	)
	type pair struct{ upper, lower bool }
	blocks := map[pair]rune{{}: ' ', {upper: true}: '▀', {lower: true}: '▄', {upper: true, lower: true}: '█'}
	var out strings.Builder
	for y := -quietZone; y < code.Size+quietZone; y += 2 {
		out.WriteString(blackOnWhite)
		for x := -quietZone; x < code.Size+quietZone; x++ {
			out.WriteRune(blocks[pair{code.Black(x, y), code.Black(x, y+1)}])
		}
		out.WriteString(reset + "\n")
	}
	return out.String()
}
