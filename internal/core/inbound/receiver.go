// Package inbound reads the daemon's event stream, and commits what it brings.
//
// signal-cli has acknowledged a message by the time it writes it, and a slow
// reader stalls the whole account. So nothing here waits for anything but the
// log and, briefly, an owner's command: what can't be decided yet is committed as
// undecided, and files and names are fetched later, on the way to a host.
package inbound

import (
	"context"
	"sync/atomic"
	"time"

	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

// A Receiver is one process's subscription to the daemon.
type Receiver struct {
	accounts    *account.Manager
	rules       *access.Rules
	logger      *logging.Logger
	interceptor Interceptor // may be nil
	loops       chan Loop
	// consume is nil, except after [Receiver.DeferAll].
	consume func(signalcli.Event) bool
	// waitingBytes is shared by the events that intake has yet to take.
	waitingBytes async.Budget

	state        atomic.Pointer[signalcli.StreamState]
	reported     async.Throttle // the stream's coming up and going down
	otherNumbers async.Throttle // that events came under
}

// NewReceiver returns a receiver that is not yet connected.
func NewReceiver(accounts *account.Manager, rules *access.Rules, logger *logging.Logger) *Receiver {
	r := &Receiver{accounts: accounts, rules: rules, logger: logger, loops: make(chan Loop, maxLoops)}
	r.waitingBytes.Total = maxBatchBytes
	r.state.Store(&signalcli.StreamState{Since: time.Now()})
	return r
}

// Run receives until ctx ends. It then commits what has already arrived, which
// takes at most half a second.
func (r *Receiver) Run(ctx context.Context) {
	events := make(chan streamEvent, maxBatch)
	in := &intake{Receiver: r, batch: store.Batch{Reader: r.reader()}, lookedUp: async.Throttle{Every: lookupPerSender}}
	async.RunAll(ctx,
		func(ctx context.Context) {
			defer close(events)
			r.stayConnected(ctx, events)
		},
		func(ctx context.Context) { in.run(ctx, events) },
		r.accounts.RunDiscovery,
	)
}

// reader names this process's daemon and access settings in the log.
func (r *Receiver) reader() store.Reader {
	daemon := r.accounts.DaemonID()
	if r.defersAll() {
		return store.Reader{Name: store.DeferAllReader, Daemon: daemon}
	}
	return store.Reader{Name: daemon + " " + r.rules.IntakeFingerprint(), Daemon: daemon}
}
