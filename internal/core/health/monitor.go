package health

import (
	"context"
	"sync"
	"time"

	"signal-mcpl/internal/core/signalcli"
)

const (
	// factsTTL is the least time for which [Monitor.Cached] repeats its answer.
	factsTTL = 3 * time.Second
	// An answer also lasts this many times what gathering took, so a slow daemon is asked less often.
	slowdownFactor = 5
	// How old an answer from Signal's server may be, for Fresh and for Cached.
	freshLinkTTL  = 3 * time.Second
	cachedLinkTTL = 30 * time.Second
	// monitorTimeout is shorter than gatherTimeout, since a caller is waiting.
	monitorTimeout = 4 * time.Second
)

// A Monitor gathers facts in a running process. It asks only when it is asked,
// one caller at a time, and keeps the answers for the next.
type Monitor struct {
	settings Settings
	stream   func() *signalcli.StreamState
	local    func() Local

	mu      sync.Mutex
	facts   Facts
	expires time.Time
	linkErr error
	linkAt  time.Time
}

// NewMonitor returns a monitor of a process. The stream function gives
// [Local.Stream], and must be cheap. The local function gives the rest.
func NewMonitor(settings Settings, stream func() *signalcli.StreamState, local func() Local) *Monitor {
	return &Monitor{settings: settings, stream: stream, local: local}
}

// Fresh asks the daemon now, and Signal's server unless that has only just been asked.
func (m *Monitor) Fresh(ctx context.Context) Facts {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.refresh(ctx, freshLinkTTL)
}

// Cached is for callers who aren't trusted. However often it is called, it asks
// the daemon at most every three seconds and after the stream has come up or gone
// down, and Signal's server at most twice a minute.
func (m *Monitor) Cached(ctx context.Context) Facts {
	m.mu.Lock()
	defer m.mu.Unlock()
	was, is := m.facts.Stream, m.stream()
	changed := was != nil && is != nil && (was.Live != is.Live || was.Connects != is.Connects)
	if changed || !time.Now().Before(m.expires) {
		return m.refresh(ctx, cachedLinkTTL)
	}
	return m.facts
}

func (m *Monitor) refresh(ctx context.Context, linkTTL time.Duration) Facts {
	// The answer is for later callers too, so one who leaves must not spoil it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), monitorTimeout)
	defer cancel()
	began, local := time.Now(), m.local()
	local.Stream = m.stream()
	m.facts = gather(ctx, m.settings, local, func(daemon *signalcli.Client, ctx context.Context) error {
		if time.Since(m.linkAt) >= linkTTL {
			m.linkErr, m.linkAt = daemon.CheckLink(ctx), time.Now()
		}
		return m.linkErr
	})
	m.expires = time.Now().Add(max(factsTTL, slowdownFactor*time.Since(began)))
	return m.facts
}
