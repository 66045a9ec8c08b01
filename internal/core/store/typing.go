package store

import (
	"time"

	"signal-mcpl/channels"
)

// Typing says that somebody is writing in a chat. It is kept among the records,
// so that a process which receives nothing learns of it too.
type Typing struct {
	Chat   channels.ID   `json:"-"`
	Author channels.UUID `json:"author"`
	// Timestamp is by the author's clock. A later message of theirs ends the typing.
	Timestamp channels.Timestamp `json:"timestamp"`
	// Until is in Unix milliseconds.
	Until int64 `json:"until"`
}

const typingRecords Records[Typing] = "typing"

// recordTyping keeps the typing in those chats that have a message queued.
func (l *Log) recordTyping(t *tx, all []Typing) {
	for _, typing := range all {
		if !value[bool](t, `SELECT true FROM consumers CROSS JOIN queue INDEXED BY queue_by_chat
			WHERE account = ? AND consumer = consumers.id AND state = 'waiting' AND channel = ?`, l.account, typing.Chat) {
			continue
		}
		t.exec("DELETE FROM records WHERE account = ? AND book = ? AND value ->> 'until' < ?", l.account, typingRecords, t.millis())
		typingRecords.Put(RecordTx{l, t}, Record[Typing]{Key: string(typing.Chat) + " " + string(typing.Author), Channel: typing.Chat, Value: typing})
	}
}

// A QueuedRange is what one chat has queued.
type QueuedRange struct {
	// First and Last are the Seq of its oldest and newest entry, or zero if it has none.
	First, Last int64
	// TypingUntil is when its authors stop typing, unless they say otherwise.
	TypingUntil time.Time
}

// QueuedRange describes the entries that [Listener.Next] would return of a chat.
func (l *Listener) QueuedRange(filter QueueFilter, chat channels.ID) (QueuedRange, error) {
	return read(l.db, func(t *tx) (r QueuedRange) {
		const ours = " FROM queue INDEXED BY queue_by_chat WHERE " + readable + " AND queue.channel = ?5"
		args := append(l.readableArgs(t, filter), chat)
		r.First = value[int64](t, "SELECT seq"+ours+" ORDER BY seq LIMIT 1", args...)
		r.Last = value[int64](t, "SELECT seq"+ours+" ORDER BY seq DESC LIMIT 1", args...)
		// Only the newest entries are looked at, so that a long queue costs no more.
		r.TypingUntil = time.UnixMilli(value[int64](t, `SELECT coalesce(max(records.value ->> 'until'), 0) FROM records
			WHERE account = ?6 AND book = ?7 AND records.channel = ?5 AND records.value ->> 'timestamp' > (
				SELECT max(timestamp) FROM entries WHERE +author = records.value ->> 'author'
				AND seq IN (SELECT seq`+ours+` ORDER BY seq DESC LIMIT 100))`, append(args, l.account, typingRecords)...))
		return r
	})
}
