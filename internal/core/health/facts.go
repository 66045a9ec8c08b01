package health

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

// gatherTimeout bounds all the questions to the daemon together.
const gatherTimeout = 10 * time.Second

// Settings say which bridge to examine.
type Settings struct {
	DaemonURL string
	// Dial connects to the daemon. Nil uses the system's network.
	Dial signalcli.DialFunc
	// Account is the number in the settings, if any.
	Account string
	Policy  contacts.Policy
}

// Numbers returns the listed numbers, which [Local.Log] must have looked up.
func (s Settings) Numbers() (numbers []string) {
	for _, person := range s.Policy.People() {
		if person.Number != "" {
			numbers = append(numbers, person.Number)
		}
	}
	return numbers
}

// Local is what is known without asking the daemon.
type Local struct {
	Log store.Health
	// Stream is this process's own. It is nil in one that doesn't receive.
	Stream *signalcli.StreamState
	// DiskErr is why the log can't be read or written.
	DiskErr error
}

// ReadLocal is for a process that hasn't opened the state folder. It changes no
// file. A log that can't be read counts as empty, and [store.Inspect] says why.
func ReadLocal(settings Settings, stateDir string) Local {
	log, _ := store.ReadHealth(stateDir, settings.DaemonURL, settings.Account, settings.Numbers())
	return Local{Log: log, DiskErr: CheckSpace(stateDir)}
}

// Facts are all that problems are derived from. What depends on a question that failed is left zero.
type Facts struct {
	Settings
	Local
	Now time.Time

	Version   string
	DaemonErr error
	// RESTContainer is set if signal-cli-rest-api answers in the daemon's place.
	RESTContainer bool
	// Number is the account that calls name. It is empty on a single-account daemon.
	Number     string
	AccountErr error
	// LinkErr is the result of [signalcli.Client.CheckLink].
	LinkErr error

	// People are the listed people, once each, with their UUIDs as far as those are known.
	People []channels.Person
	// Untrusted are the people whose safety number has changed.
	Untrusted     []channels.Person
	IdentitiesErr error
	// Blocked are the people whom the account has blocked.
	Blocked []channels.Person
}

// Gather asks the daemon, within ten seconds. One of the calls goes on to Signal's
// server, and none is a rate-limited lookup. A failure is a fact like any other.
func Gather(ctx context.Context, settings Settings, local Local) Facts {
	return gather(ctx, settings, local, (*signalcli.Client).CheckLink)
}

func gather(ctx context.Context, settings Settings, local Local, checkLink func(*signalcli.Client, context.Context) error) Facts {
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	f := Facts{Settings: settings, Local: local, Now: time.Now()}
	daemon := signalcli.NewWithDial(f.DaemonURL, "", f.Dial)

	// A call, since /api/v1/check is exempt from the daemon's host check.
	version, err := daemon.Version(ctx)
	if f.DaemonErr = err; err != nil {
		f.RESTContainer = errors.Is(err, signalcli.StatusError(http.StatusNotFound)) && daemon.IsRESTContainer(ctx)
		return f
	}
	f.Version = cmp.Or(channels.OneLine(version, 40), "unknown")
	if f.Number, f.AccountErr = daemon.ChooseAccount(ctx, f.Account, f.Log.Account); f.AccountErr != nil {
		return f
	}
	daemon = signalcli.NewWithDial(f.DaemonURL, f.Number, f.Dial)
	f.People = f.findPeople(ctx, daemon)
	f.Untrusted, f.IdentitiesErr = f.findUntrusted(ctx, daemon)
	if len(f.People) > 0 {
		f.Blocked, _ = daemon.Blocked(ctx) // a daemon that fails this fails the checks around it too
	}
	f.LinkErr = checkLink(daemon, ctx)
	return f
}

// findPeople takes the UUIDs that the log lacks from the daemon's own records.
func (f Facts) findPeople(ctx context.Context, daemon *signalcli.Client) (people []channels.Person) {
	var known []signalcli.Contact
	if slices.ContainsFunc(f.Numbers(), func(number string) bool { return f.Log.UUIDs[number] == "" }) {
		known, _ = daemon.AllContacts(ctx) // the log's answer stands without it
	}
	for _, person := range f.Policy.People() {
		person.UUID = cmp.Or(person.UUID, f.Log.UUIDs[person.Number])
		if i := slices.IndexFunc(known, func(c signalcli.Contact) bool { return c.Is(person) }); i >= 0 {
			person.UUID = known[i].UUID
		}
		if !slices.ContainsFunc(people, person.Is) {
			people = append(people, person)
		}
	}
	return people
}

// findUntrusted asks about everybody only after a message was held back, since
// the daemon computes a safety number for each person whom it lists.
func (f Facts) findUntrusted(ctx context.Context, daemon *signalcli.Client) (untrusted []channels.Person, err error) {
	var asked []channels.UUID
	for _, person := range f.People {
		if person.UUID != "" {
			asked = append(asked, person.UUID)
		}
	}
	heldBack := slices.ContainsFunc(f.recent(store.Exception), func(c store.Count) bool { return c.Reason == untrustedException })
	if heldBack && access.HearsUnlisted(f.Policy) {
		asked = []channels.UUID{""} // everybody
	}
	for _, person := range asked {
		identities, err := daemon.Identities(ctx, person)
		if err != nil {
			return untrusted, err
		}
		for _, identity := range identities {
			if !identity.Trusted {
				untrusted = append(untrusted, identity.Person)
			}
		}
	}
	return untrusted, nil
}
