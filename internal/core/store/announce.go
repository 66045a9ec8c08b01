package store

import "signal-mcpl/channels"

// A host that acknowledges nothing is told of addressed messages, which stay
// queued in case it never heard. Ambient ones are passed over, and counted.

// MarkAmbient marks queued entries as not worth announcing.
func (l *Listener) MarkAmbient(seqs []int64) error {
	return l.db.update(func(t *tx) {
		t.exec("UPDATE queue SET state = 'passed' WHERE consumer = ? AND seq IN (SELECT value FROM json_each(?))", l.consumer, list(seqs))
	})
}

// Missed counts a chat's messages that were passed over since its last
// announcement, and are still queued.
func (l *Listener) Missed(chat channels.ID) (int, error) {
	return readValue[int](l.db, `SELECT count(*) FROM queue INDEXED BY queue_by_chat CROSS JOIN entries USING (seq)
		WHERE consumer = ? AND state = 'passed' AND queue.channel = ? AND kind = 'message'`, l.consumer, chat)
}

// Announced records that the host was told of some entries of a chat.
func (l *Listener) Announced(chat channels.ID, seqs []int64) error {
	return l.db.update(func(t *tx) {
		t.exec("UPDATE queue INDEXED BY queue_by_chat SET state = 'counted' WHERE consumer = ? AND state = 'passed' AND channel = ?",
			l.consumer, chat)
		t.exec("UPDATE queue SET state = 'announced' WHERE consumer = ? AND seq IN (SELECT value FROM json_each(?))", l.consumer, list(seqs))
		t.markSeen(seqs, false)
	})
}

// SettleAnnounced settles what was announced of a chat, since the agent has acted there.
func (l *Listener) SettleAnnounced(chat channels.ID, claimReceipts bool) ([]Receipt, error) {
	return write(l.db, func(t *tx) []Receipt {
		seqs := column[int64](t, "SELECT seq FROM queue INDEXED BY queue_by_chat WHERE consumer = ? AND state = 'announced' AND channel = ?",
			l.consumer, chat)
		return l.settle(t, Results{Accepted: seqs, Receipts: claimReceipts})
	})
}
