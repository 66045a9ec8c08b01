package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/signalcli"
)

var usernamePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^u:[a-z_][a-z0-9_]{2,31}\.[0-9]{2,}$`)
})

// usernameLinkPattern is what a username's QR code holds: 48 bytes as base64.
var usernameLinkPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i:(?:u:)?(?:https://|sgnl://)?signal\.me/?#eu/)([A-Za-z0-9+/_-]{64})$`)
})

// A destination is where something is sent.
type destination struct {
	// address is the recipient in its normal spelling: a channel id, a number or "u:" and a username.
	address string
	// chat is empty while the owner of a number or a username is unknown.
	chat   channels.ID
	person channels.Person
}

// key tells destinations apart, however they were spelt.
func (d destination) key() channels.ID { return cmp.Or(d.chat, channels.ID(d.address)) }

// parseRecipient is strict, because the daemon turns nonsense into a phone number.
func parseRecipient(s string) (destination, error) {
	s = strings.TrimSpace(s)
	if lower := strings.ToLower(s); usernamePattern().MatchString(lower) {
		return destination{address: lower}, nil
	}
	if link := usernameLinkPattern().FindStringSubmatch(s); link != nil {
		return destination{address: "u:https://signal.me/#eu/" + link[1]}, nil
	}
	if group, err := channels.ParseGroup(s); err == nil {
		return destinationOf(group), nil
	}
	person, err := contacts.ParsePerson(s)
	switch {
	case err != nil:
		return destination{}, fmt.Errorf("%q is not a recipient: give a channel id (signal:dm:… or signal:group:…), a UUID, "+
			"a number with its country code (+12025550111) or a username (u:name.123, or its https://signal.me/#eu/… link)", channels.OneLine(s, 80))
	case person.UUID != "":
		return destinationOf(channels.Direct(person.UUID)), nil
	}
	return destination{address: person.Number, person: person}, nil
}

// IsRecipient reports whether a text is spelt as [Sender.Do] takes a recipient.
func IsRecipient(s string) bool {
	_, err := parseRecipient(s)
	return err == nil
}

func destinationOf(chat channels.ID) destination {
	return destination{address: string(chat), chat: chat, person: channels.Person{UUID: chat.Person()}}
}

// findOwner finds out whose number or username a destination is. It asks the
// daemon before the directory, since both change hands.
func findOwner(ctx context.Context, view access.View, d destination) (destination, error) {
	if d.chat != "" {
		return d, nil
	}
	var err error
	if d.person.Number == "" {
		ctx, cancel := context.WithTimeout(ctx, account.LookupTimeout)
		defer cancel()
		d.person.UUID, err = view.Daemon().UsernameOwner(ctx, strings.TrimPrefix(d.address, "u:"))
		if err == nil && d.person.UUID == "" {
			return d, errors.New("nobody on Signal has that username; check its spelling")
		}
	} else {
		var found []signalcli.Contact
		found, err = view.Contacts(ctx, d.person.Number)
		if i := slices.IndexFunc(found, func(c signalcli.Contact) bool { return c.Number == d.person.Number }); i >= 0 {
			d.person = found[i].Person
		}
	}
	if err != nil || d.person.UUID == "" {
		d.person = view.Dir.Complete(d.person)
	}
	if d.person.UUID != "" {
		d.chat = channels.Direct(d.person.UUID)
	}
	return d, nil
}

// recipient returns how a person is named to the daemon.
func (d destination) recipient() string {
	return cmp.Or(string(channels.ID(d.address).Person()), d.address)
}

func (d destination) isSelf(view access.View) bool {
	return view.Dir.Complete(d.person).Is(view.Dir.Self())
}

func (d destination) target(view access.View) signalcli.Target {
	if d.chat.IsGroup() {
		return signalcli.Target{Group: d.chat.Group()}
	}
	if d.address == NoteToSelf {
		return signalcli.Target{Self: true, NotifySelf: true}
	}
	return signalcli.Target{Recipient: [1]string{d.recipient()}, NotifySelf: d.isSelf(view)}
}

// A Recipient is somebody, or a group, under the one name that all its spellings share.
type Recipient struct {
	// Address is the channel id, or a number or username whose owner is unknown.
	Address channels.ID `json:"address"`
	// Label describes the recipient to an owner. Only [Labelled] sets it.
	Label string `json:"label,omitempty"`
}

// Locate finds out whom a recipient means, within the sender's scope. It fails
// if the recipient is malformed or the scope forbids acting there.
func (s *Sender) Locate(ctx context.Context, recipient string) (Recipient, error) {
	to, err := locate(ctx, s.currentView(), recipient)
	return Recipient{Address: to.key()}, err
}

func locate(ctx context.Context, view access.View, recipient string) (destination, error) {
	to, err := parseRecipient(recipient)
	if err != nil {
		return to, err
	}
	to, err = findOwner(ctx, view, to)
	// The scope's refusal comes first, or it would tell who is on Signal.
	return to, cmp.Or(view.CheckScope(to.chat), err)
}

// NoteToSelf is a recipient for the [System] role: the daemon's own account, whatever
// the settings say that is.
const NoteToSelf = "note-to-self"
