package store

import (
	"time"

	"signal-mcpl/channels"
)

// An answer or a command changes the ledger in the transaction that stores it.
// So of all the processes that receive it, one acts on it, and none delivers it.

// Seize stores a message as a marker, which no agent gets to see. It reports
// false if it has been seized before, or if an agent sent it.
func (l Ledger) Seize(m channels.Message) bool {
	if l.t.exec(`INSERT OR IGNORE INTO entries (seq, account, channel, author, timestamp, kind, origin,
			target_author, target_timestamp, deliverable, seen, expires_in, expires_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, '', 0, false, true, 0, ?)`,
		l.t.nextSeq(), l.log.account, m.Channel, m.Author, m.Timestamp, m.Kind, m.Origin, l.t.now.Add(markerLife).UnixMilli()) > 0 {
		return true
	}
	// A process that knows of no owner has stored it as any other.
	stored := column[int64](l.t, "SELECT seq FROM entries WHERE "+identity+" AND content IS NOT NULL AND origin != ?",
		m.Timestamp, m.Author, m.Channel, m.Kind, l.log.account, channels.FromAgent)
	l.t.erase(stored, markerLife)
	return len(stored) > 0
}

const identity = "timestamp = ? AND author = ? AND channel = ? AND kind = ? AND account = ?"

// Has reports whether a message is in the log already.
func (l Ledger) Has(m channels.Message) bool { return l.seqOf(m) != 0 }

func (l Ledger) seqOf(m channels.Message) int64 {
	return value[int64](l.t, "SELECT seq FROM entries WHERE "+identity, m.Timestamp, m.Author, m.Channel, m.Kind, l.log.account)
}

// Hold adds a message to the history without queueing it, and returns its seq.
func (l Ledger) Hold(m channels.Message) int64 {
	l.log.appendAll(l.t, []channels.Message{m}, false)
	return l.seqOf(m)
}

// MarkSeen records that an agent has been told of held messages.
func (l Ledger) MarkSeen(seqs []int64) { l.t.markSeen(seqs, false) }

// Deliver queues a held message after all. It is stored anew, because readers
// don't look behind their place in a queue.
func (l Ledger) Deliver(seq int64) {
	e, found := l.t.scanEntry(l.t.row("SELECT "+entryColumns+" FROM entries WHERE seq = ?", seq))
	if found && !e.Erased {
		l.t.exec("UPDATE entries SET content = NULL WHERE seq = ?", seq) // for the triggers
		l.t.exec("DELETE FROM entries WHERE seq = ?", seq)
		l.log.appendAll(l.t, []channels.Message{e.Message}, true)
	}
}

// MayBeEcho reports whether a message from the account's own side could be a
// send whose timestamp the daemon never told.
func (l Ledger) MayBeEcho(m channels.Message) bool {
	const slowestSend = 2 * time.Minute
	return m.Origin == channels.FromPhone && value[bool](l.t,
		"SELECT true FROM sends WHERE id > ? AND account = ? AND channel = ? AND status IN ('pending', 'unknown')",
		l.t.now.Add(-slowestSend).UnixMicro(), l.log.account, m.Channel)
}
