package store

import "signal-mcpl/channels"

// The daemon sends to a number that it has never met without learning its UUID.
// Until the two are tied, the number is used as the id of the chat and of the person.

// maxNumbersWrittenTo bounds the numbers of one lookup.
const maxNumbersWrittenTo = 50

// NumbersWrittenTo returns the numbers without a UUID that were last written to,
// and the id of the latest send to any of them.
func (l *Log) NumbersWrittenTo() (numbers []string, latestSend int64, err error) {
	numbers, err = read(l.db, func(t *tx) (numbers []string) {
		const toNumbers = " FROM sends WHERE account = ? AND channel GLOB '+*' AND status != 'failed'"
		// Intake asks for each message, and even a sort of no rows takes a while.
		if !value[bool](t, "SELECT true"+toNumbers, l.account) {
			return nil
		}
		for r := range t.rows("SELECT channel, max(id)"+toNumbers+" GROUP BY channel ORDER BY 2 DESC LIMIT ?", l.account, maxNumbersWrittenTo) {
			var number string
			var send int64
			r.scan(&number, &send)
			numbers, latestSend = append(numbers, number), max(latestSend, send)
		}
		return numbers
	})
	return numbers, latestSend, err
}

// moveToChat moves what is kept under a number to the chat of its owner.
func (l *Log) moveToChat(t *tx, number string, chat channels.ID) {
	l.moveOverride(t, number, chat)
	t.exec(`UPDATE OR IGNORE records SET channel = ?1, key = iif(key = ?2, ?1, key) WHERE account = ?3 AND channel = ?2`,
		chat, number, l.account)
	sends := column[int64](t, "UPDATE sends SET channel = ? WHERE account = ? AND channel = ? AND channel GLOB '+*' RETURNING id",
		chat, l.account, number)
	if len(sends) == 0 {
		return
	}
	t.exec("UPDATE OR IGNORE entries SET channel = ? WHERE channel = ? AND channel GLOB '+*' AND account = ?", chat, number, l.account)
	// Their receipts may have come before anybody knew whose they were.
	t.exec(`UPDATE OR REPLACE deliveries AS sent SET person = ?1, level = coalesce(
			(SELECT level FROM deliveries WHERE account = sent.account AND timestamp = sent.timestamp AND person = ?1), level)
		WHERE send IN (SELECT value FROM json_each(?2)) AND person = ?3`, chat.Person(), list(sends), number)
}

// moveIfResolved is for a send to a number, whose owner may have been found while it was under way.
func (l *Log) moveIfResolved(t *tx, address channels.ID) {
	if !address.IsNumber() {
		return
	}
	chat := value[channels.ID](t, "SELECT channel FROM chats WHERE account = ? AND number = ? ORDER BY revision DESC", l.account, address)
	if chat != "" {
		l.moveToChat(t, string(address), chat)
	}
}

// requeueUnheard is for what a process with looser settings stored before its author's number was known.
func (l *Log) requeueUnheard(t *tx, author channels.UUID) {
	t.exec(`UPDATE queue INDEXED BY queue_unheard SET state = 'waiting', refusal = '' WHERE state = 'unheard'
		AND EXISTS (SELECT 1 FROM entries WHERE seq = queue.seq AND author = ? AND account = ?)`, author, l.account)
}
