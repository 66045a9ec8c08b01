package bridge

import (
	"cmp"
	"sync"
	"time"
)

const maxThrottled = 4096

// A throttle lets each thing happen once in a while.
type throttle struct {
	every time.Duration // a minute if zero

	mu   sync.Mutex
	last map[string]throttled
}

type throttled struct {
	at      time.Time
	repeats int
}

// allow also returns how often key was refused since it was last allowed.
func (t *throttle) allow(key string) (repeats int, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.last[key]
	if time.Since(last.at) < cmp.Or(t.every, time.Minute) {
		t.last[key] = throttled{last.at, last.repeats + 1}
		return 0, false
	}
	if t.last == nil || len(t.last) >= maxThrottled {
		t.last = map[string]throttled{}
	}
	t.last[key] = throttled{at: time.Now()}
	return last.repeats, true
}

// due reports whether allow would agree.
func (t *throttle) due(key string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.last[key].at) >= cmp.Or(t.every, time.Minute)
}
