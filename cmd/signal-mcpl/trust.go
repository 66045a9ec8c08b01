package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/signalcli"
)

// trustTimeout bounds each step that waits for the daemon.
const trustTimeout = time.Minute

// runTrust shows a person's changed safety number, and trusts it if the operator confirms.
func runTrust(ctx context.Context, args []string) error {
	person, err := contacts.ParsePerson(args[0])
	if err != nil {
		return usageError("%v", err)
	}
	return withApp(func(a *app.App) error {
		daemon, identity, err := findIdentity(ctx, a, person)
		if err != nil {
			return err
		}
		who := channels.OneLine(cmp.Or(identity.Number, string(identity.UUID)), 40)
		if identity.Trusted {
			fmt.Printf("The safety number of %s is trusted already.\n", who)
			return nil
		}
		fmt.Printf("The safety number of %s has changed to:\n\n  %s\n\n", who, channels.OneLine(identity.SafetyNumber, 80))
		fmt.Print("Ask them, by another way than Signal, to read theirs from their chat with this account.\nIs it the same? Type yes to trust it: ")
		if !confirmed(ctx) {
			return errors.New("nothing was trusted")
		}
		ctx, cancel := context.WithTimeout(ctx, trustTimeout)
		defer cancel()
		if err := daemon.Trust(ctx, identity.UUID, identity.SafetyNumber); err != nil {
			return fmt.Errorf("%w\nIf the safety number has changed again, run this again to see it", err)
		}
		fmt.Println("Trusted. A running bridge gets the messages that were held back within about a minute.")
		return nil
	})
}

// findIdentity returns a client for the account, and the key that it holds for a person.
func findIdentity(ctx context.Context, a *app.App, person channels.Person) (*signalcli.Client, signalcli.Identity, error) {
	ctx, cancel := context.WithTimeout(ctx, trustTimeout)
	defer cancel()
	log, err := a.Core.Accounts.Log().Health([]string{person.Number})
	if err != nil {
		return nil, signalcli.Identity{}, err
	}
	number, err := signalcli.New(a.Config.DaemonURL, "").ChooseAccount(ctx, a.Config.Account, log.Account)
	if err != nil {
		return nil, signalcli.Identity{}, withDoctorHint(err)
	}
	if person.UUID == "" {
		person.UUID = log.UUIDs[person.Number]
	}
	daemon := signalcli.New(a.Config.DaemonURL, number)
	identities, err := daemon.Identities(ctx, person.UUID)
	if err != nil {
		return nil, signalcli.Identity{}, withDoctorHint(err)
	}
	i := slices.IndexFunc(identities, func(identity signalcli.Identity) bool { return identity.Is(person) })
	if i < 0 {
		return nil, signalcli.Identity{}, errors.New("the daemon has no safety number for that person; `signal-mcpl chats` lists the UUIDs")
	}
	return daemon, identities[i], nil
}

// confirmed reads one line. An interrupt or the end of the input is a no.
func confirmed(ctx context.Context) bool {
	answer := make(chan string, 1)
	go func() { // a read can't be cancelled, so this may last until the process ends
		line := bufio.NewScanner(os.Stdin)
		line.Scan()
		answer <- strings.ToLower(strings.TrimSpace(line.Text()))
	}()
	select {
	case word := <-answer:
		return word == "yes" || word == "y"
	case <-ctx.Done():
		return false
	}
}
