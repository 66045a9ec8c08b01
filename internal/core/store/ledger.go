package store

import (
	"errors"
	"time"

	"signal-mcpl/channels"
)

// errNoLedger is for a change that could happen twice, since other processes can't see it.
var errNoLedger = errors.New("the disk can't be written, so questions, approvals and schedules have to wait")

// A Ledger is a transaction on the records that other packages keep in a log:
// questions, approvals and schedules. They are few, and read whole.
type Ledger struct {
	log *Log
	t   *tx
}

// Look reads the ledger.
func Look[R any](l *Log, look func(Ledger) R) (R, error) {
	return read(l.db, func(t *tx) R { return look(Ledger{l, t}) })
}

// Change changes the ledger, while no other process can. The function must not
// act outside the ledger, since the transaction may yet fail.
func Change[R any](l *Log, change func(Ledger) R) (R, error) {
	return write(l.db, func(t *tx) R {
		if l.db.fault != nil {
			t.fail(errNoLedger)
		}
		return change(Ledger{l, t})
	})
}

// Amend is [Change] without a result.
func Amend(l *Log, change func(Ledger)) error {
	_, err := Change(l, func(ledger Ledger) bool { change(ledger); return true })
	return err
}

// Now is the time of the transaction.
func (l Ledger) Now() time.Time { return l.t.now }

// Process names this process.
func (l Ledger) Process() string { return l.log.db.process }

// IsRunning reports whether a process is still there.
func (l Ledger) IsRunning(process string) bool { return l.log.db.alive(process) }

// A Book is one kind of record. Its name, and the JSON form of T, are stored.
type Book[T any] string

// A Record is an entry in a [Book].
type Record[T any] struct {
	Key string
	// Channel is the chat with which the record is forgotten.
	Channel channels.ID
	// Due is when [Book.Due] returns it. Zero is never.
	Due   time.Time
	Value T
}

func (b Book[T]) where(l Ledger, condition string, args ...any) []Record[T] {
	query := "SELECT key, channel, due, value FROM records WHERE account = ? AND book = ? AND " + condition + " ORDER BY rowid"
	return collect(l.t.rows(query, append([]any{l.log.account, b}, args...)...), func(r row) (record Record[T]) {
		var due int64
		var value []byte
		r.scan(&record.Key, &record.Channel, &due, &value)
		record.Value = decode[T](l.t, value)
		if due != 0 {
			record.Due = time.UnixMilli(due)
		}
		return record
	})
}

// All returns the records, oldest first.
func (b Book[T]) All(l Ledger) []Record[T] { return b.where(l, "true") }

// In returns a chat's records, oldest first.
func (b Book[T]) In(l Ledger, chat channels.ID) []Record[T] { return b.where(l, "channel = ?", chat) }

// Due returns the records whose time has come.
func (b Book[T]) Due(l Ledger) []Record[T] { return b.where(l, "due BETWEEN 1 AND ?", l.t.millis()) }

// AnyDue spares an idle process the write lock.
func (b Book[T]) AnyDue(log *Log) bool {
	due, err := Look(log, b.Due)
	return err != nil || len(due) > 0
}

// Channels returns the chats that have a record.
func (b Book[T]) Channels(l Ledger) []channels.ID {
	return column[channels.ID](l.t, "SELECT channel FROM records WHERE account = ? AND book = ?", l.log.account, b)
}

// Get returns the record with a key.
func (b Book[T]) Get(l Ledger, key string) (record Record[T], found bool) {
	if records := b.where(l, "key = ?", key); len(records) > 0 {
		return records[0], true
	}
	return record, false
}

// Put adds a record, or replaces the one with its key.
func (b Book[T]) Put(l Ledger, r Record[T]) {
	var due int64
	if !r.Due.IsZero() {
		due = r.Due.Add(time.Millisecond - 1).UnixMilli() // never early
	}
	l.t.exec(`INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET channel = excluded.channel, due = excluded.due, value = excluded.value`,
		l.log.account, b, r.Key, r.Channel, due, encode(l.t, r.Value))
}

// Delete erases a record, if it is there.
func (b Book[T]) Delete(l Ledger, key string) {
	if l.t.exec("DELETE FROM records WHERE account = ? AND book = ? AND key = ?", l.log.account, b, key) > 0 {
		l.t.erased = true
	}
}
