package store

import "signal-mcpl/channels"

// maxUnread bounds how far back in a chat unread messages are counted.
const maxUnread = 5000

// Latest returns the timestamp of the newest message that is visible in each
// chat that has one. The visible function is as in [Query].
func (l *Log) Latest(chats []channels.ID, visible func(channels.Message) bool) (map[channels.ID]channels.Timestamp, error) {
	return read(l.db, func(t *tx) map[channels.ID]channels.Timestamp {
		latest := map[channels.ID]channels.Timestamp{}
		for _, chat := range chats {
			query, args := l.selection(Query{Chat: chat})
			for r := range t.rows(query, args...) {
				if e, ok := t.scanEntry(r); ok && !e.Erased && visible(e.Message) {
					latest[chat] = e.Timestamp
					break
				}
			}
		}
		return latest
	})
}

// Unread counts, by author, a chat's messages that no agent has been shown.
func (l *Log) Unread(chat channels.ID) (map[channels.UUID]int, error) {
	return read(l.db, func(t *tx) map[channels.UUID]int {
		return countBy[channels.UUID](t, `SELECT author, count(*) FROM (
				SELECT author, seen FROM entries WHERE channel = ? AND account = ? AND kind = 'message' AND content IS NOT NULL
				ORDER BY timestamp DESC LIMIT ?)
			WHERE NOT seen GROUP BY author`, chat, l.account, maxUnread)
	})
}
