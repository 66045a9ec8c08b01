package store

import (
	"encoding/json"
	"math"
	"time"

	"signal-mcpl/channels"
)

// sendTTL is how long a send, and so its idempotency key, is remembered.
const sendTTL = 30 * 24 * time.Hour

// A Send is the record of one attempt to write to Signal. It holds no text.
type Send struct {
	ID int64
	// At is when it began.
	At time.Time
	// Channel is the address itself while its owner is unknown.
	Channel channels.ID
	Address string
	Verb    string
	// Agent is the name of whoever sent it.
	Agent string
	// Due is zero unless it was scheduled.
	Due time.Time
	// Key and Digest are hashes of the idempotency key and the content, or empty.
	Key, Digest string
	// Status is "pending" until the send finishes, and "unknown" if its process dies first.
	Status  string
	Outcome json.RawMessage

	process string
}

// The statuses that the store itself gives to a [Send], or acts on.
const (
	SendPending = "pending"
	SendFailed  = "failed"
	sendUnknown = "unknown"
)

const sendColumns = "id, channel, address, verb, agent, due, coalesce(key, ''), digest, status, outcome, process, " + sendTime

func scanSend(r row) (s Send) {
	var due, began int64
	var outcome []byte
	r.scan(&s.ID, &s.Channel, &s.Address, &s.Verb, &s.Agent, &due, &s.Key, &s.Digest, &s.Status, &outcome, &s.process, &began)
	s.Outcome, s.At, s.Due = outcome, time.UnixMicro(began), timeOrZero(due)
	return s
}

// SameChat reports whether two sends have one recipient, however it was spelt.
func (s Send) SameChat(other Send) bool {
	return s.Channel == other.Channel || s.Address == other.Address
}

// FindByKey returns the latest send under the key of s, to the same chat if there
// is one. Its ID is zero if there is none at all.
func (l *Log) FindByKey(s Send) (Send, error) {
	return read(l.db, func(t *tx) Send {
		first := l.findByKey(t, s)
		switch {
		case first.Status != SendPending || first.process == l.db.process:
		case !l.db.alive(first.process): // and nobody has cleared up after it yet
			first.Status = sendUnknown
		case l.db.fault != nil: // its end would never be seen here
			t.fail(errKeysUnavailable)
		}
		return first
	})
}

func (l *Log) findByKey(t *tx, s Send) Send {
	return scanSend(t.row("SELECT "+sendColumns+" FROM sends WHERE key = ? AND account = ? ORDER BY (channel = ? OR address = ?) DESC, id DESC",
		s.Key, l.account, s.Channel, s.Address))
}

// SendLimits say when a send may begin.
type SendLimits struct {
	// SharedKey lets sends to other chats have the same key.
	SharedKey bool
	// PerMinute, unless zero, is how many sends a chat may get, those with the Exempt verb aside.
	PerMinute int
	Exempt    string
}

// A BeginResult is the answer to [Log.BeginSend].
type BeginResult struct {
	// ID is zero if the send must not go ahead.
	ID int64
	// Taken is set if another send has the key.
	Taken bool
	// Wait is how long until the chat may be sent to again.
	Wait time.Duration
}

// BeginSend records a send before it is made. Of all processes, only one gets
// to go ahead under a key, unless the send before it surely failed. During a disk
// fault none does, since no other process, and no later one, would know of it.
func (l *Log) BeginSend(s Send, limits SendLimits) (BeginResult, error) {
	return write(l.db, func(t *tx) BeginResult {
		if s.Key != "" {
			l.db.requireDisk(t, errKeysUnavailable)
			if first := l.findByKey(t, s); first.ID != 0 && first.Status != SendFailed && (!limits.SharedKey || first.SameChat(s)) {
				return BeginResult{Taken: true}
			}
		}
		if limits.PerMinute > 0 && s.Verb != limits.Exempt {
			t.correctFutureSends()
			minuteAgo := t.now.Add(-time.Minute).UnixMicro()
			if oldest := value[int64](t, `SELECT `+sendTime+` FROM sends NOT INDEXED WHERE id > ?1 AND `+sendTime+` > ?1
				AND account = ?2 AND (channel = ?3 OR address = ?4) AND verb != ?5 AND status != 'failed' ORDER BY id DESC LIMIT 1 OFFSET ?6`,
				minuteAgo, l.account, s.Channel, s.Address, limits.Exempt, limits.PerMinute-1); oldest != 0 {
				return BeginResult{Wait: time.Duration(oldest-minuteAgo) * time.Microsecond}
			}
		}
		s.Status = SendPending
		return BeginResult{ID: l.insertSend(t, s)}
	})
}

// RecordRefusal records a send that was never made.
func (l *Log) RecordRefusal(s Send) error {
	s.Status = SendFailed
	return l.db.update(func(t *tx) { l.insertSend(t, s) })
}

func (l *Log) insertSend(t *tx, s Send) int64 {
	id := max(t.now.UnixMicro(), value[int64](t, "SELECT coalesce(max(id), 0) + 1 FROM sends"))
	t.exec(`INSERT INTO sends (id, account, channel, address, verb, agent, due, key, digest, process, status, outcome, began)
		VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, nullif(?, ''), ?)`,
		id, l.account, s.Channel, s.Address, s.Verb, s.Agent, max(s.Due.UnixMilli(), 0),
		s.Key, s.Digest, l.db.process, s.Status, string(s.Outcome), t.now.UnixMicro())
	return id
}

// RecordSent adds a message that the agent sent to the history. No consumer gets it.
func (l *Log) RecordSent(m channels.Message) error {
	return l.db.update(func(t *tx) {
		m := l.withOwnUUID(t, m)
		// An echo from the daemon may have come first, and been taken for the phone's.
		for _, echo := range column[int64](t, `UPDATE entries SET origin = ?, deliverable = false, seen = true
			WHERE timestamp = ? AND author = ? AND channel = ? AND kind = ? AND account = ? RETURNING seq`,
			m.Origin, m.Timestamp, m.Author, m.Channel, m.Kind, l.account) {
			t.exec("DELETE FROM queue WHERE consumer IN (SELECT id FROM consumers) AND seq = ?", echo)
		}
		l.appendAll(t, []channels.Message{m}, false)
		if m.Kind == channels.KindMessage {
			l.beginRound(t, m.Channel)
		}
	})
}

// withOwnUUID names the author of the account's own message, whose UUID may have been stored since the caller looked.
func (l *Log) withOwnUUID(t *tx, m channels.Message) channels.Message {
	if m.Author == "" {
		m.Author = value[channels.UUID](t, "SELECT uuid FROM accounts WHERE id = ?", l.account)
	}
	return m
}

// FinishSend records how a send ended, and the chat that it went to.
func (l *Log) FinishSend(s Send, parts []Part) error {
	return l.db.update(func(t *tx) {
		t.exec("UPDATE sends SET channel = ?, status = ?, outcome = ? WHERE id = ?", s.Channel, s.Status, string(s.Outcome), s.ID)
		l.expectReceipts(t, s.ID, parts)
	})
}

// PartsWith returns the ids of all messages of the split send that one is part of, if it is.
func (l *Log) PartsWith(chat channels.ID, part channels.Timestamp) ([]channels.Timestamp, error) {
	return read(l.db, func(t *tx) []channels.Timestamp {
		const longestSend = time.Hour
		stored := value[int64](t, "SELECT "+arrivalTime+" FROM entries WHERE timestamp = ? AND channel = ? AND account = ?", part, chat, l.account)
		return column[channels.Timestamp](t, `SELECT CAST(value AS INTEGER) FROM json_each((SELECT outcome FROM sends
			WHERE channel = ? AND id > ? AND account = ? AND ? IN (SELECT value FROM json_each(outcome, '$.parts'))
			ORDER BY id DESC LIMIT 1), '$.parts')`, chat, stored-longestSend.Microseconds(), l.account, part.String())
	})
}

// CountUnknown returns how many sends of a verb to a chat may or may not have gone out.
func (l *Log) CountUnknown(chat channels.ID, verb string) (int, error) {
	return readValue[int](l.db, "SELECT count(*) FROM sends WHERE channel = ? AND account = ? AND verb = ? AND status = 'unknown'",
		chat, l.account, verb)
}

// CountEdits returns how often a message has been edited.
func (l *Log) CountEdits(chat channels.ID, message channels.Ref) (int, error) {
	return readValue[int](l.db, `SELECT count(*) FROM entries WHERE target_timestamp = ? AND target_timestamp != 0
		AND target_author = ? AND channel = ? AND account = ? AND kind = 'edit'`, message.Timestamp, message.Author, chat, l.account)
}

// Sending reports whether any process is in the middle of a send to a chat.
func (l *Log) Sending(chat channels.ID) (bool, error) {
	return readValue[bool](l.db, `SELECT true FROM sends INDEXED BY sends_pending
		WHERE status = 'pending' AND account = ? AND (channel = ? OR channel = address AND channel NOT LIKE 'signal:%')`,
		l.account, chat)
}

// forgetSends keeps what stops a repeated key from sending twice.
func (l *Log) forgetSends(t *tx, chat channels.ID) {
	t.exec("DELETE FROM sends WHERE channel = ? AND account = ? AND key IS NULL AND status != 'pending'", chat, l.account)
	t.exec("DELETE FROM deliveries WHERE send IN (SELECT id FROM sends WHERE channel = ? AND account = ?)", chat, l.account)
	t.exec("UPDATE sends SET address = channel, outcome = json_remove(outcome, '$.missed', '$.reason') WHERE channel = ? AND account = ?",
		chat, l.account)
}

func (t *tx) dropStaleSends() {
	t.exec("DELETE FROM sends WHERE id < coalesce((SELECT id FROM sends WHERE "+sendTime+" >= ? ORDER BY id LIMIT 1), ?)",
		t.now.Add(-sendTTL).UnixMicro(), int64(math.MaxInt64))
}
