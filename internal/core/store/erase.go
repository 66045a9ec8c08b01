package store

import (
	"cmp"
	"database/sql"
	"time"

	"signal-mcpl/channels"
)

const (
	// Signal's servers keep an undelivered message for about this long.
	markerTTL = 30 * 24 * time.Hour
	// A pruned entry's marker only has to outlast a slower process, unless the
	// history is so short that the daemon may still replay the message.
	prunedMarkerTTL = time.Hour
	replayedEvents  = 1000
	// These keep each transaction short, so that intake gets its turn. Nearly all
	// the cost of erasing is in the search index, and goes by the number of words.
	eraseChunk  = 100
	eraseBytes  = 16 << 10
	markerChunk = 500
	// pruneWindow bounds how far pruning looks for entries that nobody waits for.
	pruneWindow = 10_000
)

// chunk returns the first seqs of a query for seqs and sizes: at least one, and no more
// than fit both limits. It reports whether it left any.
func (t *tx) chunk(maxEntries, maxBytes int, query string, args ...any) (seqs []int64, more bool) {
	var bytes int64
	for r := range t.rows(query, args...) {
		var seq int64
		var size sql.NullInt64
		r.scan(&seq, &size)
		if bytes += size.Int64; len(seqs) == maxEntries || (len(seqs) > 0 && bytes > int64(maxBytes)) {
			return seqs, true
		}
		seqs = append(seqs, seq)
	}
	return seqs, false
}

// erase turns entries into markers.
func (t *tx) erase(seqs []int64, ttl time.Duration) {
	if len(seqs) > 0 {
		t.execErasing("UPDATE entries SET content = NULL, expires_at = ? WHERE seq IN (SELECT value FROM json_each(?))",
			t.now.Add(ttl).UnixMilli(), list(seqs))
	}
}

// dropQuotes erases the copies of a message in replies that were stored before it was.
func (t *tx) dropQuotes(quoted int64) {
	t.execErasing(`UPDATE entries INDEXED BY entries_by_quote
		SET content = json_remove(content, '$.quote.body', '$.quote.file', '$.quote.thumbnail')
		WHERE instr(content, '"quote":') AND content ->> '$.quote.timestamp' = (SELECT +timestamp FROM entries WHERE seq = ?1) AND seq < ?1
		AND (account, channel, content ->> '$.quote.author') = (SELECT account, channel, author FROM entries WHERE seq = ?1)`, quoted)
}

// Expire erases the disappearing and undecided messages whose time is up, and removes old
// markers, in every account. It reports whether there may be more to do.
func (db *DB) Expire() (more bool, err error) {
	pending := func(t *tx) bool {
		return value[bool](t, "SELECT true FROM entries WHERE expires_at <= ?1 UNION ALL SELECT true FROM undecided WHERE expires_at <= ?1", t.millis())
	}
	return db.writeIf(pending, func(t *tx) bool {
		due, more := t.chunk(markerChunk, eraseBytes, "SELECT seq, octet_length(content) FROM entries WHERE expires_at <= ?", t.millis())
		const these = "seq IN (SELECT value FROM json_each(?))"
		t.exec("DELETE FROM entries WHERE content IS NULL AND "+these, list(due))
		expired := column[int64](t, "SELECT seq FROM entries WHERE "+these, list(due))
		t.erase(expired, markerTTL)
		for _, seq := range expired {
			t.dropQuotes(seq)
		}
		return t.expireUndecided() || more
	})
}

// NextExpiry returns when [DB.Expire] next has work, or zero if nothing expires.
func (db *DB) NextExpiry() (time.Time, error) {
	expiry, err := readValue[int64](db, `SELECT coalesce(min(at), 0) FROM (
		SELECT min(expires_at) AS at FROM entries WHERE expires_at IS NOT NULL UNION ALL SELECT min(expires_at) FROM undecided)`)
	return timeOrZero(expiry), err
}

// Prune erases the oldest entries over a limit, except those that a consumer
// still waits for and those that they refer to, as an edit does. It reports
// whether there may be more to do.
func (l *Log) Prune(limit int) (more bool, err error) {
	var pruned []int64
	pending := func(t *tx) bool {
		excess := value[int](t, "SELECT entries FROM accounts WHERE id = ?", l.account) - limit
		if excess <= 0 || l.db.fault != nil { // memory doesn't have the oldest
			return false
		}
		// Only the oldest are candidates: a backlog must not cost newer history its place.
		pruned, more = t.prunable(l.account, min(excess, pruneWindow), eraseBytes)
		return len(pruned) > 0
	}
	return l.db.writeIf(pending, func(t *tx) bool {
		ttl := prunedMarkerTTL
		if limit < replayedEvents {
			ttl = markerTTL
		}
		t.erase(pruned, ttl)
		t.exec("DELETE FROM entries WHERE seq IN (SELECT value FROM json_each(?)) AND "+arrivalTime+" < ?",
			list(pruned), t.now.Add(-ttl).UnixMicro())
		return more
	})
}

// prunable returns a chunk of those among an account's oldest entries that nobody waits for.
func (t *tx) prunable(account int64, window, maxBytes int) (seqs []int64, more bool) {
	return t.chunk(eraseChunk, maxBytes, `SELECT seq, size FROM (
			SELECT seq, timestamp, octet_length(content) AS size FROM entries INDEXED BY entries_with_content
			WHERE account = ?1 AND content IS NOT NULL ORDER BY seq LIMIT ?2) AS old
		WHERE NOT EXISTS (SELECT 1 FROM queue WHERE consumer IN (SELECT id FROM consumers) AND seq = old.seq AND state != 'unheard')
		AND NOT EXISTS (SELECT 1 FROM entries AS later CROSS JOIN consumers CROSS JOIN queue
			WHERE target_timestamp = old.timestamp AND target_timestamp != 0 AND consumer = consumers.id AND queue.seq = later.seq
			AND state != 'unheard')`, account, window)
}

// Forget erases some of a chat's entries, delivered or not, and returns how many.
// Once there are none, it erases the chat's name and records.
func (l *Log) Forget(chat channels.ID) (int, error) {
	return write(l.db, func(t *tx) int {
		l.db.requireDisk(t, errNoDisk)
		seqs, _ := t.chunk(eraseChunk, eraseBytes,
			"SELECT seq, octet_length(content) FROM entries WHERE channel = ? AND account = ? AND content IS NOT NULL", chat, l.account)
		if t.erase(seqs, markerTTL); len(seqs) > 0 {
			return len(seqs)
		}
		l.putChat(t, channels.Chat{ID: chat})
		l.forgetSends(t, chat)
		t.exec("DELETE FROM decisions WHERE account = ? AND author = ?", l.account, chat.Person())
		t.deleteChat(l.account, string(chat))
		t.conn.walHasErased = true
		return 0
	})
}

// TruncateWAL empties the write-ahead log if anything was erased, since it holds old
// versions of pages. It reports false if another process was in the way, and
// it has to be called again.
func (db *DB) TruncateWAL() (done bool, err error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if !db.conn.walHasErased || !db.onDisk() {
		return true, nil
	}
	err = db.conn.withoutTx(func(t *tx) {
		var frames, moved int
		t.script("PRAGMA busy_timeout = 50")
		t.row("PRAGMA wal_checkpoint(TRUNCATE)").scan(&db.conn.walHasErased, &frames, &moved)
		// A cached page still has what the checkpoint cleared, and would bring it back.
		t.script("PRAGMA shrink_memory")
	})
	restoring := db.conn.withoutTx(func(t *tx) { t.script("PRAGMA busy_timeout = 5000") })
	return !db.conn.walHasErased, cmp.Or(err, restoring)
}
