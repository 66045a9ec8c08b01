package store

import (
	"time"

	"signal-mcpl/channels"
)

// roundsTTL is how long the rounds of a silent chat are kept.
const roundsTTL = time.Hour

// Rounds are the turns that an agent and one sender have lately taken in a chat.
type Rounds struct {
	Sender channels.UUID
	Count  int
	// Sent is when an agent last wrote there. The log sets it.
	Sent time.Time
	// First and Counted are the values of Sent that began the first round and the last.
	First, Counted time.Time
	// Heard is when the sender last wrote.
	Heard time.Time
}

// Rounds returns those of the chats that an agent has lately written to.
func (l *Log) Rounds() (map[channels.ID]Rounds, error) {
	return read(l.db, func(t *tx) map[channels.ID]Rounds {
		all := map[channels.ID]Rounds{}
		for r := range t.rows(`SELECT channel, sender, count, sent, first, counted, heard FROM rounds
			WHERE account = ? AND max(sent, heard) > ?`, l.account, t.now.Add(-roundsTTL).UnixMicro()) {
			var chat, sender string
			var count, sent, first, counted, heard int64
			r.scan(&chat, &sender, &count, &sent, &first, &counted, &heard)
			all[channels.ID(chat)] = Rounds{
				Sender: channels.UUID(sender), Count: int(count), Sent: time.UnixMicro(sent),
				First: time.UnixMicro(first), Counted: time.UnixMicro(counted), Heard: time.UnixMicro(heard),
			}
		}
		return all
	})
}

// beginRound records that an agent has written in a chat.
func (l *Log) beginRound(t *tx, chat channels.ID) {
	t.exec("DELETE FROM rounds WHERE max(sent, heard) <= ?", t.now.Add(-roundsTTL).UnixMicro())
	t.exec(`INSERT INTO rounds VALUES (?1, ?2, '', 0, ?3, 0, 0, 0) ON CONFLICT DO UPDATE SET sent = max(?3, sent + 1)`,
		l.account, chat, t.now.UnixMicro())
}

func (l *Log) saveRounds(t *tx, rounds map[channels.ID]Rounds) {
	for chat, r := range rounds {
		t.exec("UPDATE rounds SET sender = ?, count = ?, first = ?, counted = ?, heard = ? WHERE account = ? AND channel = ?",
			r.Sender, r.Count, r.First.UnixMicro(), r.Counted.UnixMicro(), r.Heard.UnixMicro(), l.account, chat)
	}
}
