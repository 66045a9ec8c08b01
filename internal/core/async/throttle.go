package async

import (
	"cmp"
	"sync"
	"time"
)

const maxThrottled = 4096

// A Throttle lets each thing happen once in a while. The zero value is ready for use.
type Throttle struct {
	// Every is a minute if zero.
	Every time.Duration

	mu   sync.Mutex
	last map[string]throttled
}

type throttled struct {
	at      time.Time
	repeats int
}

// Allow also returns how often key was refused since it was last allowed.
func (t *Throttle) Allow(key string) (repeats int, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.last[key]
	if !t.due(last) {
		t.last[key] = throttled{last.at, last.repeats + 1}
		return 0, false
	}
	if t.last == nil || len(t.last) >= maxThrottled {
		t.last = map[string]throttled{}
	}
	t.last[key] = throttled{at: time.Now()}
	return last.repeats, true
}

// Due reports whether Allow would agree.
func (t *Throttle) Due(key string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.due(t.last[key])
}

func (t *Throttle) due(last throttled) bool {
	return time.Since(last.at) >= cmp.Or(t.Every, time.Minute)
}
