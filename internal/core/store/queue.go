package store

import (
	"iter"
	"slices"

	"signal-mcpl/channels"
)

// Queued is an entry that a consumer has yet to accept.
type Queued struct {
	Entry
	// Attempts counts the host's refusals, of which Refusal is the last.
	Attempts int
	Refusal  string
}

// maxBatchBytes bounds the content that one read of a queue holds in memory.
const maxBatchBytes = 1 << 20

// A QueueFilter says which of a queue's entries a listener is after. It lists their states for json_each.
type QueueFilter string

// The filters.
const (
	// ToPush is the entries that no host has been told of.
	ToPush QueueFilter = `["waiting", "ambient"]`
	// ToLease is all that nobody has leased.
	ToLease QueueFilter = `["waiting", "announced", "ambient", "passed", "counted"]`
	// ToLeaseAddressed leaves out those that are known to be ambient.
	ToLeaseAddressed QueueFilter = `["waiting", "announced"]`
)

// readable is true of the queue rows of a filter, given [Listener.readableArgs].
const readable = "consumer = ?1 AND state IN (SELECT value FROM json_each(?3)) AND NOT (?4 AND " + leased + ")"

func (l *Listener) readableArgs(t *tx, filter QueueFilter) []any {
	return []any{l.consumer, t.millis(), string(filter), filter != ToPush}
}

// QueuedChats returns the chats that may have entries for a filter. Its cost
// doesn't depend on how many entries they have.
func (l *Listener) QueuedChats(filter QueueFilter) ([]channels.ID, error) {
	return read(l.db, func(t *tx) []channels.ID {
		return column[channels.ID](t, `WITH RECURSIVE chats (state, channel) AS (
				SELECT value, '' FROM json_each(?2)
				UNION ALL
				SELECT state, (SELECT min(channel) FROM queue INDEXED BY queue_by_chat
					WHERE consumer = ?1 AND queue.state = chats.state AND queue.channel > chats.channel)
				FROM chats WHERE channel IS NOT NULL)
			SELECT DISTINCT channel FROM chats WHERE channel != ''`, l.consumer, string(filter))
	})
}

// Next returns the oldest entries of some chats that come after a Seq. It stops
// at one that was refused, since that is offered alone.
func (l *Listener) Next(filter QueueFilter, chats []channels.ID, after int64, limit int) ([]Queued, error) {
	if len(chats) == 0 {
		return nil, nil
	}
	return read(l.db, func(t *tx) []Queued {
		next, _ := l.scanQueued(t, limit, t.rows(selectQueued+`true FROM queue CROSS JOIN entries USING (seq)
			WHERE consumer = ?1 AND queue.seq IN (
				SELECT seq FROM queue INDEXED BY queue_by_chat WHERE `+readable+`
				AND channel IN (SELECT value FROM json_each(?5)) AND seq > ?6 ORDER BY seq LIMIT ?7)
			ORDER BY queue.seq`, append(l.readableArgs(t, filter), list(chats), after, limit)...))
		return next
	})
}

// Head is a quicker [Listener.Next] for [ToPush] and all chats. It can't pass over
// entries, so it reports blocked if it stopped at one that is not to be pushed.
func (l *Listener) Head(limit int) (head []Queued, blocked bool, err error) {
	head, err = read(l.db, func(t *tx) (head []Queued) {
		head, blocked = l.scanQueued(t, limit, t.rows(selectQueued+`state = 'waiting' OR state = 'ambient'
			FROM queue CROSS JOIN entries USING (seq) WHERE consumer = ? ORDER BY queue.seq`, l.consumer))
		return head
	})
	return head, blocked, err
}

// From returns the oldest queued entries of all chats from a Seq on, except those set aside or unheard.
func (l *Listener) From(seq int64, limit int) ([]Entry, error) {
	return read(l.db, func(t *tx) []Entry {
		return collect(t.rows(`SELECT `+entryColumns+` FROM queue CROSS JOIN entries USING (seq)
			WHERE consumer = ? AND queue.seq >= ? AND state NOT IN ('aside', 'unheard') ORDER BY queue.seq LIMIT ?`, l.consumer, seq, limit),
			func(r row) Entry {
				e, _ := t.scanEntry(r)
				l.complete(t, &e)
				return e
			})
	})
}

// selectQueued lacks its last column, which says whether the entry may be read.
const selectQueued = "SELECT " + entryColumns + ", attempts, refusal, "

func (l *Listener) scanQueued(t *tx, limit int, rows iter.Seq[row]) (queued []Queued, blocked bool) {
	size := 0
	for r := range rows {
		var q Queued
		var attempts, mayRead int64
		if q.Entry, _ = t.scanEntry(r, &attempts, &q.Refusal, &mayRead); mayRead == 0 {
			return queued, true
		}
		q.Attempts = int(attempts)
		l.complete(t, &q.Entry)
		queued = append(queued, q)
		if size += q.bytes; size > maxBatchBytes || q.Attempts > 0 || len(queued) == limit {
			break
		}
	}
	return queued, false
}

// Results record what a host did with some entries, given by their Seq.
type Results struct {
	// Accepted entries have reached the agent.
	Accepted []int64
	// Skipped entries leave the queue unseen.
	Skipped []int64
	// NotHeard entries are kept for a listener with other settings.
	NotHeard []int64
	// Ambient entries stay queued, but not for [ToLeaseAddressed].
	Ambient []int64
	Refused []Refusal
	// Receipts claims the read receipts of the accepted entries.
	Receipts bool
}

// Empty reports whether there is nothing to record.
func (r Results) Empty() bool {
	return len(r.Accepted)+len(r.Skipped)+len(r.NotHeard)+len(r.Ambient)+len(r.Refused) == 0
}

// A Refusal is one failed attempt.
type Refusal struct {
	Seq    int64
	Reason string
	// SetAside stops further attempts until [Log.Retry].
	SetAside bool
}

// A Receipt is a read receipt that the caller, and no other process, is to send.
type Receipt struct {
	Chat      channels.ID
	Author    channels.UUID
	Timestamp channels.Timestamp
}

// Settle records results.
func (l *Listener) Settle(results Results) ([]Receipt, error) {
	return write(l.db, func(t *tx) []Receipt { return l.settle(t, results) })
}

func (l *Listener) settle(t *tx, results Results) []Receipt {
	if done := slices.Concat(results.Accepted, results.Skipped); len(done) > 0 {
		t.exec("DELETE FROM queue WHERE consumer = ? AND seq IN (SELECT value FROM json_each(?))", l.consumer, list(done))
	}
	if len(results.NotHeard) > 0 {
		t.exec("UPDATE queue SET state = 'unheard', refusal = ? WHERE consumer = ? AND seq IN (SELECT value FROM json_each(?))",
			l.settings, l.consumer, list(results.NotHeard))
	}
	if len(results.Ambient) > 0 {
		t.exec("UPDATE queue SET state = 'ambient' WHERE consumer = ? AND +state = 'waiting' AND seq IN (SELECT value FROM json_each(?))",
			l.consumer, list(results.Ambient))
	}
	for _, r := range results.Refused {
		t.exec(`UPDATE queue SET attempts = attempts + 1, refusal = ?, state = iif(?, 'aside', state)
			WHERE consumer = ? AND seq = ?`, r.Reason, r.SetAside, l.consumer, r.Seq)
	}
	return t.markSeen(results.Accepted, results.Receipts)
}

// markSeen starts the timers of disappearing messages, as reading does on a phone.
func (t *tx) markSeen(seqs []int64, claimReceipts bool) []Receipt {
	if len(seqs) == 0 {
		return nil
	}
	var receipts []Receipt
	var edited []int64
	for r := range t.rows(`UPDATE entries SET seen = true, receipted = ?1,
			expires_at = coalesce(expires_at, iif(expires_in > 0, ?2 + expires_in * 1000, NULL))
		WHERE seq IN (SELECT value FROM json_each(?3)) AND NOT receipted AND (?1 OR NOT seen)
		RETURNING seq, kind, origin, channel, author, timestamp`, claimReceipts, t.millis(), list(seqs)) {
		var seq, origin, timestamp int64
		var kind, chat, author string
		r.scan(&seq, &kind, &origin, &chat, &author, &timestamp)
		switch {
		case channels.Kind(kind) == channels.KindEdit:
			edited = append(edited, seq)
		case claimReceipts && channels.Kind(kind) == channels.KindMessage && channels.Origin(origin) == channels.FromOthers:
			receipts = append(receipts, Receipt{channels.ID(chat), channels.UUID(author), channels.Timestamp(timestamp)})
		}
	}
	// An edit shows its message's text.
	for _, seq := range edited {
		t.markSeen(column[int64](t, `SELECT subject.seq FROM entries AS edit JOIN entries AS subject USING (author, channel, account)
			WHERE edit.seq = ? AND subject.timestamp = edit.target_timestamp AND subject.kind = 'message'`, seq), false)
	}
	return receipts
}

// MarkSeen records that an agent has read entries outside its queue.
func (l *Log) MarkSeen(seqs []int64) error {
	if len(seqs) == 0 {
		return nil
	}
	return l.db.update(func(t *tx) { t.markSeen(seqs, false) })
}

// ClaimReceipt returns a message's read receipt, unless it gets none or has been claimed.
func (l *Log) ClaimReceipt(chat channels.ID, message channels.Ref) ([]Receipt, error) {
	return write(l.db, func(t *tx) []Receipt {
		return t.markSeen(column[int64](t, "SELECT seq FROM entries WHERE "+identity,
			message.Timestamp, message.Author, chat, channels.KindMessage, l.account), true)
	})
}

// Retry queues again what was set aside, and returns how many entries that is.
func (l *Log) Retry() (int, error) {
	return write(l.db, func(t *tx) int {
		return t.exec(`UPDATE queue SET state = 'waiting', attempts = 0, refusal = ''
			WHERE consumer IN (SELECT id FROM consumers WHERE account = ?) AND state = 'aside'`, l.account)
	})
}
