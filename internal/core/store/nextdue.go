package store

import "time"

// NextDue returns the earliest time at which a record is due, or zero if none ever is.
func (b Records[T]) NextDue(rt RecordTx) time.Time {
	due := value[int64](rt.t, "SELECT coalesce(min(due), 0) FROM records WHERE account = ? AND book = ? AND due > 0", rt.log.account, b)
	if due == 0 {
		return time.Time{}
	}
	return time.UnixMilli(due)
}
