package store

import (
	"errors"
	"math"
)

const (
	// maxMemoryBytes bounds a database that is in memory, by choice or because the disk fails.
	// That takes 64 MiB, since the driver's allocator rounds each page up to twice its size.
	maxMemoryBytes = 32 << 20
	// evictBytes is how much history goes at a time.
	evictBytes = 256 << 10
)

// errFull means that memory's share is used up, and no history is left to evict.
var errFull = errors.New("the log isn't on disk, and undelivered messages fill its 64 MiB of memory")

// evictOverLimit keeps a database in memory within its bound, at the cost of history.
func (db *DB) evictOverLimit(t *tx) {
	if db.onDisk() || !t.isOverBound() {
		return
	}
	if db.fault != nil {
		db.dropDelivered(t)
	} else {
		t.pruneToBound()
	}
	if t.isOverBound() {
		t.fail(errFull)
	}
}

// isOverBound leaves out approval cards and strangers' messages, which must not keep out
// the messages that would settle them.
func (t *tx) isOverBound() bool {
	used := value[int](t, "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size")
	return used >= maxMemoryBytes && used-value[int](t, `SELECT (SELECT coalesce(sum(octet_length(value)), 0) FROM records)
		+ (SELECT coalesce(sum(bytes), 0) FROM undecided WHERE unidentified)`) >= maxMemoryBytes
}

// pruneToBound erases the oldest entries that nobody waits for.
func (t *tx) pruneToBound() {
	for _, account := range column[int64](t, "SELECT id FROM accounts") {
		for more := true; more && t.isOverBound(); {
			var seqs []int64
			seqs, more = t.prunable(account, math.MaxInt, evictBytes)
			t.erase(seqs, prunedMarkerTTL)
			// Markers take room too, and no other process needs them. Those that the daemon may replay stay.
			t.exec(`DELETE FROM entries WHERE seq IN (SELECT value FROM json_each(?))
				AND seq < (SELECT seq FROM entries ORDER BY seq DESC LIMIT 1 OFFSET ?)`, list(seqs), replayedEvents)
		}
	}
}

// dropDelivered leaves no markers, since those would erase the disk's copies on the way back.
func (db *DB) dropDelivered(t *tx) {
	db.fault.missingUpTo = value[int64](t, "SELECT coalesce(max(seq), 0) FROM entries")
	// No search reaches behind that point now. Deleting the index row by row would make it larger at first.
	t.script(`DELETE FROM search_content; INSERT INTO search (search) VALUES ('rebuild');
		DELETE FROM search_stale; UPDATE search_progress SET seq = max(seq, ?)`, db.fault.missingUpTo)
	t.exec("DELETE FROM entries WHERE content IS NOT NULL AND seq > ? AND seq NOT IN (SELECT seq FROM queue)", db.fault.lastSeq)
	t.exec("DELETE FROM settled WHERE seq NOT IN (SELECT seq FROM entries)")
	// The queues of other processes' consumers don't drain here. Those have streams of their own.
	t.exec(`DELETE FROM entries WHERE content IS NOT NULL AND seq > ? AND seen AND seq NOT IN (
		SELECT seq FROM queue WHERE consumer IN (SELECT consumer FROM listeners WHERE process = ?))`, db.fault.lastSeq, db.process)
	t.exec("DELETE FROM queue WHERE seq NOT IN (SELECT seq FROM entries)")
}
