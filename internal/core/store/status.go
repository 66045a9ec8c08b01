package store

import (
	"slices"
	"time"

	"signal-mcpl/channels"
)

// A CountKind is a class of things that intake did not store.
type CountKind string

// The kinds of [Count].
const (
	Dropped   CountKind = "dropped"   // from somebody who isn't heard
	Exception CountKind = "exception" // the daemon couldn't read it
	Skipped   CountKind = "skipped"   // the bridge couldn't read it
	Missed    CountKind = "missed"    // a replaying daemon no longer had it when a reader came back
)

// A Count says how often something happened, without saying to whom.
type Count struct {
	Kind   CountKind `json:"kind"`
	Reason string    `json:"reason"`
	Count  int       `json:"count"`
	Last   time.Time `json:"last"`
}

func (l *Log) count(t *tx, c Count) {
	t.exec(`INSERT INTO counters VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET count = count + excluded.count, last_at = excluded.last_at`,
		l.account, c.Kind, c.Reason, c.Count, t.millis())
}

// Status is the state of an account across all processes.
type Status struct {
	Entries int `json:"stored"`
	// Receivers is how many processes have a live stream.
	Receivers int              `json:"receivers"`
	Consumers []ConsumerStatus `json:"consumers"`
	// SetAside lists the oldest entries that were set aside.
	SetAside []SetAside `json:"setAside"`
	Counts   []Count    `json:"counts"`
}

// ConsumerStatus is the state of one consumer.
type ConsumerStatus struct {
	Name      string    `json:"name"`
	Waiting   int       `json:"waiting"`
	SetAside  int       `json:"setAside"`
	Listeners int       `json:"listeners"`
	Pushed    bool      `json:"pushed"`
	LastSeen  time.Time `json:"lastSeen"`
}

// SetAside is an entry that a host would not take.
type SetAside struct {
	Consumer string             `json:"consumer"`
	Channel  channels.ID        `json:"channelId"`
	Message  channels.Timestamp `json:"messageId,string"`
	Attempts int                `json:"attempts"`
	Reason   string             `json:"reason"`
}

const maxListedAside = 50

// Status reports on the account.
func (l *Log) Status() (Status, error) {
	if err := l.db.removeDeadProcesses(); err != nil {
		return Status{}, err
	}
	return read(l.db, func(t *tx) Status {
		return Status{
			Entries:   value[int](t, "SELECT entries FROM accounts WHERE id = ?", l.account),
			Receivers: l.receivers(t),
			Consumers: collect(t.rows(`SELECT name, last_seen,
				(SELECT count(*) FROM queue WHERE consumer = consumers.id AND state NOT IN ('aside', 'unheard')),
				(SELECT count(*) FROM queue WHERE consumer = consumers.id AND state = 'aside'),
				(SELECT count(*) FROM listeners WHERE consumer = consumers.id),
				EXISTS (SELECT 1 FROM listeners WHERE consumer = consumers.id AND pushing)
				FROM consumers WHERE account = ? ORDER BY name`, l.account), func(r row) (c ConsumerStatus) {
				r.scan(&c.Name, (*millis)(&c.LastSeen), &c.Waiting, &c.SetAside, &c.Listeners, &c.Pushed)
				return c
			}),
			SetAside: collect(t.rows(`SELECT name, queue.channel, timestamp, attempts, refusal
				FROM consumers JOIN queue ON consumer = consumers.id JOIN entries USING (seq)
				WHERE consumers.account = ? AND state = 'aside' ORDER BY seq LIMIT ?`, l.account, maxListedAside), func(r row) (s SetAside) {
				r.scan(&s.Consumer, &s.Channel, &s.Message, &s.Attempts, &s.Reason)
				return s
			}),
			Counts: l.counts(t),
		}
	})
}

// Receivers is that count of [Log.Status] alone, whose cost doesn't grow with the queues.
func (l *Log) Receivers() (int, error) { return read(l.db, l.receivers) }

func (l *Log) receivers(t *tx) int {
	processes := column[string](t, "SELECT id FROM processes WHERE account = ? AND receiving", l.account)
	return len(slices.DeleteFunc(processes, func(process string) bool { return !l.db.alive(process) }))
}

func (l *Log) counts(t *tx) []Count {
	return collect(t.rows("SELECT kind, reason, count, last_at FROM counters WHERE account = ?", l.account), func(r row) (c Count) {
		r.scan(&c.Kind, &c.Reason, &c.Count, (*millis)(&c.Last))
		return c
	})
}

// millis scans a stored time.
type millis time.Time

func (m *millis) Scan(column any) error {
	stored, _ := column.(int64)
	*m = millis(time.UnixMilli(stored).UTC())
	return nil
}

// Daemons maps each daemon's name to the number that was last found behind it, if any.
func (db *DB) Daemons() (map[string]string, error) {
	return read(db, func(t *tx) map[string]string {
		return pairs[string, string](t, "SELECT name, coalesce(number, '') FROM daemons JOIN accounts ON account = id")
	})
}
