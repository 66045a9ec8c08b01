package delivery

import (
	"context"
	"time"

	"signal-mcpl/internal/core/async"
)

// standbyPollInterval is how often a session that stands by looks for another pusher that was killed,
// which commits nothing.
const standbyPollInterval = 5 * time.Second

// StandBy returns once no other connection pushes or announces the consumer's messages, and
// keeps that place for this session. If that takes longer than a process needs to exit, it
// calls waiting, once. It fails if ctx ends or the log does.
func (s *Session) StandBy(ctx context.Context, waiting func()) error {
	interval := takeoverWait
	for since, told := time.Now(), false; ctx.Err() == nil; {
		log := s.View().Log
		changed := log.Changed()
		listener, err := s.listen(log)
		if err != nil {
			return err
		}
		if claimed, err := listener.ClaimPushing(); claimed || err != nil {
			return err
		}
		if !told && time.Since(since) >= takeoverWait {
			told, interval = true, standbyPollInterval
			waiting()
		}
		async.SleepUnless(ctx, changed, interval)
		// A claim that fails may itself count as a change.
		async.Sleep(ctx, takeoverWait/10)
	}
	return ctx.Err()
}
