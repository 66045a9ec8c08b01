package health

import "fmt"

// minFreeBytes is less than a busy write-ahead log takes.
const minFreeBytes = 1 << 20

// CheckSpace returns an error if a folder's disk is full. It writes nothing. A
// receiver can't record that its disk is full, so other processes have to look.
func CheckSpace(dir string) error {
	if free, known := freeBytes(dir); known && free < minFreeBytes {
		return fmt.Errorf("the disk of %s is full", dir)
	}
	return nil
}

func (f Facts) diskProblems() []Problem {
	if f.DiskErr == nil {
		return nil
	}
	return []Problem{{
		Code: DiskFailing, BlocksSending: true, Partial: true,
		Cause: f.DiskErr.Error() + "; a running bridge delivers from memory, and holds back questions, approvals and schedules",
		Fix:   "free space in SIGNAL_STATE_DIR, or let this user write there; a restart before that loses what is in memory",
	}}
}
