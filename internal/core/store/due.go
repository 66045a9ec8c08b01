package store

import "time"

// NextExpiry returns when [DB.Expire] next has work, or zero if nothing expires.
func (db *DB) NextExpiry() (time.Time, error) {
	next, err := read(db, func(t *tx) *int64 {
		return value[*int64](t, `SELECT min(at) FROM (
			SELECT min(expires_at) AS at FROM entries WHERE expires_at IS NOT NULL UNION ALL SELECT min(expires_at) FROM undecided)`)
	})
	if next == nil {
		return time.Time{}, err
	}
	return time.UnixMilli(*next), nil
}
