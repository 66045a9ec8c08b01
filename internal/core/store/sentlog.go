package store

import "signal-mcpl/channels"

// A Part is one message of a send, and the people whom Signal did and didn't accept it for.
type Part struct {
	Timestamp       channels.Timestamp
	Reached, Missed []channels.UUID
}

// A ReceivedReceipt is a receipt for some of the account's messages.
type ReceivedReceipt struct {
	From     channels.UUID
	Messages []channels.Timestamp
	Read     bool
}

// How far a message has got with one person.
const (
	levelMissed    = -1
	levelSent      = 0
	levelDelivered = 1
	levelRead      = 2
)

// A receipt can overtake the daemon's answer, so while a send is under way it is
// kept without one. Otherwise it counts only from somebody who was sent that message,
// or who may yet turn out to own the number that it was sent to.
const anyPending = "EXISTS (SELECT 1 FROM sends INDEXED BY sends_pending WHERE status = 'pending')"

func (l *Log) recordReceipt(t *tx, receipt ReceivedReceipt) {
	level := levelDelivered
	if receipt.Read {
		level = levelRead
	}
	t.exec(`INSERT INTO deliveries SELECT ?1, value, ?2, NULL, ?3 FROM json_each(?4)
		WHERE `+anyPending+` OR EXISTS (SELECT 1 FROM deliveries WHERE account = ?1 AND timestamp = value
			AND (person = ?2 OR person GLOB '+*'))
		ON CONFLICT DO UPDATE SET level = excluded.level WHERE level BETWEEN ?5 AND excluded.level - 1`,
		l.account, receipt.From, level, list(receipt.Messages), levelSent)
}

func (l *Log) expectReceipts(t *tx, send int64, parts []Part) {
	defer l.moveIfResolved(t, value[channels.ID](t, "SELECT channel FROM sends WHERE id = ?", send))
	for _, part := range parts {
		t.exec(`INSERT INTO deliveries SELECT ?, ?, value, ?, ? FROM json_each(?) WHERE true
			ON CONFLICT DO UPDATE SET send = excluded.send`, l.account, part.Timestamp, send, levelSent, list(part.Reached))
		t.exec("INSERT OR REPLACE INTO deliveries SELECT ?, ?, value, ?, ? FROM json_each(?)",
			l.account, part.Timestamp, send, levelMissed, list(part.Missed))
	}
	t.exec(`DELETE FROM deliveries AS early WHERE send IS NULL AND NOT ` + anyPending + ` AND NOT EXISTS (
		SELECT 1 FROM deliveries WHERE account = early.account AND timestamp = early.timestamp AND person GLOB '+*')`)
}

// A SendProgress is a send with what receipts say of it.
type SendProgress struct {
	Send
	// These count the people for whom every part has got at least that far.
	Reached, Delivered, Read int
	// Missed counts those who lack a part.
	Missed int
}

// SendsWithProgress returns the latest sends that are visible, newest first. The function
// must not call the store.
func (l *Log) SendsWithProgress(limit int, visible func(Send) bool) ([]SendProgress, error) {
	return read(l.db, func(t *tx) (sends []SendProgress) {
		for r := range t.rows("SELECT "+sendColumns+" FROM sends WHERE account = ? ORDER BY id DESC", l.account) {
			if len(sends) == limit {
				break
			}
			if send := (SendProgress{Send: scanSend(r)}); visible(send.Send) {
				t.row(`SELECT sum(level >= ?), sum(level >= ?), sum(level >= ?), sum(level = ?)
					FROM (SELECT min(level) AS level FROM deliveries WHERE send = ? GROUP BY person) HAVING count(*) > 0`,
					levelSent, levelDelivered, levelRead, levelMissed, send.ID,
				).scan(&send.Reached, &send.Delivered, &send.Read, &send.Missed)
				sends = append(sends, send)
			}
		}
		return sends
	})
}
