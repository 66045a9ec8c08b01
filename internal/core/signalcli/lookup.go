package signalcli

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"signal-mcpl/channels"
)

// Version returns the daemon's version, such as "0.14.6".
func (c *Client) Version(ctx context.Context) (string, error) {
	result, err := call[struct{ Version string }](ctx, c, "version", struct{}{})
	return result.Version, err
}

// IsRESTContainer reports whether signal-cli-rest-api answers in the daemon's place.
func (c *Client) IsRESTContainer(ctx context.Context) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url+"/v1/about", nil)
	if err != nil {
		return false
	}
	answer, err := do(c.http, req)
	if err == nil {
		_ = answer.Close() // the status says enough
	}
	return err == nil
}

// Accounts lists the numbers of a multi-account daemon. A single-account daemon
// won't tell its number, and gives multi == false.
func (c *Client) Accounts(ctx context.Context) (numbers []string, multi bool, err error) {
	accounts, err := call[[]address](ctx, c, "listAccounts", struct{}{})
	if hasCode(err, codeNoMethod) {
		return nil, false, nil
	}
	for _, account := range accounts {
		numbers = append(numbers, account.Number)
	}
	return numbers, err == nil, err
}

// A Contact is a person whom the daemon knows.
type Contact struct {
	channels.Person
	Username string
	// Timer is the direct chat's disappearing-message time in seconds.
	Timer int
	// Saved is set if Name is from the account's address book, and not from the person's profile.
	Saved bool
}

// Contacts looks up numbers and UUIDs, or lists the address book if none is given.
// The daemon fetches the profile of each one that is named from Signal's servers.
func (c *Client) Contacts(ctx context.Context, recipients ...string) ([]Contact, error) {
	return c.contacts(ctx, recipients, len(recipients) > 0)
}

// AllContacts lists all whom the daemon has come across, in its address book or not.
func (c *Client) AllContacts(ctx context.Context) ([]Contact, error) {
	return c.contacts(ctx, nil, true)
}

func (c *Client) contacts(ctx context.Context, recipients []string, strangersToo bool) ([]Contact, error) {
	found, err := call[[]struct {
		address
		Username string `json:"username"`
		Name     string `json:"name"`
		Timer    int    `json:"messageExpirationTime"`
		Profile  struct {
			GivenName  string `json:"givenName"`
			FamilyName string `json:"familyName"`
		} `json:"profile"`
	}](ctx, c, "listContacts", struct {
		onAccount
		Recipients []string `json:"recipient,omitempty"`
		All        bool     `json:"allRecipients"`
	}{c.on(), recipients, strangersToo})
	var contacts []Contact
	for _, entry := range found {
		contact := Contact{Person: entry.person(), Username: entry.Username, Timer: entry.Timer, Saved: entry.Name != ""}
		contact.Name = cmp.Or(entry.Name, strings.TrimSpace(entry.Profile.GivenName+" "+entry.Profile.FamilyName))
		if contact.UUID != "" {
			contacts = append(contacts, contact)
		}
	}
	return contacts, err
}

// UsernameOwner asks Signal who has a username. The UUID is empty if nobody does.
func (c *Client) UsernameOwner(ctx context.Context, username string) (channels.UUID, error) {
	found, err := call[[]address](ctx, c, "getUserStatus", struct {
		onAccount
		Usernames []string `json:"username"`
	}{c.on(), []string{username}})
	if len(found) == 0 {
		return "", err
	}
	return found[0].person().UUID, nil
}

// Discover makes the daemon look numbers up on Signal's servers again, which ties
// them to their UUIDs if it has met their owners since. Signal limits how often
// that may be done. [Client.Contacts] has the result: this call's may be a PNI.
func (c *Client) Discover(ctx context.Context, numbers []string) error {
	_, err := call[[]address](ctx, c, "getUserStatus", struct {
		onAccount
		Recipients []string `json:"recipient"`
	}{c.on(), numbers})
	return err
}

// A Group is a group that the account is in, is invited to, or has left.
type Group struct {
	ID       channels.ID
	Name     string
	IsMember bool
	// Timer is the disappearing-message time in seconds.
	Timer   int
	Members []channels.Person
	Invited []channels.Person
}

// Groups lists the account's groups from the daemon's own records.
func (c *Client) Groups(ctx context.Context) ([]Group, error) {
	found, err := call[[]struct {
		ID       string    `json:"id"`
		Name     string    `json:"name"`
		IsMember bool      `json:"isMember"`
		Timer    int       `json:"messageExpirationTime"`
		Members  []address `json:"members"`
		Pending  []address `json:"pendingMembers"`
	}](ctx, c, "listGroups", c.on())
	var groups []Group
	for _, entry := range found {
		if id, err := channels.ParseGroup(entry.ID); err == nil {
			groups = append(groups, Group{id, entry.Name, entry.IsMember, entry.Timer, people(entry.Members), people(entry.Pending)})
		}
	}
	return groups, err
}

func people(addresses []address) []channels.Person {
	var all []channels.Person
	for _, a := range addresses {
		if p := a.person(); p.UUID != "" || p.Number != "" {
			all = append(all, p)
		}
	}
	return all
}

// CanFetch reports whether [Client.OpenFile] can find a file. The daemon stores it
// with the sender's extension, but replaces all other characters than these in a request.
func CanFetch(id string) bool {
	return strings.Trim(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-") == ""
}
