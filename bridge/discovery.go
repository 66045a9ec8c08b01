package bridge

import (
	"context"
	"slices"
	"sync"
	"time"

	"signal-mcpl/channels"
)

// Signal limits lookups of numbers, and any stranger can cause one. So the first
// few are immediate, and each further one waits three times as long.
const (
	immediateLookups = 3
	firstLookupDelay = 2 * time.Second
	maxLookupDelay   = 10 * time.Minute
	// lookupRest without a lookup makes the next ones immediate again.
	lookupRest = 30 * time.Minute
)

// A discovery rations the lookups that tie numbers to UUIDs. Requests that come
// while one is waiting share it.
type discovery struct {
	mu sync.Mutex
	// next is closed when the lookup that has been requested ends. It is nil if there is none.
	next      chan struct{}
	recent    int
	last      time.Time
	requested broadcast
}

// request returns a channel that is closed once a lookup that starts after now
// has ended, and whether that lookup may start at once.
func (d *discovery) request() (done <-chan struct{}, immediate bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.next == nil {
		d.next = make(chan struct{})
		d.requested.notify()
	}
	return d.next, d.delay() <= 0
}

// delay returns the time until the next lookup may start. The caller holds the lock.
func (d *discovery) delay() time.Duration {
	if time.Since(d.last) >= lookupRest {
		d.recent = 0
	}
	if d.recent < immediateLookups {
		return 0
	}
	delay := firstLookupDelay
	for range min(d.recent-immediateLookups, 6) {
		delay *= 3
	}
	return min(delay, maxLookupDelay) - time.Since(d.last)
}

// run makes the requested lookups until ctx ends. One that fails is made again in its turn.
func (d *discovery) run(ctx context.Context, lookUp func(context.Context) bool) {
	for ctx.Err() == nil {
		requested := d.requested.next()
		d.mu.Lock()
		done, delay := d.next, d.delay()
		d.mu.Unlock()
		if done == nil {
			select {
			case <-requested:
			case <-ctx.Done():
			}
			continue
		}
		if !pause(ctx, delay) {
			return
		}
		d.mu.Lock()
		d.next, d.recent, d.last = nil, d.recent+1, time.Now()
		d.mu.Unlock()
		if !lookUp(ctx) {
			d.request()
		}
		close(done)
	}
}

// withoutUUID returns the numbers among people whose owner is not known.
func (a *account) withoutUUID(people []channels.Person) (numbers []string) {
	for _, person := range people {
		if person.Number != "" && a.dir.Complete(person).UUID == "" && person.Number != a.dir.Self().Number {
			numbers = append(numbers, person.Number)
		}
	}
	return numbers
}

// discoverNumbers looks up the numbers without a UUID that are listed or were
// written to, and reports whether the daemon answered.
func (b *Bridge) discoverNumbers(ctx context.Context) bool {
	a := b.account()
	numbers, _, err := a.log.NumbersWrittenTo()
	b.check("reading the sent log", err)
	numbers = append(numbers, a.withoutUUID(slices.Concat(b.options.Policy.Users, b.options.Policy.Owners))...)
	slices.Sort(numbers)
	if numbers = slices.Compact(numbers); len(numbers) == 0 {
		return true
	}
	call, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	// Even if this fails, the daemon may have tied a number by itself.
	discovered := b.check("looking up numbers on Signal", b.daemon.Load().Discover(call, numbers))
	found, err := b.askContacts(ctx, numbers...)
	if !b.check("looking up numbers", err) {
		return false
	}
	b.meet(a, a.contacts.put(numbers, found))
	return discovered
}
