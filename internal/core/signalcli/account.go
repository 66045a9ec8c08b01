package signalcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"signal-mcpl/channels"
)

// codeIO is the daemon's code for a request to Signal's server that failed.
const codeIO = -3

// An AccountError means that a multi-account daemon has no account to use.
type AccountError struct {
	// Missing is the account that the daemon could not load. It is empty if none was named.
	Missing string
	// Has lists the daemon's accounts.
	Has []string
}

func (e *AccountError) Error() string {
	switch {
	case e.Missing != "":
		return fmt.Sprintf("the daemon does not have the account %s; `signal-mcpl doctor` says why", e.Missing)
	case len(e.Has) == 0:
		return "the daemon has no account: link one with `signal-mcpl link` or, if it has one but started offline, set SIGNAL_ACCOUNT"
	}
	return fmt.Sprintf("the daemon has %d accounts: choose one with SIGNAL_ACCOUNT", len(e.Has))
}

// ChooseAccount returns the number to use on a multi-account daemon, and "" on a
// single-account one. That is wanted, if given; else that of previous; else the new
// number of previous; else, with none wanted, the only account. If there is none to use, the error is an [*AccountError].
func (c *Client) ChooseAccount(ctx context.Context, wanted string, previous channels.Person) (string, error) {
	numbers, multi, err := c.Accounts(ctx)
	if err != nil || !multi {
		return "", err
	}
	named := cmp.Or(wanted, previous.Number)
	if named != "" {
		if slices.Contains(numbers, named) {
			return named, nil
		}
		// A daemon that started offline loads an account only when a call names it.
		_, err := c.forAccount(named).Groups(ctx)
		if err == nil {
			return named, nil
		}
		if !hasCode(err, codeInvalidParams) {
			return "", err
		}
	}
	for _, number := range numbers {
		if previous.UUID == "" {
			break
		}
		if own, _ := c.forAccount(number).Contacts(ctx, number); len(own) == 1 && own[0].UUID == previous.UUID {
			return number, nil
		}
	}
	if wanted == "" && len(numbers) == 1 {
		return numbers[0], nil
	}
	return "", &AccountError{Missing: named, Has: numbers}
}

func (c *Client) forAccount(number string) *Client {
	other := *c
	other.account = number
	return &other
}

// Blocked lists the people whom the account has blocked. The daemon drops their messages without a word.
func (c *Client) Blocked(ctx context.Context) ([]channels.Person, error) {
	found, err := call[[]struct {
		address
		Blocked bool `json:"isBlocked"`
	}](ctx, c, "listContacts", struct {
		onAccount
		Blocked bool `json:"blocked"`
		All     bool `json:"allRecipients"`
	}{c.on(), true, true})
	var blocked []channels.Person
	for _, entry := range found {
		if entry.Blocked {
			blocked = append(blocked, entry.person())
		}
	}
	return blocked, err
}

var (
	// ErrUnlinked means that Signal's server no longer accepts the daemon as a device of the account.
	ErrUnlinked = errors.New("the server refuses the daemon's login")
	// ErrOffline means that the daemon got no answer from Signal's server.
	ErrOffline = errors.New("the daemon can't reach Signal's server")

	// httpStatus finds the server's answer in the daemon's message.
	httpStatus = regexp.MustCompile(`\[\d{3}\]`)
)

// CheckLink makes a request to Signal's server. The error is [ErrUnlinked] if the
// server refuses the login, and [ErrOffline] if it doesn't answer. Any other error says neither.
func (c *Client) CheckLink(ctx context.Context) error {
	_, err := call[[]struct{}](ctx, c, "listDevices", c.on())
	rpc, ok := errors.AsType[*RPCError](err)
	switch {
	case !ok:
		return err
	case strings.Contains(rpc.Message, "[401]") || strings.Contains(rpc.Message, "[403]"):
		return ErrUnlinked
	case rpc.Code == codeIO && !httpStatus.MatchString(rpc.Message):
		return fmt.Errorf("%w (%w)", ErrOffline, err)
	}
	return err
}
