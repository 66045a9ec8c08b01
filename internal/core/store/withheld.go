package store

import (
	"cmp"
	"math"

	"signal-mcpl/channels"
)

// KindWithheld stands, in a [Batch], for a message in an admitted group that was
// not heard. Only its chat and its time are kept, and no consumer gets it.
const KindWithheld channels.Kind = "withheld"

// CountWithheld returns how many of a group's messages between two entries were
// not heard, in the last 30 days. Zero leaves that end open.
func (l *Log) CountWithheld(chat channels.ID, after, before int64) (int, error) {
	return readValue[int](l.db, `SELECT count(*) FROM entries INDEXED BY entries_withheld
		WHERE kind = 'withheld' AND channel = ? AND seq > ? AND seq < ? AND account = ?`,
		chat, after, cmp.Or(before, math.MaxInt64), l.account)
}
