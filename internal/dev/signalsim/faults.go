package signalsim

import "context"

// Always is a Times that never runs out.
const Always = -1

// ResultType is the outcome of a send for one recipient.
type ResultType string

// The outcomes.
const (
	Success             ResultType = "SUCCESS"
	NetworkFailure      ResultType = "NETWORK_FAILURE"
	UnregisteredFailure ResultType = "UNREGISTERED_FAILURE"
	IdentityFailure     ResultType = "IDENTITY_FAILURE"
	RateLimitFailure    ResultType = "RATE_LIMIT_FAILURE"
)

// Failure makes sends to one person fail, directly and in groups.
type Failure struct {
	Type              ResultType
	RetryAfterSeconds int
	Method            string // empty means every method, receipts and typing included
	Times             int    // zero means once
}

// FailRecipient replaces the failure scripted for a person. The zero Failure removes it.
func (d *Daemon) FailRecipient(person Person, failure Failure) {
	d.update(func() { d.failures[person.UUID] = &failure })
}

// takeFailure uses up one scripted failure. The caller holds the lock.
func (d *Daemon) takeFailure(uuid, method string) (Failure, bool) {
	failure := d.failures[uuid]
	if failure == nil || failure.Type == "" || (failure.Method != "" && failure.Method != method) {
		return Failure{}, false
	}
	if countUse(&failure.Times) {
		delete(d.failures, uuid)
	}
	return *failure, true
}

// countUse counts one use, and reports whether it was the last.
func countUse(times *int) bool {
	if *times == Always {
		return false
	}
	*times--
	return *times <= 0
}

// Fault disturbs calls to one method. Hold comes first; then Drop, Status or Code, if set, replaces the answer.
type Fault struct {
	Method      string // empty means any
	Times       int    // zero means once
	Skip        int    // calls to let through first
	AfterEffect bool   // the call takes effect before the fault strikes

	Hold    bool // wait for Release, even if the client gives up
	Drop    bool // close the connection without an answer
	Status  int  // answer with this HTTP status and no body
	Code    int  // answer with this JSON-RPC error
	Message string
}

// Injection is a Fault in force.
type Injection struct {
	daemon   *Daemon
	fault    Fault // its Times and Skip count down
	struck   bool
	released bool
}

// Inject scripts a fault. Of several that fit a call, the oldest strikes.
func (d *Daemon) Inject(fault Fault) *Injection {
	injection := &Injection{daemon: d, fault: fault}
	d.update(func() { d.faults = append(d.faults, injection) })
	return injection
}

// Wait returns once the fault has struck a call.
func (i *Injection) Wait(ctx context.Context) error {
	return i.daemon.await(ctx, func() bool { return i.struck })
}

// Release lets held calls go on, and withdraws the fault.
func (i *Injection) Release() {
	i.daemon.update(func() {
		i.released = true
		i.daemon.faults = without(i.daemon.faults, i)
	})
}

// takeFault uses up one scripted fault, if any fits. The caller holds the lock.
func (d *Daemon) takeFault(method string) *Injection {
	for _, injection := range d.faults {
		switch {
		case injection.fault.Method != "" && injection.fault.Method != method:
		case injection.fault.Skip > 0:
			injection.fault.Skip--
		default:
			if countUse(&injection.fault.Times) {
				d.faults = without(d.faults, injection)
			}
			return injection
		}
	}
	return nil
}

// Cut is a way for the daemon's side of a stream to fail.
type Cut int

// The cuts.
const (
	CleanEnd Cut = iota // the response ends properly
	Reset               // a TCP reset
	Silence             // the connection stays, no byte arrives, and events are consumed and lost
)

// CutStreams cuts the streams that are open now. Later ones are not affected.
func (d *Daemon) CutStreams(how Cut) {
	for _, s := range d.openStreams() {
		d.cut(s, how)
	}
}

// RefuseSubscriptions answers new streams with an HTTP status. Zero accepts them again.
func (d *Daemon) RefuseSubscriptions(status int) { d.update(func() { d.refusal = status }) }
