package main

import (
	"cmp"

	"signal-mcpl/bridge"
	"signal-mcpl/internal/backstage"
	"signal-mcpl/internal/health"
)

// newMonitor returns the monitor of a bridge that was opened with options.
func newMonitor(b *bridge.Bridge, options bridge.Options) *health.Monitor {
	settings := health.Settings{DaemonURL: options.DaemonURL, Account: options.Self.Number, Policy: options.Policy}
	stream := func() *health.Stream {
		if options.Brief {
			return nil
		}
		state := b.Stream()
		return &health.Stream{Live: state.Live, Cause: state.Problem, Connects: state.Connects}
	}
	return health.NewMonitor(settings, stream, func() health.Local {
		log := backstage.Of(b).Log()
		condition, err := log.Condition(settings.Numbers())
		return health.Local{Log: condition, DiskErr: cmp.Or(log.DB().Fault(), err, health.CheckSpace(options.StateDir))}
	})
}
