// Package backstage is how the packages of this module reach the parts of a
// bridge that are not public API.
//
// A bridge embeds an [Entrance], whose one method is unexported. So [Of] takes
// a bridge, and yet code outside the module has no way in.
package backstage

import (
	"context"

	"signal-mcpl/channels"
	"signal-mcpl/internal/store"
)

// Access is what a bridge offers to this module alone.
type Access interface {
	// Log returns the current account's log. Don't keep it: it is replaced if
	// the daemon turns out to be somebody else.
	Log() *store.Log
	// Queued wakes the agents after a message has been queued in the log.
	Queued()
	// MarkRead sends the read receipt of a message that reached an agent outside
	// its queue, unless it has had one or receipts are off.
	MarkRead(chat channels.ID, message channels.Ref) error
	// SubmitCaptcha answers the captcha that a send last met, and lifts any pause.
	// It fails if there is none, or if Signal rejects the solution.
	SubmitCaptcha(ctx context.Context, solution string) error
	// Report leaves out whatever names a chat that isn't admitted.
	Report() (Report, error)
}

// A Report is the state of the account, across all processes that share the log.
type Report struct {
	Account channels.Person `json:"account"`
	// DiskFault is why this process is delivering from memory.
	DiskFault string `json:"diskFault,omitempty"`
	store.Status
}

// An Entrance lets [Of] into the struct that embeds it.
type Entrance struct{ access Access }

// NewEntrance returns an entrance that leads to access.
func NewEntrance(access Access) Entrance { return Entrance{access} }

func (e *Entrance) enter() Access { return e.access }

// Of returns the inside of a bridge.
func Of(bridge interface{ enter() Access }) Access { return bridge.enter() }
