package store

import (
	"database/sql"

	"signal-mcpl/channels"
	"signal-mcpl/markdown"
)

// An Entry is a message in the log.
type Entry struct {
	// Seq orders entries by arrival.
	Seq int64
	channels.Message
	// Erased is set for a marker, which has no content.
	Erased bool
	// Answered is set for an edit if an agent wrote in the chat between its message and it.
	Answered bool
	// bytes is the size of its content as stored, and of the entries' that it shows.
	bytes int
}

const entryColumns = `seq, entries.channel, author, timestamp, kind, origin, target_author, target_timestamp, expires_in,
	expires_at, content`

// scanEntry reads entryColumns, then any further ones.
func (t *tx) scanEntry(r row, further ...any) (Entry, bool) {
	// database/sql would reach the named types by reflection, at several times the cost.
	var seq, timestamp, origin, targetTimestamp, expiresIn int64
	var channel, author, kind, targetAuthor string
	var expiresAt sql.NullInt64
	var content []byte
	columns := []any{&seq, &channel, &author, &timestamp, &kind, &origin, &targetAuthor, &targetTimestamp, &expiresIn, &expiresAt, &content}
	if !r.scan(append(columns, further...)...) {
		return Entry{}, false
	}
	if expiresAt.Valid && expiresAt.Int64 <= t.millis() {
		content = nil // its time is up, so it reads as erased even before it is
	}
	return Entry{Seq: seq, Erased: content == nil, bytes: len(content), Message: channels.Message{
		Kind:      channels.Kind(kind),
		Channel:   channels.ID(channel),
		Author:    channels.UUID(author),
		Timestamp: channels.Timestamp(timestamp),
		Origin:    channels.Origin(origin),
		Target:    channels.Ref{Author: channels.UUID(targetAuthor), Timestamp: channels.Timestamp(targetTimestamp)},
		ExpiresIn: int(expiresIn),
		Content:   decode[channels.Content](t, content),
	}}, true
}

// original finds a message by its own timestamp or by that of one of its edits.
func (l *Log) original(t *tx, chat channels.ID, ref channels.Ref) (Entry, bool) {
	find := func(ref channels.Ref) (Entry, bool) {
		return t.scanEntry(t.row(`SELECT `+entryColumns+` FROM entries
			WHERE timestamp = ? AND author = ? AND channel = ? AND account = ? AND kind IN ('message', 'edit')
			ORDER BY kind DESC`, ref.Timestamp, ref.Author, chat, l.account))
	}
	e, found := find(ref)
	if found && e.Kind == channels.KindEdit {
		e, found = find(e.Target) // a stored edit points at the first version
	}
	return e, found && e.Kind == channels.KindMessage
}

// complete fills in what an entry shows of other entries. Text is stored only
// with its own message, so erasing that erases it everywhere.
func (l *Log) complete(t *tx, e *Entry) {
	switch e.Kind {
	case channels.KindEdit:
		subject, found := l.original(t, e.Channel, e.Target)
		e.Content, e.Erased = subject.Content, subject.Erased || !found
		e.bytes += subject.bytes
		e.Answered = found && value[bool](t, `SELECT true FROM entries INDEXED BY entries_by_chat
			WHERE channel = ? AND content IS NOT NULL AND seq > ? AND seq < ? AND account = ? AND origin = ? LIMIT 1`,
			e.Channel, subject.Seq, e.Seq, l.account, channels.FromAgent)
	case channels.KindVote, channels.KindPollEnd:
		poll, _ := l.original(t, e.Channel, e.Target)
		e.Poll = poll.Poll
		e.bytes += poll.bytes
	}
	if quote := e.Quote; quote != nil {
		if quoted, found := l.original(t, e.Channel, quote.Ref); found {
			quote.Body, quote.File, quote.Gone = quoted.Body.Clamp(), "", quoted.Erased
			quote.Thumbnail = nil
			e.bytes += quoted.bytes
			quote.ByAgent = quoted.Origin == channels.FromAgent
			if quoted.Poll != nil {
				quote.Body = markdown.Text{Plain: quoted.Poll.Question}
			}
			if len(quoted.Attachments) > 0 {
				quote.File, quote.Fetchable = quoted.Attachments[0].Label(), quoted.Attachments[0].ID != ""
			}
		}
	}
}

// Find returns the messages of a chat that have a given id, which is more than
// one only if people wrote in the same millisecond.
func (l *Log) Find(chat channels.ID, id channels.Timestamp) ([]Entry, error) {
	return read(l.db, func(t *tx) []Entry {
		unreadable := l.db.loadFromDisk(t, []channels.Timestamp{id})
		var found []Entry
		for _, author := range column[channels.UUID](t, `SELECT DISTINCT author FROM entries
			WHERE channel = ? AND timestamp = ? AND account = ? AND kind IN ('message', 'edit')`, chat, id, l.account) {
			if e, ok := l.original(t, chat, channels.Ref{Author: author, Timestamp: id}); ok {
				found = append(found, e)
			}
		}
		if len(found) == 0 && unreadable != nil {
			t.fail(errHistoryUnavailable)
		}
		return found
	})
}

// ReplaceLongText stores the whole text of a message, unless it has been edited
// or erased since its long-text file was named.
func (l *Log) ReplaceLongText(chat channels.ID, message channels.Ref, file string, body markdown.Text) error {
	return l.db.update(func(t *tx) {
		if e, _ := l.original(t, chat, message); e.LongText != nil && e.LongText.ID == file {
			e.Body, e.LongText = body, nil
			t.exec("UPDATE entries SET content = ? WHERE seq = ?", encode(t, e.Content), e.Seq)
		}
	})
}
