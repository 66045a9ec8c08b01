package store

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"signal-mcpl/channels"
)

// maxPageOverrun bounds how far a page runs past its limit, to end at an id that means one message.
const maxPageOverrun = 100

// maxPageBytes is how much content ends a page before its limit.
const maxPageBytes = 4 << 20

// A Query selects messages from the history. Zero fields select everything.
type Query struct {
	Chat    channels.ID
	Authors []channels.UUID
	// Words must all be in a message, in any letter case and with any accents.
	Words string
	// Before and After are exclusive. Each is the place in the log of the message
	// with that id or, if there is none, a time. With After alone, the page starts
	// there; otherwise it ends at Before.
	Before, After channels.Timestamp
	// ID, in their place, selects the messages with that id.
	ID    channels.Timestamp
	Limit int
	// Visible says whether the reader may see an entry, of which it must not
	// use the content. It must not call the store.
	Visible func(channels.Message) bool
}

// Forward reports whether the page starts at After, rather than ends at Before.
func (q Query) Forward() bool { return q.After != 0 && q.Before == 0 }

// A Page is a stretch of history, in order of arrival.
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

// bounds are a query's limits, all exclusive.
type bounds struct {
	afterSeq, beforeSeq   int64
	afterTime, beforeTime channels.Timestamp
}

var unbounded = bounds{beforeSeq: math.MaxInt64, beforeTime: math.MaxInt64}

func (l *Log) boundsOf(t *tx, q Query) bounds {
	b := unbounded
	if q.ID != 0 {
		b.beforeSeq = 0
		if seqs := l.seqsWithID(t, q, q.ID); len(seqs) > 0 {
			b.afterSeq, b.beforeSeq = slices.Min(seqs)-1, slices.Max(seqs)+1
		}
		return b
	}
	if seqs := l.seqsWithID(t, q, q.Before); len(seqs) > 0 {
		b.beforeSeq = slices.Min(seqs)
	} else if q.Before != 0 {
		b.beforeTime = q.Before
	}
	if seqs := l.seqsWithID(t, q, q.After); len(seqs) > 0 {
		b.afterSeq = slices.Max(seqs)
	} else if q.After != 0 {
		b.afterTime = q.After
		b.afterSeq = (min(int64(q.After), math.MaxInt64/1000) - clockTolerance.Milliseconds()) * 1000
	}
	return b
}

// seqsWithID returns the entries, erased or not, that an id means to a reader.
// They are several if people wrote in the same millisecond.
func (l *Log) seqsWithID(t *tx, q Query, id channels.Timestamp) (seqs []int64) {
	for r := range t.rows(`SELECT seq, channel, author, kind, origin FROM entries
		WHERE timestamp = ?1 AND ?2 IN ('', channel) AND account = ?3`, id, q.Chat, l.account) {
		var e Entry
		if r.scan(&e.Seq, &e.Channel, &e.Author, &e.Kind, &e.Origin) && q.Visible(e.Message) {
			seqs = append(seqs, e.Seq)
		}
	}
	return seqs
}

func (l *Log) selection(q Query, b bounds) (query string, args []any) {
	from, place := "entries INDEXED BY entries_with_content", "seq"
	switch {
	case q.Words != "":
		from, place = "search CROSS JOIN entries ON seq = search.rowid", "search.rowid"
	case q.Chat != "":
		from = "entries INDEXED BY entries_by_chat"
	case len(q.Authors) == 1:
		from = "entries INDEXED BY entries_by_author"
	}
	query = "SELECT " + entryColumns + " FROM " + from + " WHERE " + place + " > ? AND " + place + " < ?" +
		" AND account = ? AND kind = 'message' AND content IS NOT NULL"
	args = []any{b.afterSeq, b.beforeSeq, l.account}
	where := func(condition string, values ...any) { query, args = query+" AND "+condition, append(args, values...) }
	if b.afterTime != 0 || b.beforeTime != math.MaxInt64 {
		// A message was not written after it arrived, whatever its phone says.
		where("iif(timestamp > "+arrivalTime+" / 1000 + ?, "+arrivalTime+" / 1000, timestamp) BETWEEN ? + 1 AND ? - 1",
			clockTolerance.Milliseconds(), b.afterTime, b.beforeTime)
	}
	if q.ID != 0 {
		where("timestamp = ?", q.ID)
	}
	if q.Words != "" {
		where("search MATCH ?", match(q))
	}
	if q.Chat != "" {
		where("channel = ?", q.Chat)
	}
	if len(q.Authors) == 1 {
		where("author = ?", q.Authors[0])
	} else if q.Authors != nil {
		where("author IN (SELECT value FROM json_each(?))", list(q.Authors))
	}
	if !q.Forward() {
		place += " DESC"
	}
	return query + " ORDER BY " + place, args
}

// History returns messages as they now read, in both directions. During a disk
// fault, it fails if the page reaches further back than memory does.
func (l *Log) History(q Query) (Page, error) {
	for behind := q.Words != ""; behind; {
		var err error
		if behind, err = l.db.Index(); err != nil {
			return Page{}, err
		}
	}
	return read(l.db, func(t *tx) Page {
		var page Page
		size := 0
		b := l.boundsOf(t, q)
		query, args := l.selection(q, b)
		for r := range t.rows(query, args...) {
			e, ok := t.scanEntry(r)
			if !ok || e.Erased || !q.Visible(e.Message) {
				continue
			}
			if page.More = l.isFull(t, q, page); page.More {
				break
			}
			l.complete(t, &e)
			page.Messages = append(page.Messages, HistoryEntry{e, l.reactions(t, e, q.Visible)})
			if size += e.bytes; size > maxPageBytes {
				q.Limit = min(q.Limit, len(page.Messages))
			}
		}
		if !q.Forward() {
			slices.Reverse(page.Messages)
			if page.More && len(page.Messages) > 0 {
				b.afterSeq = page.Messages[0].Seq - 1
			}
		}
		l.db.requireEntriesAfter(t, b.afterSeq)
		return page
	})
}

// isFull reports whether a page may end. The next starts past every message with
// the id of its last, so it must not end while one of those is still to come.
func (l *Log) isFull(t *tx, q Query, page Page) bool {
	n := len(page.Messages)
	if n < q.Limit || n == 0 || n >= q.Limit+maxPageOverrun {
		return n >= q.Limit
	}
	last := page.Messages[n-1]
	return !slices.ContainsFunc(l.seqsWithID(t, q, last.Timestamp), func(seq int64) bool {
		return seq != last.Seq && seq > last.Seq == q.Forward()
	})
}

// reactions returns each person's latest reaction to a message, unless they took it back.
func (l *Log) reactions(t *tx, to Entry, visible func(channels.Message) bool) []channels.Message {
	latest := map[channels.UUID]Entry{}
	for r := range t.rows(`SELECT `+entryColumns+` FROM entries INDEXED BY entries_by_target
		WHERE target_timestamp = ? AND target_timestamp != 0 AND target_author = ? AND channel = ? AND account = ?
		AND kind = 'reaction' AND content IS NOT NULL ORDER BY seq`, to.Timestamp, to.Author, to.Channel, l.account) {
		if reaction, _ := t.scanEntry(r); !isOutdated(reaction.Timestamp, latest[reaction.Author].Timestamp) {
			latest[reaction.Author] = reaction
		}
	}
	var current []channels.Message
	for _, reaction := range slices.SortedFunc(maps.Values(latest), byArrival) {
		if !reaction.Removed && visible(reaction.Message) {
			current = append(current, reaction.Message)
		}
	}
	return current
}

func byArrival(a, b Entry) int { return cmp.Compare(a.Seq, b.Seq) }
