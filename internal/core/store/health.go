package store

import (
	"errors"
	"io/fs"
	"os"

	"signal-mcpl/channels"
)

// A Health is what the log knows of whether an account can receive and send.
type Health struct {
	// Account has a UUID only if the daemon has had the account.
	Account channels.Person
	// UUIDs has the owners of those of the numbers asked for that the log knows.
	UUIDs map[string]channels.UUID
	// Receivers is how many running processes have a live stream.
	Receivers int
	// StreamErrors has the cause from each running process whose stream is down.
	StreamErrors []string
	// StreamSeen is set once a receiver has had an event, and StreamNumbered if the latest had an id.
	StreamSeen, StreamNumbered bool
	Counts                     []Count
	// Unidentified is how many messages wait for a listed number's UUID.
	Unidentified int
	// LookupError is why the last lookup of numbers failed, if it did.
	LookupError string
	RateLimit   RateLimit
}

// Health reads the account's health, and looks up numbers.
func (l *Log) Health(numbers []string) (Health, error) {
	return read(l.db, func(t *tx) Health { return l.health(t, numbers) })
}

// ReadHealth is [Log.Health] for a state folder that isn't open. It creates
// and changes no file, and reads every released schema. The account is the one
// that a command would use with that daemon URL and number, which may be empty.
// With no database or no such account, the Health is zero.
func ReadHealth(dir, url, number string, numbers []string) (h Health, err error) {
	db := &DB{options: Options{Dir: dir}}
	if _, err := os.Stat(db.path()); errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	if db.conn, err = connect(readOnlyURI(db.path())); err != nil {
		return h, err
	}
	defer db.conn.close()
	return read(db, func(t *tx) Health {
		if checkVersion(t); value[int](t, "PRAGMA user_version") > 0 {
			if account := t.accountOfDaemon(url, number); account != 0 {
				return (&Log{db, account}).health(t, numbers)
			}
		}
		return Health{}
	})
}

// accountOfDaemon returns 0 if the log has no such account.
func (t *tx) accountOfDaemon(url, number string) int64 {
	const named = "SELECT account FROM daemons WHERE name = ?"
	account := value[int64](t, named, DaemonName(url, number))
	if number != "" && account == 0 {
		return value[int64](t, "SELECT id FROM accounts WHERE number = ?", number)
	}
	if value[bool](t, "SELECT number IS NOT NULL FROM accounts WHERE id = ?", account) {
		return account
	}
	var candidates []int64
	for _, known := range column[string](t, "SELECT number FROM accounts WHERE number IS NOT NULL") {
		if candidate := value[int64](t, named, DaemonName(url, known)); candidate != 0 {
			candidates = append(candidates, candidate)
		}
	}
	if len(candidates) == 1 {
		return candidates[0]
	}
	return account
}

func (l *Log) health(t *tx, numbers []string) Health {
	h := Health{UUIDs: map[string]channels.UUID{}, Receivers: l.receivers(t), Counts: l.counts(t), RateLimit: l.rateLimit(t)}
	t.row("SELECT coalesce(number, ''), uuid FROM accounts WHERE id = ?", l.account).
		scan(&h.Account.Number, &h.Account.UUID)
	for number, chat := range pairs[string, channels.ID](t, `SELECT number, channel FROM chats
		WHERE account = ? AND number IN (SELECT value FROM json_each(?)) ORDER BY revision`, l.account, list(numbers)) {
		h.UUIDs[number] = chat.Person()
	}
	for _, record := range streamErrors.All(RecordTx{l, t}) {
		if l.db.alive(record.Key) {
			h.StreamErrors = append(h.StreamErrors, record.Value)
		}
	}
	lookup, _ := lookupErrors.Get(RecordTx{l, t}, "")
	h.LookupError = lookup.Value
	if value[int](t, "PRAGMA user_version") > 1 { // ReadHealth doesn't migrate
		h.StreamSeen = t.row("SELECT numbered FROM streams WHERE account = ? AND numbered IS NOT NULL ORDER BY seen_at DESC", l.account).
			scan(&h.StreamNumbered)
		h.Unidentified = value[int](t, "SELECT count(*) FROM undecided WHERE account = ? AND unidentified", l.account)
	}
	return h
}

// lookupErrors has at most one record, without a key.
const lookupErrors Records[string] = "lookup-errors"

// SetLookupError records why the last lookup of numbers failed. Empty means that it didn't.
func (l *Log) SetLookupError(cause string) error {
	return l.db.update(func(t *tx) { lookupErrors.Put(RecordTx{l, t}, Record[string]{Value: cause}) })
}

// streamErrors has, under each process's id, why its stream is down.
const streamErrors Records[string] = "stream-errors"

// SetStreamState tells other processes whether this one's stream is live, and the cause, if any, of its being down.
func (l *Log) SetStreamState(live bool, cause string) error {
	return l.db.update(func(t *tx) {
		t.exec("UPDATE processes SET receiving = ? WHERE id = ?", live, l.db.process)
		t.exec("DELETE FROM records WHERE book = ? AND (key = ? OR key NOT IN (SELECT id FROM processes))", streamErrors, l.db.process)
		if cause != "" {
			streamErrors.Put(RecordTx{l, t}, Record[string]{Key: l.db.process, Value: cause})
		}
	})
}
