package store

import (
	"time"

	"signal-mcpl/channels"
)

// The bounds on messages from senders who may be strangers, for each reader.
const (
	// MaxUnidentified is how many such messages are kept in all.
	MaxUnidentified            = 10_000
	maxUnidentifiedBytes       = 32 << 20
	maxUnidentifiedPerSender   = 100
	maxUnidentifiedSenderBytes = 1 << 20
	unidentifiedTTL            = 24 * time.Hour
)

// reasonUnidentified is counted for a message that passed one of those bounds.
const reasonUnidentified = "sender could not be tied to a listed number"

// DeferAllReader names a reader that decides nothing. The next reader takes its undecided messages away.
const DeferAllReader = "holding"

// An Undecided message was read, but can't be admitted or dropped yet. It is
// kept apart from the log, where no agent can reach it. Its JSON form is stored.
type Undecided struct {
	ID int64 `json:"-"`
	// Unidentified is set if the sender may be a stranger. Only such messages
	// are bounded; the others wait for a moment, behind a send or a lookup.
	Unidentified bool `json:"-"`
	// Bytes is its size as stored.
	Bytes int `json:"-"`

	Message    channels.Message `json:"message"`
	Sender     channels.Person  `json:"sender"`
	Peer       channels.Person  `json:"peer"`
	Chat       channels.Chat    `json:"chat"`
	ServerTime time.Time        `json:"posted"`
}

func (l *Log) keepUndecided(t *tx, reader string, messages []Undecided) {
	unidentified := false
	for _, u := range messages {
		m, envelope, ttl := u.Message, encode(t, u), markerTTL
		if u.Unidentified {
			// A sender's first messages are the ones to keep.
			if value[bool](t, `SELECT count(*) >= ? OR total(bytes) + ? > ? FROM undecided
				WHERE account = ? AND reader = ? AND author = ? AND unidentified`,
				maxUnidentifiedPerSender, len(envelope), maxUnidentifiedSenderBytes, l.account, reader, m.Author) {
				l.count(t, Count{Kind: Dropped, Reason: reasonUnidentified, Count: 1})
				continue
			}
			unidentified, ttl = true, unidentifiedTTL
		}
		t.exec(`INSERT OR IGNORE INTO undecided (account, reader, channel, author, timestamp, kind, unidentified, bytes, expires_at, envelope)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			l.account, reader, m.Channel, m.Author, m.Timestamp, m.Kind, u.Unidentified, len(envelope), t.now.Add(ttl).UnixMilli(), envelope)
	}
	if unidentified {
		l.evictUnidentified(t, reader)
	}
}

// evictUnidentified takes from the senders who hold the most bytes, so that one
// who floods evicts nobody who wrote less.
func (l *Log) evictUnidentified(t *tx, reader string) {
	const ours = " FROM undecided WHERE account = ?1 AND reader = ?2 AND unidentified"
	if !value[bool](t, "SELECT count(*) > ?3 OR total(bytes) > ?4"+ours, l.account, reader, MaxUnidentified, maxUnidentifiedBytes) {
		return
	}
	evicted := t.execErasing(`DELETE FROM undecided WHERE id IN (SELECT id FROM (
			SELECT id, count(*) OVER fair AS messages, sum(bytes) OVER fair AS bytes
			FROM (SELECT id, bytes, sum(bytes) OVER (PARTITION BY author ORDER BY id) >> 10 AS held,
				count(*) OVER (PARTITION BY author ORDER BY id) AS place`+ours+`)
			WINDOW fair AS (ORDER BY held, place, id DESC))
		WHERE messages > ?3 OR bytes > ?4)`, l.account, reader, MaxUnidentified, maxUnidentifiedBytes)
	l.count(t, Count{Kind: Dropped, Reason: reasonUnidentified, Count: evicted})
}

func (t *tx) removeUndecided(admitted, discarded []int64) {
	const remove = "DELETE FROM undecided WHERE id IN (SELECT value FROM json_each(?))"
	if len(admitted) > 0 {
		t.exec(remove, list(admitted))
	}
	if len(discarded) > 0 {
		t.execErasing(remove, list(discarded))
	}
}

// expireUndecided reports whether there may be more to do.
func (t *tx) expireUndecided() bool {
	accounts := column[int64](t, `DELETE FROM undecided WHERE id IN (SELECT id FROM undecided WHERE expires_at <= ? LIMIT ?)
		RETURNING account`, t.millis(), markerChunk)
	for _, account := range accounts {
		(&Log{account: account}).count(t, Count{Kind: Dropped, Reason: reasonUnidentified, Count: 1})
		t.conn.walHasErased = true
	}
	return len(accounts) == markerChunk
}

// AdoptUndecided gives a reader a copy of what readers with other settings have
// left undecided, since its own may admit that. It returns the first message
// that each sender has waiting in each chat, without its content.
func (l *Log) AdoptUndecided(reader string) ([]Undecided, error) {
	return write(l.db, func(t *tx) []Undecided {
		t.exec(`INSERT OR IGNORE INTO undecided (account, reader, channel, author, timestamp, kind, unidentified, bytes, expires_at, envelope)
			SELECT account, ?2, channel, author, timestamp, kind, unidentified, bytes, expires_at, envelope FROM undecided AS theirs
			WHERE account = ?1 AND reader != ?2 AND NOT EXISTS (SELECT 1 FROM entries WHERE timestamp = theirs.timestamp
				AND author = theirs.author AND channel = theirs.channel AND kind = theirs.kind AND account = ?1)
			ORDER BY id`, l.account, reader)
		t.execErasing("DELETE FROM undecided WHERE account = ? AND reader = ?", l.account, DeferAllReader)
		return collect(t.rows(`SELECT id, unidentified, envelope FROM undecided WHERE id IN (
			SELECT min(id) FROM undecided WHERE account = ? AND reader = ? GROUP BY author, channel) ORDER BY id`, l.account, reader), func(r row) Undecided {
			first := t.scanUndecided(r)
			first.Message.Content = channels.Content{}
			return first
		})
	})
}

// UndecidedFrom returns the oldest messages that a sender has waiting in a chat, and whether there are more.
func (l *Log) UndecidedFrom(reader string, chat channels.ID, author channels.UUID, limit int) (oldest []Undecided, more bool, err error) {
	oldest, err = read(l.db, func(t *tx) []Undecided {
		var ids []int64
		ids, more = t.chunk(limit, maxBatchBytes, `SELECT id, bytes FROM undecided
			WHERE author = ? AND channel = ? AND account = ? AND reader = ? AND expires_at > ? ORDER BY id LIMIT ?`,
			author, chat, l.account, reader, t.millis(), limit+1)
		return collect(t.rows("SELECT id, unidentified, envelope FROM undecided WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id",
			list(ids)), t.scanUndecided)
	})
	return oldest, more, err
}

func (t *tx) scanUndecided(r row) Undecided {
	var id int64
	var unidentified bool
	var envelope []byte
	r.scan(&id, &unidentified, &envelope)
	u := decode[Undecided](t, envelope)
	u.ID, u.Unidentified, u.Bytes = id, unidentified, len(envelope)
	return u
}
