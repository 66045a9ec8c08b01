package app

import (
	"cmp"

	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/health"
	"signal-mcpl/internal/core/signalcli"
)

// newMonitor returns the monitor of a bridge that was opened with options.
func newMonitor(c *core.Core, options core.Options) *health.Monitor {
	settings := health.Settings{DaemonURL: options.DaemonURL, Dial: options.Dial, Account: options.Self.Number, Policy: options.Policy}
	stream := func() *signalcli.StreamState {
		if options.OneShot {
			return nil
		}
		return new(c.Inbound.Stream())
	}
	return health.NewMonitor(settings, stream, func() health.Local {
		log := c.Accounts.Log()
		condition, err := log.Health(settings.Numbers())
		return health.Local{Log: condition, DiskErr: cmp.Or(log.DB().Fault(), err, health.CheckSpace(options.StateDir))}
	})
}
