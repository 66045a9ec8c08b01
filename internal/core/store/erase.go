package store

import (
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
	// These keep each transaction short, so that intake gets its turn. Erasing
	// costs about a millisecond an entry, nearly all of it in the search index.
	eraseChunk  = 25
	forgetChunk = 100 // each one also steps over the chat's markers
	markerChunk = 500
	// pruneWindow bounds how far pruning looks for entries that nobody waits for.
	pruneWindow = 10_000
)

// erase turns entries into markers.
func (t *tx) erase(seqs []int64, ttl time.Duration) {
	if len(seqs) > 0 {
		t.exec("UPDATE entries SET content = NULL, expires_at = ? WHERE seq IN (SELECT value FROM json_each(?))",
			t.now.Add(ttl).UnixMilli(), list(seqs))
		t.erased = true
	}
}

// dropQuotes erases the copies of a message in replies that were stored before it was.
func (t *tx) dropQuotes(quoted int64) {
	dropped := t.exec(`UPDATE entries SET content = json_remove(entries.content, '$.quote.body', '$.quote.file', '$.quote.thumbnail') FROM entries AS quoted
		WHERE quoted.seq = ? AND entries.channel = quoted.channel AND entries.timestamp > quoted.timestamp
		AND +entries.seq < quoted.seq AND entries.account = quoted.account
		AND entries.content ->> '$.quote.timestamp' = quoted.timestamp AND entries.content ->> '$.quote.author' = quoted.author`, quoted)
	t.erased = t.erased || dropped > 0
}

// Expire erases the disappearing and undecided messages whose time is up, and removes old
// markers, in every account. It reports whether there may be more to do.
func (db *DB) Expire() (more bool, err error) {
	const due = "SELECT seq FROM entries WHERE expires_at <= ? AND (content IS NULL) = ? LIMIT ?"
	pending, err := read(db, func(t *tx) bool {
		return value[bool](t, "SELECT true FROM entries WHERE expires_at <= ?1 UNION ALL SELECT true FROM undecided WHERE expires_at <= ?1", t.millis())
	})
	if !pending {
		return false, err
	}
	return write(db, func(t *tx) bool {
		expired := column[int64](t, due, t.millis(), false, eraseChunk)
		t.erase(expired, markerTTL)
		for _, seq := range expired {
			t.dropQuotes(seq)
		}
		removed := t.exec("DELETE FROM entries WHERE seq IN ("+due+")", t.millis(), true, markerChunk)
		return t.expireUndecided() || len(expired) == eraseChunk || removed == markerChunk
	})
}

// Prune erases the oldest entries over a limit, except those that a consumer
// still waits for and those that they refer to, as an edit does. It reports
// whether there may be more to do.
func (l *Log) Prune(limit int) (more bool, err error) {
	oldest := func(t *tx) []int64 {
		excess := value[int](t, "SELECT entries FROM accounts WHERE id = ?", l.account) - limit
		if excess <= 0 {
			return nil
		}
		// Only the oldest are candidates: a backlog must not cost newer history its place.
		return column[int64](t, `SELECT seq FROM (
				SELECT seq, timestamp FROM entries WHERE account = ?1 AND content IS NOT NULL ORDER BY seq LIMIT ?2) AS old
			WHERE NOT EXISTS (SELECT 1 FROM queue WHERE consumer IN (SELECT id FROM consumers) AND seq = old.seq AND state != 'unheard')
			AND NOT EXISTS (SELECT 1 FROM entries AS later CROSS JOIN consumers CROSS JOIN queue
				WHERE target_timestamp = old.timestamp AND target_timestamp != 0 AND consumer = consumers.id AND queue.seq = later.seq
				AND state != 'unheard')
			LIMIT ?3`, l.account, min(excess, pruneWindow), eraseChunk)
	}
	if candidates, err := read(l.db, oldest); len(candidates) == 0 {
		return false, err
	}
	return write(l.db, func(t *tx) bool {
		pruned := oldest(t)
		ttl := prunedMarkerTTL
		if limit < replayedEvents {
			ttl = markerTTL
		}
		t.erase(pruned, ttl)
		// A full history is pruned at every message, which is too often for a wipe.
		t.erased, l.db.walHasErased = false, true
		t.exec("DELETE FROM entries WHERE seq IN (SELECT value FROM json_each(?)) AND seq < ?",
			list(pruned), t.now.Add(-ttl).UnixMicro())
		return len(pruned) == eraseChunk
	})
}

// Forget erases some of a chat's entries, delivered or not, and returns how many.
// Once there are none, it erases the chat's name and records.
func (l *Log) Forget(chat channels.ID) (int, error) {
	return write(l.db, func(t *tx) int {
		seqs := column[int64](t, "SELECT seq FROM entries WHERE channel = ? AND account = ? AND content IS NOT NULL LIMIT ?",
			chat, l.account, forgetChunk)
		if t.erase(seqs, markerTTL); len(seqs) > 0 {
			return len(seqs)
		}
		l.putChat(t, channels.Chat{ID: chat})
		l.forgetSends(t, chat)
		t.deleteChat(l.account, string(chat))
		t.erased = true
		return 0
	})
}

// TruncateWAL empties the write-ahead log if anything was erased, since it holds old
// versions of pages. It reports false if another process was in the way, and
// it has to be called again.
func (db *DB) TruncateWAL() (done bool, err error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if !db.walHasErased || !db.onDisk() {
		return true, nil
	}
	err = db.conn.withoutTx(func(t *tx) {
		var frames, moved int
		t.script("PRAGMA busy_timeout = 50")
		t.row("PRAGMA wal_checkpoint(TRUNCATE)").scan(&db.walHasErased, &frames, &moved)
	})
	if restoring := db.conn.withoutTx(func(t *tx) { t.script("PRAGMA busy_timeout = 5000") }); err == nil {
		err = restoring
	}
	return !db.walHasErased, err
}
