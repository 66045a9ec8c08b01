package store

import (
	"crypto/rand"
	"fmt"
	"hash/fnv"
	"time"
)

// A Listener is one host's connection to a consumer: a name, and the queue of what has
// not been accepted under that name.
type Listener struct {
	*Log
	id       string
	consumer int64
	name     string
	settings string
	process  *string // set if the consumer ends with it
}

// Listen connects to a consumer. A new one starts with what has arrived since
// the given time. The settings are a fingerprint of who is heard: what was unheard under
// others is offered again.
func (l *Log) Listen(name, settings string, since time.Time) (*Listener, error) {
	return l.listen(name, settings, since, nil)
}

// Follow is like [Log.Listen] for a new consumer that ends with this process.
func (l *Log) Follow(name string, since time.Time) (*Listener, error) {
	return l.listen(name+" (follower "+rand.Text()[:6]+")", "", since, &l.db.process)
}

func (l *Log) listen(name, settings string, since time.Time, process *string) (*Listener, error) {
	// A dead process's listener must not keep its consumer from expiring.
	if err := l.db.removeDeadProcesses(); err != nil {
		return nil, err
	}
	listener := &Listener{Log: l, id: rand.Text(), consumer: consumerID(l.account, name), name: name, settings: settings, process: process}
	return listener, l.db.update(func(t *tx) {
		t.dropStaleConsumers()
		if listener.register(t) {
			t.exec(`INSERT INTO queue (consumer, seq, channel) SELECT ?, seq, channel FROM entries
				WHERE seq > ? AND account = ? AND deliverable AND content IS NOT NULL`, listener.consumer, t.lastSeqBefore(since), l.account)
		}
		// Two ranges, since != would read all that is unheard under these settings.
		for _, other := range []string{"<", ">"} {
			t.exec(`UPDATE queue INDEXED BY queue_by_settings SET state = 'waiting', refusal = ''
				WHERE consumer = ? AND state = 'unheard' AND refusal `+other+` ?`, listener.consumer, settings)
		}
		if t.err == nil {
			l.db.listeners[listener] = true
		}
	})
}

// consumerID is derived, not counted, so that it is the same in the in-memory database.
func consumerID(account int64, name string) int64 {
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%d %s", account, name)
	return int64(hash.Sum64() >> 1)
}

// register writes the rows that delivery needs, and reports whether the consumer is new.
func (l *Listener) register(t *tx) bool {
	t.exec("INSERT OR IGNORE INTO accounts (id) VALUES (?)", l.account)
	t.exec("INSERT OR IGNORE INTO listeners VALUES (?, ?, ?, false)", l.id, l.db.process, l.consumer)
	return t.exec("INSERT OR IGNORE INTO consumers VALUES (?, ?, ?, ?, ?)", l.consumer, l.account, l.name, t.millis(), l.process) > 0
}

// ClaimPushing makes this the one listener that pushes the consumer's messages.
// It reports false if another live one does.
func (l *Listener) ClaimPushing() (bool, error) {
	if err := l.db.removeDeadProcesses(); err != nil {
		return false, err
	}
	// A caller that tries again at each commit must not cause one.
	return l.db.writeIf(func(t *tx) bool { return !l.hasOtherPusher(t) }, func(t *tx) bool {
		t.exec("INSERT OR REPLACE INTO listeners VALUES (?, ?, ?, true)", l.id, l.db.process, l.consumer)
		return true
	})
}

// HasOtherPusher reports whether another listener pushes the consumer's messages.
func (l *Listener) HasOtherPusher() (bool, error) { return read(l.db, l.hasOtherPusher) }

func (l *Listener) hasOtherPusher(t *tx) bool {
	return value[bool](t, "SELECT true FROM listeners WHERE consumer = ? AND pushing AND id != ?", l.consumer, l.id)
}

// Close disconnects. The consumer's queue goes on filling, unless it was a follower's.
func (l *Listener) Close() error {
	return l.db.update(func(t *tx) {
		delete(l.db.listeners, l)
		t.exec("DELETE FROM listeners WHERE id = ?", l.id)
		t.exec("UPDATE consumers SET last_seen = ? WHERE id = ?", t.millis(), l.consumer)
		t.dropConsumers(column[int64](t, "SELECT id FROM consumers WHERE id = ? AND process IS NOT NULL", l.consumer))
	})
}
