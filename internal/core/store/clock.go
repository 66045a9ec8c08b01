package store

import (
	"time"

	"signal-mcpl/channels"
)

// Order is that of seqs and of sends' ids. Each is at least the time of writing, but
// stays ahead of it once the clock has been fast, so it only bounds a search by time.

// The time of writing, in microseconds. Rows from schema 1 have only their id.
const (
	arrivalTime = "min(seq, coalesce(arrived, seq))"
	sendTime    = "min(id, coalesce(began, id))"
)

// clockTolerance is how far two clocks may differ without one counting as wrong.
const clockTolerance = 5 * time.Minute

// timeOrZero reads a stored time that may be unset.
func timeOrZero(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

// isOutdated reports whether a person's change was made just before one of theirs that
// arrived first, as when a phone has to send it again. Any wider gap is put down to their clock.
func isOutdated(change, arrivedFirst channels.Timestamp) bool {
	return change <= arrivedFirst && int64(arrivedFirst-change) < clockTolerance.Milliseconds()
}

// lastSeqBefore returns the newest entry that was there at a time. One that is
// dated in the future was written before the clock was put back.
func (t *tx) lastSeqBefore(at time.Time) int64 {
	at = t.now.Add(at.Sub(t.now)) // by the monotonic clock, if at has a reading of it
	return value[int64](t, "SELECT seq FROM entries WHERE "+arrivalTime+" NOT BETWEEN ? AND ? ORDER BY seq DESC LIMIT 1",
		at.UnixMicro(), t.now.UnixMicro())
}

// correctFutureTimes brings back what was dated while the clock was fast, so that
// nothing lasts longer from now than it was meant to last in all.
func (t *tx) correctFutureTimes() {
	t.correctFutureSends()
	t.exec("UPDATE accounts SET paused_at = 0, paused_until = 0 WHERE paused_at > ?", t.millis())
	t.exec("UPDATE consumers SET last_seen = ?1 WHERE last_seen > ?1", t.millis())
	t.exec("UPDATE entries SET expires_at = ?1 WHERE expires_at > ?1 AND content IS NULL", t.now.Add(markerTTL).UnixMilli())
	t.exec(`UPDATE entries INDEXED BY entries_disappearing SET expires_at = ?1 + expires_in * 1000
		WHERE expires_at > ?1 + expires_in * 1000 AND content IS NOT NULL`, t.millis())
	t.exec(`UPDATE undecided SET expires_at = ?1 + iif(unidentified, ?2, ?3) WHERE expires_at > ?1 + iif(unidentified, ?2, ?3)`,
		t.millis(), unidentifiedTTL.Milliseconds(), markerTTL.Milliseconds())
}

func (t *tx) correctFutureSends() {
	t.exec("UPDATE sends SET began = ?1 WHERE id > ?1 AND "+sendTime+" > ?1", t.now.UnixMicro())
}
