package store

import (
	"cmp"
	"math"
	"slices"

	"signal-mcpl/channels"
)

// A Query selects messages from the history. Zero fields select everything.
type Query struct {
	Chat    channels.ID
	Authors []channels.UUID
	// Words must all be in a message, in any letter case and with any accents.
	Words string
	// Before and After are exclusive. With After alone, the page starts there;
	// otherwise it ends at Before.
	Before, After channels.Timestamp
	Limit         int
	// Visible says whether the reader may see an entry, of which it must not
	// use the content. It must not call the store.
	Visible func(channels.Message) bool
}

// Forward reports whether the page starts at After, rather than ends at Before.
func (q Query) Forward() bool { return q.After != 0 && q.Before == 0 }

// A Page is a stretch of history, oldest first.
type Page struct {
	Messages []HistoryEntry
	// More is set if the history goes on past the page.
	More bool
}

// A HistoryEntry is a message with its current reactions.
type HistoryEntry struct {
	Entry
	Reactions []channels.Message
}

func (l *Log) selection(q Query) (query string, args []any) {
	query, order := " FROM entries WHERE timestamp > ? AND timestamp < ?", "timestamp"
	args = []any{q.After, cmp.Or(q.Before, math.MaxInt64)}
	if q.Words != "" {
		query = " FROM search CROSS JOIN entries ON seq = entry WHERE search.rowid >= ? AND search.rowid < ? AND search MATCH ?"
		args, order = []any{searchRow(q.After + 1), searchRow(cmp.Or(q.Before, math.MaxInt64)), match(q)}, "search.rowid"
	}
	if q.Chat != "" {
		query, args = query+" AND channel = ?", append(args, q.Chat)
	}
	if q.Authors != nil {
		query, args = query+" AND author IN (SELECT value FROM json_each(?))", append(args, list(q.Authors))
	}
	if !q.Forward() {
		order += " DESC"
	}
	query, args = query+" AND account = ? AND kind = 'message' AND content IS NOT NULL", append(args, l.account)
	return "SELECT " + entryColumns + query + " ORDER BY " + order, args
}

// History returns messages as they now read, in both directions.
func (l *Log) History(q Query) (Page, error) {
	for behind := q.Words != ""; behind; {
		var err error
		if behind, err = l.db.Index(); err != nil {
			return Page{}, err
		}
	}
	query, args := l.selection(q)
	return read(l.db, func(t *tx) Page {
		var page Page
		for r := range t.rows(query, args...) {
			e, ok := t.scanEntry(r)
			if !ok || e.Erased || !q.Visible(e.Message) {
				continue
			}
			// A page never ends between messages that share an id, or the next would skip one.
			if n := len(page.Messages); n >= q.Limit && (n == 0 || page.Messages[n-1].Timestamp != e.Timestamp) {
				page.More = true
				break
			}
			l.complete(t, &e)
			page.Messages = append(page.Messages, HistoryEntry{e, l.reactions(t, e, q.Visible)})
		}
		if !q.Forward() {
			slices.Reverse(page.Messages)
		}
		return page
	})
}

// reactions returns each person's latest reaction to a message, unless they took it back.
func (l *Log) reactions(t *tx, to Entry, visible func(channels.Message) bool) []channels.Message {
	var current []channels.Message
	for r := range t.rows(`SELECT `+entryColumns+` FROM entries INDEXED BY entries_by_target
		WHERE target_timestamp = ? AND target_timestamp != 0 AND target_author = ? AND channel = ? AND account = ?
		AND kind = 'reaction' AND content IS NOT NULL ORDER BY timestamp`, to.Timestamp, to.Author, to.Channel, l.account) {
		reaction, _ := t.scanEntry(r)
		current = slices.DeleteFunc(current, func(m channels.Message) bool { return m.Author == reaction.Author })
		if !reaction.Removed && visible(reaction.Message) {
			current = append(current, reaction.Message)
		}
	}
	return current
}
