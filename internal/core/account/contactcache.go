package account

import (
	"context"
	"slices"
	"sync"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/signalcli"
)

const (
	contactTTL        = 5 * time.Minute
	maxCachedContacts = 10_000
	// For more people than this, the daemon's whole list costs Signal less than their profiles.
	maxProfileFetches = 8
)

// A contactCache remembers what the daemon said of a number or a UUID, also
// that it said nothing, since each such question fetches a profile from Signal.
type contactCache struct {
	mu      sync.Mutex
	entries map[string]cachedContact
}

type cachedContact struct {
	signalcli.Contact
	at time.Time
}

func (c *contactCache) get(recipients []string) (found []signalcli.Contact, missing []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, recipient := range recipients {
		if entry := c.entries[recipient]; time.Since(entry.at) >= contactTTL {
			missing = append(missing, recipient)
		} else if entry.UUID != "" {
			found = append(found, entry.Contact)
		}
	}
	return found, missing
}

// put stores the answer to a question about recipients, and returns the contacts that are among them.
func (c *contactCache) put(recipients []string, answer []signalcli.Contact) (found []signalcli.Contact) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || len(c.entries) > maxCachedContacts {
		c.entries = map[string]cachedContact{}
	}
	now, asked := time.Now(), map[string]bool{}
	for _, recipient := range recipients {
		c.entries[recipient], asked[recipient] = cachedContact{at: now}, true
	}
	for _, contact := range answer {
		if asked[contact.Number] || asked[string(contact.UUID)] {
			c.entries[string(contact.UUID)] = cachedContact{contact, now}
			c.entries[contact.Number] = cachedContact{contact, now}
			found = append(found, contact)
		}
	}
	return found
}

// InvalidateCache drops from the cache what an envelope shows to be out of date. The timer is that of the direct chat, if known.
func (a *Account) InvalidateCache(person channels.Person, timer *int) {
	c := &a.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range []string{string(person.UUID), person.Number} {
		entry, cached := c.entries[key]
		if key != "" && cached && (entry.UUID != person.UUID || (timer != nil && *timer != entry.Timer) ||
			(person.Name != "" && person.Name != entry.Name)) {
			delete(c.entries, key)
			delete(c.entries, entry.Number)
		}
	}
}

// Contacts asks the daemon only about the numbers and UUIDs that it wasn't asked about lately.
// With an error, it still returns what was cached.
func (a *Account) Contacts(ctx context.Context, recipients ...string) ([]signalcli.Contact, error) {
	found, missing := a.cache.get(recipients)
	if len(missing) == 0 {
		return found, nil
	}
	ctx, cancel := context.WithTimeout(ctx, LookupTimeout)
	defer cancel()
	var answer []signalcli.Contact
	var err error
	if len(missing) > maxProfileFetches {
		answer, err = a.Daemon().AllContacts(ctx)
	} else {
		answer, err = a.Daemon().Contacts(ctx, missing...)
	}
	if err != nil {
		return found, err
	}
	return slices.Concat(found, a.cache.put(missing, answer)), nil
}
