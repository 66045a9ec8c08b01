// Package setup does the whole first run in one terminal, from starting signal-cli to a message each way.
package setup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/health"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/operator/config"
	"signal-mcpl/internal/operator/doctor"
	"signal-mcpl/internal/operator/launch"
)

var errCheckFailed = errors.New("one of the checks above failed, and has its fix beneath it")

// Options are what [Run] takes from its command.
type Options struct {
	// Environ has the form of [os.Environ].
	Environ           []string
	In                io.Reader
	Out, DaemonOutput io.Writer

	// File is where the settings go. Empty means SIGNAL_ENV_FILE, or else the service's file.
	File string
	// Wait is how long the code, and then the request for a reply, hold.
	Wait time.Duration
	// Each of these answers the question of the flag with its name. Empty means ask.
	Overwrite, Account, Whose, Use string

	// Link links a phone, and returns its number.
	Link func(context.Context, *signalcli.Client) (string, error)
	// ShowFindings prints what doctor found.
	ShowFindings func([]doctor.Finding)
}

// A wizard is one run of setup.
type wizard struct {
	Options
	answers *bufio.Scanner
	file    settingsFile
	// environ and settings are those of the shell and the file, with what has been chosen so far.
	environ  []string
	settings config.Config
	daemon   *launch.Daemon
}

// Run sets the bridge up, given options that pass [Options.Check]. It can be run again after any
// error, and ends a daemon that it started.
func Run(ctx context.Context, options Options) (err error) {
	w := &wizard{Options: options, answers: bufio.NewScanner(options.In)}
	if err := w.loadSettings(); err != nil {
		return err
	}
	keep, err := w.keepsFile(ctx)
	if err == nil && !keep {
		err = w.file.checkReplaceable()
	}
	if err != nil {
		return err
	}
	if w.daemon, err = launch.Ensure(ctx, w.settings, slog.New(slog.DiscardHandler), w.DaemonOutput); err != nil {
		return err
	}
	defer w.daemon.Stop()
	if err := w.awaitDaemon(ctx); err != nil {
		return err
	}
	if err := w.chooseAccount(ctx, keep); err != nil {
		return err
	}
	var whose, next string
	if !keep {
		if whose, err = w.ask(ctx, w.whoseQuestion()); err != nil {
			return err
		}
	}
	err = w.withMessageWaiter(ctx, func(in *messageWaiter) (err error) {
		if !keep {
			if err := w.pair(ctx, in, whose == "mine"); err != nil {
				return err
			}
		}
		if next, err = w.chooseAgent(ctx); err != nil {
			return err
		}
		return w.try(ctx, in)
	})
	if err == nil || errors.Is(err, errCheckFailed) {
		w.say("\nMessages pass both ways. %s", next)
	}
	return err
}

func (w *wizard) loadSettings() (err error) {
	if w.file, err = findFile(w.File, w.Environ); err != nil {
		return err
	}
	w.environ = without(w.Environ, envFileSetting)
	if w.file.exists {
		w.environ = append(w.environ, envFileSetting+"="+w.file.path)
	}
	if w.settings, err = app.LoadSettings(w.environ); err != nil {
		return err
	}
	if !w.settings.Persist {
		return errors.New("SIGNAL_PERSIST is false, so the messages that arrive during setup would be lost")
	}
	return nil
}

func (w *wizard) keepsFile(ctx context.Context) (bool, error) {
	if !w.file.exists {
		return false, nil
	}
	answer, err := w.ask(ctx, w.overwriteQuestion(w.file.path))
	if answer == "no" && len(w.settings.Owners) == 0 {
		return false, fmt.Errorf("%s has no SIGNAL_OWNER; add one, or run setup with --overwrite yes or another --file", w.file.path)
	}
	return answer == "no", err
}

func (w *wizard) awaitDaemon(ctx context.Context) error {
	if w.daemon.Command != nil {
		w.say("Starting %s…", w.daemon.Command[0])
	}
	if err := w.daemon.AwaitReady(ctx); err != nil {
		return err
	}
	version, err := w.client().Version(ctx)
	if err != nil {
		return fmt.Errorf("what answers at SIGNAL_DAEMON_URL can't be used: %w", err)
	}
	// Doctor would say so only after the code, which such a daemon may never read.
	if old, _ := health.TooOld(version); old {
		w.say("Warning: signal-cli %s may not read incoming messages; install %s or later.", channels.OneLine(version, 20), health.MinVersion)
	}
	return nil
}

func (w *wizard) client() *signalcli.Client { return signalcli.New(w.settings.DaemonURL, "") }

// chooseAccount links one if the daemon has none. A file that is kept has the say.
func (w *wizard) chooseAccount(ctx context.Context, keep bool) error {
	numbers, multi, err := w.client().Accounts(ctx)
	if err != nil || !multi {
		return err
	}
	number := w.settings.Account
	switch {
	case len(numbers) == 0:
		number, err = w.Link(ctx, w.client())
	case !keep || w.Account != "" || !slices.Contains(numbers, number):
		number, err = w.ask(ctx, question{text: "Which of signal-cli's accounts?", flag: "account", given: w.Account, choices: numbers})
	}
	if err != nil {
		return err
	}
	w.say("The account is %s.", channels.OneLine(number, 20))
	if keep && w.settings.Account != "" && number != w.settings.Account {
		return fmt.Errorf("%s is for %s; run setup with --overwrite yes or another --file", w.file.path, w.settings.Account)
	}
	w.environ = append(without(w.environ, accountSetting), accountSetting+"="+number)
	return nil
}

// try tests the file as it now stands. Messages are tried even after a check has failed, since they show what it costs.
func (w *wizard) try(ctx context.Context, in *messageWaiter) error {
	environ := append(without(w.Environ, append(chosenSettings(), envFileSetting)...), envFileSetting+"="+w.file.path)
	report := doctor.Run(ctx, environ, false)
	w.say("")
	w.ShowFindings(report.Findings)
	if err := w.exchangeMessages(ctx, in, environ); err != nil {
		return err
	}
	if !report.OK {
		return errCheckFailed
	}
	return nil
}

func (w *wizard) say(format string, args ...any) { fmt.Fprintf(w.Out, format+"\n", args...) }
