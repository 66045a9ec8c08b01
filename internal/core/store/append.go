package store

import (
	"time"

	"signal-mcpl/channels"
)

// A Batch is what intake has gathered for one commit.
type Batch struct {
	Chats    []channels.Chat
	Messages []channels.Message
	// Consumed messages are stored, so that a replay adds nothing, but queued for nobody.
	Consumed []channels.Message
	Counts   []Count
	Receipts []ReceivedReceipt
	Typing   []Typing
	// Decisions and Rounds come with the messages that they are about.
	Decisions []Decision
	Rounds    map[channels.ID]Rounds

	// Reader is whose Position and Undecided these are.
	Reader Reader
	// Position, unless nil, is how far the stream has been read.
	Position  *Position
	Undecided []Undecided
	// Admitted and Discarded are the ids of undecided messages that have been decided.
	Admitted, Discarded []int64
}

// Empty reports whether there is nothing to store.
func (b Batch) Empty() bool {
	return b.Position == nil && len(b.Typing)+len(b.Consumed) == 0 &&
		len(b.Chats)+len(b.Messages)+len(b.Counts)+len(b.Receipts)+len(b.Undecided)+len(b.Admitted)+len(b.Discarded) == 0
}

// Append stores a batch and queues its messages for every consumer. A message
// that is already in the log is skipped, whichever process stored it.
func (l *Log) Append(batch Batch) error {
	return l.db.update(func(t *tx) {
		l.db.evictOverLimit(t)
		for _, update := range batch.Chats {
			l.mergeChat(t, update)
		}
		for _, count := range batch.Counts {
			l.count(t, count)
		}
		for _, receipt := range batch.Receipts {
			l.recordReceipt(t, receipt)
		}
		l.appendAll(t, batch.Messages, true)
		l.appendAll(t, batch.Consumed, false)
		l.recordTyping(t, batch.Typing)
		l.recordDecisions(t, batch.Decisions)
		l.saveRounds(t, batch.Rounds)
		t.removeUndecided(batch.Admitted, batch.Discarded)
		l.keepUndecided(t, batch.Reader.Name, batch.Undecided)
		if batch.Position != nil {
			l.savePosition(t, batch.Reader, *batch.Position)
		}
	})
}

// An appender adds messages to the log within one transaction.
type appender struct {
	*Log
	t     *tx
	added int
}

func (l *Log) appendAll(t *tx, messages []channels.Message, deliverable bool) {
	if len(messages) == 0 {
		return
	}
	l.db.loadReferred(t, messages)
	a := appender{Log: l, t: t}
	first := t.nextSeq()
	for _, m := range messages {
		a.add(m, deliverable)
	}
	if a.added == 0 {
		return
	}
	t.exec("UPDATE accounts SET entries = entries + ? WHERE id = ?", a.added, l.account)
	t.exec(`INSERT INTO queue (consumer, seq, channel)
		SELECT consumers.id, seq, channel FROM consumers CROSS JOIN entries
		WHERE consumers.account = ? AND seq >= ? AND deliverable AND content IS NOT NULL`, l.account, first)
}

func (t *tx) nextSeq() int64 {
	if t.lastSeq == 0 {
		t.lastSeq = max(t.now.UnixMicro(), value[int64](t, "SELECT coalesce(max(seq), 0) FROM entries"))
	}
	t.lastSeq++
	return t.lastSeq
}

func (a *appender) add(m channels.Message, deliverable bool) {
	switch m.Kind {
	case channels.KindEdit:
		a.edit(m, deliverable)
	case channels.KindDelete:
		a.delete(m, deliverable)
	case KindWithheld:
		a.insertMarker(a.t, channels.Message{Kind: KindWithheld, Channel: m.Channel, Timestamp: m.Timestamp})
	case channels.KindSafetyNumber:
		if !a.reportedSafetyNumber(m) {
			a.insert(m, deliverable)
		}
	default:
		a.insert(a.withOriginals(m), deliverable)
	}
}

// withOriginals points m's references at first versions, and drops a quote's
// copy of a text that the log has.
func (a *appender) withOriginals(m channels.Message) channels.Message {
	if m.Target.Timestamp != 0 {
		if target, found := a.original(a.t, m.Channel, m.Target); found {
			m.Target.Timestamp = target.Timestamp
		}
	}
	if m.Quote != nil {
		if quoted, found := a.original(a.t, m.Channel, m.Quote.Ref); found {
			m.Quote = &channels.Quote{Ref: quoted.Subject()}
		}
	}
	return m
}

func (a *appender) edit(m channels.Message, deliverable bool) {
	old, found := a.original(a.t, m.Channel, m.Target)
	switch {
	case m.Timestamp == m.Target.Timestamp || old.Erased:
		return
	case found:
		m.Target = old.Subject()
	// The daemon lets anybody's edit into a group, member or not.
	case a.isAnothers(m) || (m.Channel.IsGroup() && m.Origin == channels.FromOthers && !a.hasWritten(m)):
		return
	}
	revised := old.Content
	revised.Body, revised.LongText, revised.Links, revised.Revision = m.Body, m.LongText, m.Links, m.Timestamp
	if old.Addressing == nil && m.Addressing != nil {
		revised.Addressing, revised.AddressedBy, revised.Quiet = m.Addressing, m.Timestamp, old.Quiet || m.Quiet
	}
	m.Content = channels.Content{}
	switch {
	case isOutdated(m.Timestamp, old.Revision):
		a.insert(m, false) // a later edit may point to it
	case !a.insert(m, deliverable):
	case found:
		a.t.execErasing("UPDATE entries SET content = ? WHERE seq = ?", encode(a.t, revised), old.Seq)
		a.t.dropQuotes(old.Seq)
	default:
		a.insert(subjectOf(m, revised), false)
		a.t.dropQuotes(a.t.lastSeq)
	}
}

func (a *appender) delete(m channels.Message, deliverable bool) {
	old, found := a.original(a.t, m.Channel, m.Target)
	if found {
		m.Target = old.Subject()
	}
	if old.Erased || (!found && a.isAnothers(m)) || !a.insert(m, deliverable) {
		return
	}
	if !found {
		a.insert(subjectOf(m, channels.Content{}), false)
		old, _ = a.original(a.t, m.Channel, m.Target)
	}
	a.t.erase([]int64{old.Seq}, markerTTL)
	a.t.dropQuotes(old.Seq)
}

// subjectOf makes a placeholder for the message that m changes, which the log never had.
func subjectOf(m channels.Message, content channels.Content) channels.Message {
	return channels.Message{
		Kind: channels.KindMessage, Channel: m.Channel, Author: m.Target.Author, Timestamp: m.Target.Timestamp,
		Origin: m.Origin, ExpiresIn: m.ExpiresIn, Content: content,
	}
}

// isAnothers reports whether the id that m would change is somebody else's.
func (a *appender) isAnothers(m channels.Message) bool {
	return value[bool](a.t, `SELECT true FROM entries WHERE channel = ? AND timestamp = ? AND account = ? AND author != ?`,
		m.Channel, m.Target.Timestamp, a.account, m.Target.Author)
}

func (a *appender) hasWritten(m channels.Message) bool {
	return value[bool](a.t, "SELECT true FROM entries WHERE channel = ? AND author = ? AND account = ? ORDER BY seq DESC LIMIT 1",
		m.Channel, m.Author, a.account)
}

// reportedSafetyNumber reports whether nothing has come from m's author, in any
// chat, since the last such notice. The daemon raises one for each message that it holds back.
func (a *appender) reportedSafetyNumber(m channels.Message) bool {
	latest := value[channels.Kind](a.t, "SELECT kind FROM entries WHERE author = ? AND account = ? ORDER BY seq DESC LIMIT 1", m.Author, a.account)
	return latest == channels.KindSafetyNumber && a.hasWritten(m)
}

// insert reports whether m was new.
func (a *appender) insert(m channels.Message, deliverable bool) bool {
	if m.Kind != channels.KindMessage {
		m.ExpiresIn = 0 // only a message has a text to lose
	}
	// The account has seen its own messages, so their timers are running.
	own := m.Origin != channels.FromOthers
	var expiresAt *int64
	if own && m.ExpiresIn > 0 && (!deliverable || m.Channel.Person() != m.Author) {
		expiresAt = new(a.t.now.Add(time.Duration(m.ExpiresIn) * time.Second).UnixMilli())
	}
	added := a.t.exec(`INSERT OR IGNORE INTO entries (seq, account, channel, author, timestamp, kind, origin,
		target_author, target_timestamp, deliverable, seen, expires_in, expires_at, content, arrived)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		a.t.nextSeq(), a.account, string(m.Channel), string(m.Author), int64(m.Timestamp), string(m.Kind), int64(m.Origin),
		string(m.Target.Author), int64(m.Target.Timestamp), deliverable, own && !deliverable,
		int64(m.ExpiresIn), expiresAt, encode(a.t, m.Content), a.t.now.UnixMicro())
	a.added += added
	return added > 0
}

// insertMarker stores m as if it had been erased, and reports whether it was new.
func (l *Log) insertMarker(t *tx, m channels.Message) bool {
	return t.exec(`INSERT OR IGNORE INTO entries (seq, account, channel, author, timestamp, kind, origin,
			target_author, target_timestamp, deliverable, seen, expires_in, expires_at, arrived)
		VALUES (?, ?, ?, ?, ?, ?, ?, '', 0, false, true, 0, ?, ?)`,
		t.nextSeq(), l.account, m.Channel, m.Author, m.Timestamp, m.Kind, m.Origin, t.now.Add(markerTTL).UnixMilli(), t.now.UnixMicro()) > 0
}
