package store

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
