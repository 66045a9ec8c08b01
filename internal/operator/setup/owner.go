package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"

	"signal-mcpl/channels"
	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/signalcli"
)

// hasText reports whether a message is a text, in any letter case, spacing and punctuation.
func hasText(e signalcli.Event, text string) bool {
	return channels.NameKey(e.Message.Body.Plain) == channels.NameKey(text)
}

func newCode() string {
	n, _ := rand.Int(rand.Reader, big.NewInt(1e9)) // that reader never fails
	digits := fmt.Sprintf("%09d", n)
	return digits[:3] + " " + digits[3:6] + " " + digits[6:]
}

// pair makes whoever sends a code the owner, and writes the file. On a shared
// account that can only be the account itself, and otherwise only somebody else.
func (w *wizard) pair(ctx context.Context, in *messageWaiter, shared bool) error {
	code := newCode()
	where := "from your own phone to " + channels.OneLine(cmp.Or(in.accounts.Current().Dir.Self().Number, "the account"), 20)
	if shared {
		where = "in Note to Self"
	}
	ctx, cancel := context.WithTimeoutCause(ctx, w.Wait, errors.New("the code has expired; run setup again for a new one"))
	defer cancel()
	e, err := in.await(ctx,
		func(e signalcli.Event) bool {
			return hasText(e, code) && (e.Message.Origin == channels.FromPhone) == shared
		},
		func() error {
			w.say("\nIn Signal, send this code %s. It works once, within %s.\n\n    %s\n", where, w.Wait, code)
			return nil
		})
	if err != nil {
		return err
	}
	owner := string(e.Sender.UUID)
	w.say("The owner is %s.", channels.OneLine(e.Sender.Name+" "+e.Sender.Number+" "+owner, 200))
	return w.writeFile(map[string]string{
		accountSetting: in.accounts.Current().Dir.Self().Number,
		ownerSetting:   owner, usersSetting: owner, sharedSetting: strconv.FormatBool(shared),
	})
}

// exchangeMessages writes to the owner under the settings of environ, and waits for their reply.
func (w *wizard) exchangeMessages(ctx context.Context, in *messageWaiter, environ []string) (err error) {
	a, err := app.Open(app.Options{Environ: environ, Log: io.Discard, OneShot: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	sender := a.Core.Outbound.Sender(outbound.SenderOptions{Name: "setup"})
	if len(a.Config.Owners) == 0 {
		return fmt.Errorf("%s has no SIGNAL_OWNER; run setup with --overwrite yes", w.file.path)
	}
	owner := a.Config.Owners[0]
	recipient := cmp.Or(string(owner.UUID), owner.Number)
	ctx, cancel := context.WithTimeoutCause(ctx, w.Wait, errors.New("no reply came; the settings are saved, and setup can be run again"))
	defer cancel()
	_, err = in.await(ctx,
		func(e signalcli.Event) bool {
			return hasText(e, "ok") && in.accounts.Current().Dir.Complete(e.Sender).Is(owner)
		},
		func() error {
			outcome := sender.Do(ctx, recipient, outbound.Action{Verb: outbound.Send, Text: "This is signal-mcpl. Reply ok to finish the setup."})
			if outcome.Status != outbound.Sent {
				return fmt.Errorf("the message to the owner failed: %s", outcome.Reason)
			}
			w.say("\nA message is on its way to your phone. Reply ok to it.")
			return nil
		})
	return err
}
