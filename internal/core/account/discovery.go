package account

import (
	"context"
	"slices"
	"sync"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/signalcli"
)

// Signal limits lookups of numbers, and any stranger can cause one. So the first
// few are immediate, and each further one waits three times as long.
const (
	immediateLookups = 3
	firstLookupDelay = 2 * time.Second
	maxLookupDelay   = 10 * time.Minute
	// After this long without a lookup, the next ones are immediate again.
	lookupResetAfter = 30 * time.Minute
)

// A discovery rate-limits the lookups that tie numbers to UUIDs. Requests that come
// while one is waiting share it.
type discovery struct {
	mu sync.Mutex
	// next is closed when the lookup that has been requested ends. It is nil if there is none.
	next      chan struct{}
	recent    int
	last      time.Time
	requested async.Signal
	ended     async.Signal
}

// request asks for a lookup that starts after now.
func (d *discovery) request() Lookup {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.next == nil {
		d.next = make(chan struct{})
		d.requested.Notify()
	}
	return Lookup{d.next, d.delay() <= 0}
}

// delay returns the time until the next lookup may start. The caller holds the lock.
func (d *discovery) delay() time.Duration {
	if time.Since(d.last) >= lookupResetAfter {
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
		requested := d.requested.Next()
		d.mu.Lock()
		done, delay := d.next, d.delay()
		d.mu.Unlock()
		if done == nil {
			async.Wait(ctx, requested)
			continue
		}
		if !async.Sleep(ctx, delay) {
			return
		}
		d.mu.Lock()
		d.next, d.recent, d.last = nil, d.recent+1, time.Now()
		d.mu.Unlock()
		if !lookUp(ctx) {
			d.request()
		}
		close(done)
		d.ended.Notify()
	}
}

// A Lookup is one that was requested.
type Lookup struct {
	// Done is closed once a lookup that started after the request has ended.
	Done <-chan struct{}
	// Immediate is set unless it has to wait for its turn.
	Immediate bool
}

// RequestDiscovery asks for the [Account.WantedNumbers] to be looked up on Signal. It never blocks.
func (m *Manager) RequestDiscovery() Lookup { return m.discovery.request() }

// LookupEnded returns a channel that is closed after the next [Lookup] is done.
func (m *Manager) LookupEnded() <-chan struct{} { return m.discovery.ended.Next() }

// RunDiscovery makes the requested lookups until ctx ends.
func (m *Manager) RunDiscovery(ctx context.Context) {
	m.discovery.run(ctx, func(ctx context.Context) bool { return m.Current().discover(ctx) })
}

// WithoutUUID returns the numbers among people whose owner is not known.
func (a *Account) WithoutUUID(people []channels.Person) (numbers []string) {
	for _, person := range people {
		if person.Number != "" && a.Dir.Complete(person).UUID == "" && person.Number != a.Dir.Self().Number {
			numbers = append(numbers, person.Number)
		}
	}
	return numbers
}

// WantedNumbers are the numbers without a UUID that are listed, have a mode or were written to.
type WantedNumbers struct {
	Numbers []string
	// LatestSend changes whenever one of them is written to.
	LatestSend int64
}

// WantedNumbers has only the listed numbers if the log can't be read.
func (a *Account) WantedNumbers() WantedNumbers {
	numbers, latestSend, err := a.Log.NumbersWrittenTo()
	a.logger.LogIfError("reading the sent log", err)
	numbers = slices.Concat(numbers, a.WithoutUUID(a.manager.options.Policy.People()), a.Dir.NumbersWithOverride())
	slices.Sort(numbers)
	return WantedNumbers{slices.Compact(numbers), latestSend}
}

// lookupFailure names a cause without the daemon's words, which may hold a number.
func lookupFailure(err error) string {
	switch {
	case err == nil:
		return ""
	case signalcli.IsRateLimit(err):
		return "Signal's rate limit on lookups was reached; it is tried again by itself"
	}
	return "the daemon could not ask Signal; check its network connection and its own output"
}

// discover reports whether the daemon answered.
func (a *Account) discover(ctx context.Context) bool {
	numbers := a.WantedNumbers().Numbers
	if len(numbers) == 0 {
		return true
	}
	call, cancel := context.WithTimeout(ctx, LookupTimeout)
	defer cancel()
	// Even if this fails, the daemon may have tied a number by itself.
	err := a.Daemon().Discover(call, numbers)
	failed := a.logger.LogIfError("looking up numbers on Signal", err)
	a.logger.LogIfError("recording a lookup", a.Log.SetLookupError(lookupFailure(err)))
	found, err := a.FetchContacts(ctx, numbers...)
	if a.logger.LogIfError("looking up numbers", err) {
		return false
	}
	a.StoreContacts(a.cache.put(numbers, found))
	return !failed
}

// Rediscover looks a number up on Signal at once, since the daemon may have met its
// owner since it last did. It is not rate-limited, so no agent or stranger may cause it.
func (a *Account) Rediscover(ctx context.Context, number string) []signalcli.Contact {
	ctx, cancel := context.WithTimeout(ctx, LookupTimeout)
	defer cancel()
	if a.Daemon().Discover(ctx, []string{number}) != nil {
		return nil
	}
	found, _ := a.FetchContacts(ctx, number)
	return a.cache.put([]string{number}, found)
}
