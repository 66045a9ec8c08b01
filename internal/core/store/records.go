package store

import (
	"errors"
	"slices"
	"time"

	"signal-mcpl/channels"
)

const (
	// maxMemoryRecordBytes holds the largest card. SQLite takes about twice that for them.
	maxMemoryRecordBytes = 32 << 20
	// Records up to smallRecordBytes are always stored, so that owners' commands go on. Their owners bound their number.
	smallRecordBytes = 4 << 10
)

var errRecordsFull = errors.New("SIGNAL_PERSIST is false, and open cards and schedules would pass the 32 MiB " +
	"that they may take in memory; wait for the owner's decisions, or cancel some schedules")

// A RecordTx is a transaction on the records that other packages keep in a log:
// questions, approvals and schedules. Each is read whole, so where many
// may be large, list them with [Records.WithoutValues] and get one at a time.
type RecordTx struct {
	log *Log
	t   *tx
}

// Read runs a query on the records, in one transaction. It always fails while
// the database is in memory because of a disk fault, since they stay on the disk.
func Read[R any](l *Log, query func(RecordTx) R) (R, error) {
	return read(l.db, func(t *tx) R { return query(l.records(t)) })
}

// Write changes the records, while no other process can. The function must have no
// other effect, since the transaction may yet fail. It fails whenever [Read] does.
func Write[R any](l *Log, change func(RecordTx) R) (R, error) {
	return write(l.db, func(t *tx) R { return change(l.records(t)) })
}

func (l *Log) records(t *tx) RecordTx {
	l.db.requireDisk(t, errRecordsUnavailable)
	return RecordTx{l, t}
}

// Update is [Write] without a result.
func Update(l *Log, change func(RecordTx)) error {
	_, err := Write(l, func(rt RecordTx) bool { change(rt); return true })
	return err
}

// Now is the time of the transaction.
func (rt RecordTx) Now() time.Time { return rt.t.now }

// Process names this process.
func (rt RecordTx) Process() string { return rt.log.db.process }

// IsRunning reports whether a process is still there.
func (rt RecordTx) IsRunning(process string) bool { return rt.log.db.alive(process) }

// Records gives access to the records of one kind. Its name, and the JSON form of T, are stored.
type Records[T any] string

// A Record is one keyed value in [Records].
type Record[T any] struct {
	Key string
	// Channel is the chat with which the record is forgotten.
	Channel channels.ID
	// Due is when [Records.Due] returns it. Zero is never.
	Due   time.Time
	Value T
}

// where reads valueColumn, which is "NULL" to leave the values out.
func (rs Records[T]) where(rt RecordTx, valueColumn, condition string, args ...any) []Record[T] {
	query := "SELECT key, channel, due, " + valueColumn + " FROM records WHERE account = ? AND book = ? AND " + condition + " ORDER BY rowid"
	return collect(rt.t.rows(query, append([]any{rt.log.account, rs}, args...)...), func(r row) (record Record[T]) {
		var due int64
		var value []byte
		r.scan(&record.Key, &record.Channel, &due, &value)
		record.Value, record.Due = decode[T](rt.t, value), timeOrZero(due)
		return record
	})
}

// All returns the records, oldest first.
func (rs Records[T]) All(rt RecordTx) []Record[T] { return rs.where(rt, "value", "true") }

// WithoutValues is [Records.All] without the values.
func (rs Records[T]) WithoutValues(rt RecordTx) []Record[T] { return rs.where(rt, "NULL", "true") }

// In returns a chat's records, oldest first.
func (rs Records[T]) In(rt RecordTx, chat channels.ID) []Record[T] {
	return rs.where(rt, "value", "channel = ?", chat)
}

// Due returns the records whose time has come.
func (rs Records[T]) Due(rt RecordTx) []Record[T] {
	return rs.where(rt, "value", "due BETWEEN 1 AND ?", rt.t.millis())
}

// NextDue returns the earliest time at which a record is due, or zero if none ever is.
func (rs Records[T]) NextDue(rt RecordTx) time.Time {
	due := value[int64](rt.t, "SELECT coalesce(min(due), 0) FROM records WHERE account = ? AND book = ? AND due > 0", rt.log.account, rs)
	return timeOrZero(due)
}

// Upcoming returns the records that are ever due, without their values, the soonest first. One that is
// in progress is not due for another second, since the end of that work may commit nothing.
func (rs Records[T]) Upcoming(rt RecordTx, inProgress func(key string) bool) []Record[T] {
	records := rs.where(rt, "NULL", "due > 0")
	for i, r := range records {
		if later := rt.Now().Add(time.Second); r.Due.Before(later) && inProgress(r.Key) {
			records[i].Due = later
		}
	}
	slices.SortStableFunc(records, func(a, b Record[T]) int { return a.Due.Compare(b.Due) })
	return records
}

// Channels returns the chats that have a record.
func (rs Records[T]) Channels(rt RecordTx) []channels.ID {
	return column[channels.ID](rt.t, "SELECT channel FROM records WHERE account = ? AND book = ?", rt.log.account, rs)
}

// Get returns the record with a key.
func (rs Records[T]) Get(rt RecordTx, key string) (record Record[T], found bool) {
	if records := rs.where(rt, "value", "key = ?", key); len(records) > 0 {
		return records[0], true
	}
	return record, false
}

// Has reports whether there is a record with a key, without reading its value.
func (rs Records[T]) Has(rt RecordTx, key string) bool {
	return value[bool](rt.t, "SELECT true FROM records WHERE account = ? AND book = ? AND key = ?", rt.log.account, rs, key)
}

// Read is [Records.Get] in a transaction of its own, and fails as [Read] does. A record that isn't there is zero.
func (rs Records[T]) Read(l *Log, key string) (Record[T], error) {
	return Read(l, func(rt RecordTx) Record[T] { r, _ := rs.Get(rt, key); return r })
}

// Put adds a record, or replaces the one with its key.
// A large new one fails the transaction if the log is in memory and has no room.
func (rs Records[T]) Put(rt RecordTx, r Record[T]) {
	encoded := encode(rt.t, r.Value)
	if rt.log.db.options.Dir == "" && len(encoded) > smallRecordBytes && !rs.hasRoom(rt, r.Key, len(encoded)) {
		rt.t.fail(errRecordsFull)
	}
	var due int64
	if !r.Due.IsZero() {
		due = r.Due.Add(time.Millisecond - 1).UnixMilli() // never early
	}
	rt.t.exec(`INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET channel = excluded.channel, due = excluded.due, value = excluded.value`,
		rt.log.account, rs, r.Key, r.Channel, due, encoded)
}

// hasRoom lets any record be replaced, or a full log could not be drained.
func (rs Records[T]) hasRoom(rt RecordTx, key string, size int) bool {
	return rs.Has(rt, key) || value[int](rt.t, "SELECT coalesce(sum(octet_length(value)), 0) FROM records")+size <= maxMemoryRecordBytes
}

// Delete erases a record, if it is there.
func (rs Records[T]) Delete(rt RecordTx, key string) {
	rt.t.execErasing("DELETE FROM records WHERE account = ? AND book = ? AND key = ?", rt.log.account, rs, key)
}

// Clear erases all the records.
func (rs Records[T]) Clear(rt RecordTx) {
	rt.t.execErasing("DELETE FROM records WHERE account = ? AND book = ?", rt.log.account, rs)
}
