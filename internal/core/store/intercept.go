package store

import (
	"time"

	"signal-mcpl/channels"
)

// An answer or a command changes the records in the transaction that stores it.
// So of all the processes that receive it, one acts on it, and none delivers it.

// StoreMarker stores a message as a marker, which no agent gets to see. It reports
// false if it has been claimed before, or if an agent sent it.
func (rt RecordTx) StoreMarker(m channels.Message) bool {
	m = rt.log.withOwnUUID(rt.t, m)
	if rt.log.insertMarker(rt.t, m) {
		return true
	}
	// A process that knows of no owner has stored it as any other.
	stored := column[int64](rt.t, "SELECT seq FROM entries WHERE "+identity+" AND content IS NOT NULL AND origin != ?",
		m.Timestamp, m.Author, m.Channel, m.Kind, rt.log.account, channels.FromAgent)
	rt.t.erase(stored, markerTTL)
	return len(stored) > 0
}

const identity = "timestamp = ? AND author = ? AND channel = ? AND kind = ? AND account = ?"

// Has reports whether a message is in the log already.
func (rt RecordTx) Has(m channels.Message) bool { return rt.seqOf(m) != 0 }

func (rt RecordTx) seqOf(m channels.Message) int64 {
	return value[int64](rt.t, "SELECT seq FROM entries WHERE "+identity, m.Timestamp, m.Author, m.Channel, m.Kind, rt.log.account)
}

// AppendUnqueued adds a message to the history without queueing it, and returns its seq.
func (rt RecordTx) AppendUnqueued(m channels.Message) int64 {
	rt.log.appendAll(rt.t, []channels.Message{m}, false)
	return rt.seqOf(m)
}

// MarkSeen records that an agent has been told of unqueued messages.
func (rt RecordTx) MarkSeen(seqs []int64) { rt.t.markSeen(seqs, false) }

// Enqueue queues a message that [RecordTx.AppendUnqueued] stored. It is stored anew, because readers
// don't look behind their place in a queue.
func (rt RecordTx) Enqueue(seq int64) {
	e, found := rt.t.scanEntry(rt.t.row("SELECT "+entryColumns+" FROM entries WHERE seq = ?", seq))
	if found && !e.Erased {
		rt.t.exec("UPDATE entries SET content = NULL WHERE seq = ?", seq) // for the triggers
		rt.t.exec("DELETE FROM entries WHERE seq = ?", seq)
		rt.log.appendAll(rt.t, []channels.Message{e.Message}, true)
	}
}

// Admit stores and queues messages that were kept out of the log, with what they told about their chat.
func (rt RecordTx) Admit(chat channels.Chat, messages []channels.Message) {
	rt.log.mergeChat(rt.t, chat)
	rt.log.appendAll(rt.t, messages, true)
}

// AppendFor stores a message that the bridge has made, under an id of the present
// time. It is queued for the consumer of that name or, if there is none, for all.
func (rt RecordTx) AppendFor(consumer string, m channels.Message) {
	for m.Timestamp = channels.Timestamp(rt.t.millis()); rt.Has(m); {
		m.Timestamp++
	}
	rt.log.appendAll(rt.t, []channels.Message{m}, true)
	rt.t.exec(`DELETE FROM queue WHERE consumer IN (SELECT id FROM consumers WHERE id != ?1) AND seq = ?2
		AND EXISTS (SELECT 1 FROM consumers WHERE id = ?1)`, consumerID(rt.log.account, consumer), rt.seqOf(m))
}

// MayBeEcho reports whether a message from the account's own side could be a
// send whose timestamp the daemon never told.
func (rt RecordTx) MayBeEcho(m channels.Message) bool {
	const slowestSend = 2 * time.Minute
	return m.Origin == channels.FromPhone && value[bool](rt.t,
		"SELECT true FROM sends WHERE id > ?1 AND "+sendTime+" > ?1 AND account = ?2 AND channel = ?3 AND status IN ('pending', 'unknown')",
		rt.t.now.Add(-slowestSend).UnixMicro(), rt.log.account, m.Channel)
}
