package store

import (
	"crypto/rand"
	"time"

	"signal-mcpl/channels"
)

// leaseTTL is how long a lease lasts unless it is settled or freed.
const leaseTTL = 15 * time.Minute

// leased is true of a queue row whose lease holds, given the time as ?2. One that
// would last twice its time was taken while the clock was fast.
const leased = "coalesce(lapses - ?2 BETWEEN 1 AND 30 * 60000 AND (listener IS NULL OR listener IN (SELECT id FROM listeners)), false)"

// NextLeaseExpiry returns when the first of the consumer's leases runs out, or zero if it has none.
func (l *Listener) NextLeaseExpiry() (time.Time, error) {
	return read(l.db, func(t *tx) time.Time {
		expiry := value[int64](t, `SELECT coalesce(min(lapses), 0) FROM queue INDEXED BY queue_by_lease
			WHERE lease IS NOT NULL AND consumer = ?1 AND `+leased, l.consumer, t.millis())
		return timeOrZero(expiry)
	})
}

// Lease claims all of the entries, or returns "" if another listener was
// quicker for any. Unless detached, the lease is freed when l closes.
func (l *Listener) Lease(seqs []int64, detached bool) (id string, err error) {
	return write(l.db, func(t *tx) string {
		const these = "consumer = ?1 AND seq IN (SELECT value FROM json_each(?3))"
		if value[int](t, "SELECT count(*) FROM queue WHERE "+these+" AND NOT "+leased, l.consumer, t.millis(), list(seqs)) < len(seqs) {
			return ""
		}
		id := rand.Text()[:12]
		t.exec("UPDATE queue SET lapses = ?2, lease = ?4, listener = iif(?5, NULL, ?6) WHERE "+these,
			l.consumer, t.now.Add(leaseTTL).UnixMilli(), list(seqs), id, detached, l.id)
		t.markSeen(seqs, false)
		return id
	})
}

// Ack settles the entries of a lease, also one that has ended, unless they have
// been leased again. It returns how many there were.
func (l *Listener) Ack(lease string, claimReceipts bool) (settled int, receipts []Receipt, err error) {
	receipts, err = write(l.db, func(t *tx) []Receipt {
		seqs := column[int64](t, "SELECT seq FROM queue INDEXED BY queue_by_lease WHERE lease = ? AND consumer = ?", lease, l.consumer)
		settled = len(seqs)
		return l.settle(t, Results{Accepted: seqs, Receipts: claimReceipts})
	})
	return settled, receipts, err
}

// Release ends a lease or, given "", all of l's. It returns how many entries that frees.
func (l *Listener) Release(lease string) (int, error) {
	return write(l.db, func(t *tx) int {
		return t.exec(`UPDATE queue INDEXED BY queue_by_lease SET lapses = 0
			WHERE lease IS NOT NULL AND consumer = ?1 AND lapses > 0 AND iif(?2 = '', listener = ?3, lease = ?2)`,
			l.consumer, lease, l.id)
	})
}

// A BacklogCount is what one author has in a queue, in one chat.
type BacklogCount struct {
	Channel channels.ID
	Author  channels.UUID
	Entries int
}

// Backlog counts the queued entries, except those set aside.
func (l *Listener) Backlog() ([]BacklogCount, error) {
	return read(l.db, func(t *tx) []BacklogCount {
		return collect(t.rows(`SELECT queue.channel, author, count(*) FROM queue CROSS JOIN entries USING (seq)
			WHERE consumer = ? AND state NOT IN ('aside', 'unheard') GROUP BY 1, 2`, l.consumer),
			func(r row) (c BacklogCount) { r.scan(&c.Channel, &c.Author, &c.Entries); return c })
	})
}
