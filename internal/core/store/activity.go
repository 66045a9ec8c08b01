package store

import (
	"slices"

	"signal-mcpl/channels"
)

// maxUnread bounds how far back in a chat unread messages are counted.
const maxUnread = 5000

// Latest returns the last visible message of each chat that has one, without its
// content, the latest to arrive first. The visible function is as in [Query].
func (l *Log) Latest(chats []channels.ID, visible func(channels.Message) bool) ([]Entry, error) {
	return read(l.db, func(t *tx) (latest []Entry) {
		for _, chat := range chats {
			var last Entry
			query, args := l.selection(Query{Chat: chat}, unbounded)
			for r := range t.rows(query, args...) {
				if e, ok := t.scanEntry(r); ok && !e.Erased && visible(e.Message) {
					last, last.Content = e, channels.Content{}
					latest = append(latest, last)
					break
				}
			}
			l.db.requireEntriesAfter(t, last.Seq-1)
		}
		slices.SortFunc(latest, func(a, b Entry) int { return byArrival(b, a) })
		return latest
	})
}

// Unread counts, by author, a chat's messages that no agent has been shown.
func (l *Log) Unread(chat channels.ID) (map[channels.UUID]int, error) {
	return read(l.db, func(t *tx) map[channels.UUID]int {
		l.db.requireEntriesAfter(t, 0)
		return pairs[channels.UUID, int](t, `SELECT author, count(*) FROM (
				SELECT author, seen FROM entries WHERE channel = ? AND account = ? AND kind = 'message' AND content IS NOT NULL
				ORDER BY seq DESC LIMIT ?)
			WHERE NOT seen GROUP BY author`, chat, l.account, maxUnread)
	})
}
