package signalsim

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Emitted is an event on its way to the client.
type Emitted struct {
	Timestamp int64  // the envelope's; zero if it has none
	Data      []byte // the event's JSON

	queued        time.Time // zero for JSON that is to arrive as it stands
	sender        string    // a UUID
	hasProfileKey bool
}

// delivered returns the JSON, saying how long the envelope has lain on the server.
func (e Emitted) delivered() []byte {
	if e.queued.IsZero() {
		return e.Data
	}
	stamp := func(waited time.Duration) []byte {
		return fmt.Appendf(nil, `"serverDeliveredTimestamp":%d`, e.Timestamp+transitMillis+waited.Milliseconds())
	}
	return bytes.Replace(e.Data, stamp(0), stamp(time.Since(e.queued)), 1)
}

// account is a registered number with its receive thread.
type account struct {
	Person
	backlog  []Emitted // waiting on Signal's server
	writing  bool      // an event has left the backlog and is not yet written
	streams  []*stream // replaced, never changed in place
	skipped  bool      // not loaded, because it couldn't log in when the daemon started
	unlinked bool

	listenerLock sync.Mutex // held through each write, so a slow reader stalls new subscriptions too
}

// Emit queues an event for the first account and returns its timestamp. It never blocks. A new sender joins
// the world. The checks by which signal-cli drops group messages are not made: whatever is emitted arrives.
func (d *Daemon) Emit(event Event) int64 { return d.EmitTo(Person{}, event) }

// EmitTo is Emit for one account of several. An event for an account that the daemon doesn't have goes nowhere.
func (d *Daemon) EmitTo(owner Person, event Event) (timestamp int64) {
	d.update(func() {
		a := d.accountOf(owner)
		if a == nil {
			return
		}
		sender, given := event.origin()
		timestamp = cmp.Or(given, d.now())
		d.unseal(sender.UUID)
		emitted := d.encodeEvent(a, event, timestamp)
		if _, unopened := event.(Exception); !unopened && d.distrusts(emitted.sender) {
			d.held = append(d.held, heldEvent{a, emitted})
			emitted = d.encodeEvent(a, UntrustedIdentity(sender), timestamp)
		}
		d.enqueue(a, emitted)
		d.retryTrusted()
	})
	return timestamp
}

// EmitJSON queues data, valid or not, as one event, and returns its envelope's timestamp. It goes to the account that
// it names, or else to the first.
func (d *Daemon) EmitJSON(data []byte) int64 {
	var head struct {
		Account  string
		Envelope struct {
			Timestamp                            int64
			SourceUUID, SourceNumber, SourceName string
		}
	}
	_ = json.Unmarshal(data, &head) // malformed events are wanted too
	d.update(func() {
		d.addIfUnknown(Person{UUID: head.Envelope.SourceUUID, Number: head.Envelope.SourceNumber, Name: head.Envelope.SourceName})
		if a := cmp.Or(d.account(head.Account), d.account("")); a != nil {
			d.enqueue(a, Emitted{Timestamp: head.Envelope.Timestamp, Data: slices.Clone(data)})
		}
	})
	return head.Envelope.Timestamp
}

// WriteStream writes bytes as they are to the open streams, now: ahead of any backlog, and blocking on a slow reader.
func (d *Daemon) WriteStream(raw []byte) {
	if len(raw) == 0 {
		return // an empty chunk would end the response
	}
	for _, s := range d.openStreams() {
		d.write(s, raw)
	}
}

// Backlog counts the events that have not been written yet.
func (d *Daemon) Backlog() int { return locked(d, d.backlog) }

// WaitDrained returns once every event has been written or lost.
func (d *Daemon) WaitDrained(ctx context.Context) error {
	return d.await(ctx, func() bool { return d.backlog() == 0 })
}

// Lost returns the events that were consumed while no live reader was there. It can't include those that reached a
// reader's socket just before the reader died: they are the tail of that stream's [Stream.Written].
// With [Options.Replay], a later stream may still get them.
func (d *Daemon) Lost() []Emitted { return locked(d, func() []Emitted { return slices.Clone(d.lost) }) }

func (d *Daemon) backlog() (events int) {
	for _, a := range d.accounts {
		events += len(a.backlog)
		if a.writing {
			events++
		}
	}
	return events
}

// account finds an account by number or UUID; the empty name finds the first.
func (d *Daemon) account(name string) *account {
	for _, a := range d.accounts {
		if name == "" || name == a.Number || name == a.UUID {
			return a
		}
	}
	return nil
}

func (d *Daemon) addAccount(owner Person) {
	a := &account{Person: owner}
	d.setPerson(owner)
	d.accounts = append(d.accounts, a)
	d.receivers.Go(func() { d.receiveLoop(a) })
}

func (d *Daemon) receiving(a *account) bool {
	return d.process != nil && !a.skipped && d.online(a) && (len(a.streams) > 0 || d.opts.ReceiveMode == OnStart)
}

func (d *Daemon) enqueue(a *account, event Emitted) {
	if d.receiving(a) && len(a.streams) == 0 && len(a.backlog) == 0 {
		d.consume(a, event)
		d.lost = append(d.lost, event) // at once, so that it can't race with the next subscription
		return
	}
	a.backlog = append(a.backlog, event)
}

// consume opens an event that has left the server, and frames it. The caller holds the lock, and the daemon is running.
func (d *Daemon) consume(a *account, event Emitted) frame {
	d.hearFrom(event)
	return d.process.replay.add(a, event)
}

// receiveLoop takes each event off the server before writing it, so a failed write loses it.
func (d *Daemon) receiveLoop(a *account) {
	var (
		event   Emitted
		streams []*stream
		next    frame
	)
	take := func() bool {
		if len(a.backlog) == 0 || !d.receiving(a) {
			return false
		}
		event, streams, a.writing = a.backlog[0], a.streams, true
		next = d.consume(a, event)
		a.backlog[0] = Emitted{}
		a.backlog = a.backlog[1:]
		return true
	}
	for d.await(d.closed, take) == nil {
		var reached []*stream
		a.listenerLock.Lock()
		for _, s := range streams {
			if d.write(s, next.text) {
				reached = append(reached, s)
			}
		}
		a.listenerLock.Unlock()
		d.update(func() {
			a.writing = false
			for _, s := range reached {
				s.Written = append(s.Written, event.Timestamp)
			}
			if len(reached) == 0 {
				d.lost = append(d.lost, event)
			}
		})
	}
}
