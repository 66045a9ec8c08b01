package runner

import (
	"slices"
	"sync"
)

const (
	// maxAmbient is how many of a chat's latest ambient entries are kept as context.
	maxAmbient = 50
	// maxAddressed is how many addressed entries one turn takes.
	maxAddressed = 50
)

type entry struct {
	seq       int64
	addressed bool
	// needsText is set until the words of its files are known, which may address the agent.
	needsText bool
}

// A waitingList has the entries of a chat that no turn has taken, oldest first. It is safe for concurrent use.
type waitingList struct {
	mu      sync.Mutex
	entries []entry
}

// add returns the ambient entry that is evicted, if any.
func (w *waitingList) add(e entry) (evicted []int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.entries = append(w.entries, e)
	ambient := 0
	for i, e := range slices.Backward(w.entries) {
		if e.addressed {
			continue
		}
		if ambient++; ambient > maxAmbient {
			w.entries = slices.Delete(w.entries, i, i+1)
			return []int64{e.seq}
		}
	}
	return nil
}

// next returns the entries for a turn: none, unless one is addressed.
func (w *waitingList) next() []entry {
	w.mu.Lock()
	defer w.mu.Unlock()
	addressed := 0
	for i, e := range w.entries {
		if !e.addressed {
			continue
		}
		if addressed++; addressed > maxAddressed {
			return slices.Clone(w.entries[:i])
		}
	}
	if addressed == 0 {
		return nil
	}
	return slices.Clone(w.entries)
}

// firstNeedingText returns zero if there is none.
func (w *waitingList) firstNeedingText() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.IndexFunc(w.entries, func(e entry) bool { return e.needsText }); i >= 0 {
		return w.entries[i].seq
	}
	return 0
}

// replace changes the entry with the same seq, if it is still there.
func (w *waitingList) replace(resolved entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.IndexFunc(w.entries, func(e entry) bool { return e.seq == resolved.seq }); i >= 0 {
		w.entries[i] = resolved
	}
}

func (w *waitingList) remove(seqs ...int64) {
	w.removeFunc(func(e entry) bool { return slices.Contains(seqs, e.seq) })
}

func (w *waitingList) removeAddressedBefore(seq int64) []int64 {
	return w.removeFunc(func(e entry) bool { return e.addressed && e.seq < seq })
}

func (w *waitingList) removeFunc(matches func(entry) bool) (removed []int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.entries = slices.DeleteFunc(w.entries, func(e entry) bool {
		if matches(e) {
			removed = append(removed, e.seq)
		}
		return matches(e)
	})
	return removed
}
