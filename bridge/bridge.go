package bridge

import (
	"context"
	"log/slog"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core"
)

// Options configure a [Bridge].
type Options struct {
	// DaemonURL is the daemon's address, without a trailing slash.
	DaemonURL string
	// Self is the account. What is left empty is learned from the daemon.
	Self   channels.Person
	Policy contacts.Policy
	// WakeWords address the account in a group, like a mention.
	WakeWords []string
	// ContactsFile is the contacts file, a [contacts.File]. Empty means none.
	ContactsFile string
	// AttachDir is where the daemon keeps files. Any that aren't there are fetched.
	AttachDir string
	// ImageBytes is the size of the largest image shown. Zero shows none.
	ImageBytes int
	// SplitBytes is where sent text is split. Zero means Signal's inline limit.
	SplitBytes int
	// SendPerMinute is how many actions one chat may get. Zero is no limit.
	SendPerMinute int
	// StateDir holds the log. Empty keeps it in memory.
	StateDir string
	// HistoryMax is how many delivered entries are kept. Zero keeps all.
	HistoryMax int
	// ReadReceipts marks a message read once an agent has accepted it.
	ReadReceipts bool
	// Brief is for a command that does one thing and ends. It fails on a disk
	// that can't be written, where a receiver would go on in memory.
	Brief bool
	// Logger never gets a message's text. Nil discards.
	Logger *slog.Logger
}

// A Bridge connects one Signal account to any number of agents.
type Bridge struct{ core *core.Core }

// Open opens the log and the contacts file, and fails if either can't be used. It doesn't contact the daemon.
func Open(options Options) (*Bridge, error) {
	c, err := core.Open(options.internal())
	if err != nil {
		return nil, err
	}
	return &Bridge{c}, nil
}

// Run receives from the daemon and looks after the log until ctx ends. It then
// stores what has already arrived, which takes at most half a second.
func (b *Bridge) Run(ctx context.Context) { b.core.Run(ctx) }

// Tend does the background work of [Bridge.Run], such as sending read receipts and
// expiring messages, and receives nothing. It suits a short-lived process, because
// the daemon may lose a message or two whenever a reader leaves.
func (b *Bridge) Tend(ctx context.Context) { b.core.RunBackground(ctx) }

// StopSending gives up on the sends that the daemon has yet to answer, which end
// as [Unknown], and fails all later ones. It is for a process that has to exit.
func (b *Bridge) StopSending() { b.core.Outbound.Stop() }

// Close sends the last read receipts, briefly, and closes the log. Call it once
// Run has returned and the agents are closed.
func (b *Bridge) Close() error { return b.core.Close() }

// StreamState says whether messages are being received.
type StreamState struct {
	Live  bool      `json:"live"`
	Since time.Time `json:"since"`
	// Problem is why the stream is down.
	Problem string `json:"problem,omitempty"`
	// Connects counts the times that it came up.
	Connects int `json:"connects"`
}

// Stream returns the state of this process's subscription.
func (b *Bridge) Stream() StreamState { return StreamState(b.core.Inbound.Stream()) }
