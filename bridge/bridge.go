package bridge

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/backstage"
	"signal-mcpl/internal/signalcli"
	"signal-mcpl/internal/store"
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
	// ContactsFile is the names file, a [contacts.File]. Empty means none.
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
type Bridge struct {
	stageEntrance

	options Options
	logger  *slog.Logger
	started time.Time
	db      *store.DB
	names   *contacts.File // nil without a names file

	supervisor Supervisor // may be nil

	// life ends at Close. A call to the daemon outlives whoever asked for it,
	// so that its result can be recorded.
	life context.Context
	end  context.CancelFunc
	// sending is the part of life before StopSending.
	sending     context.Context
	stopSending context.CancelFunc

	daemon  atomic.Pointer[signalcli.Client]
	current atomic.Pointer[account]
	stream  atomic.Pointer[StreamState]

	setUUIDsNumber atomic.Pointer[string] // what the daemon has for options.Self.UUID, once known
	wrongUUID      sync.Once

	groupsStale  atomic.Bool // a group changed, and its envelope had no name
	identifying  sync.Mutex
	arrived      broadcast // a queue may have grown
	chatsChanged broadcast
	receipts     receiptOutbox
	discovery    discovery
	typing       chan typingWish
	lines        lines
	warnings     throttle
}

// Open opens the log and the names file. It doesn't contact the daemon.
func Open(options Options) (*Bridge, error) {
	options.SplitBytes = cmp.Or(options.SplitBytes, inlineBytes)
	b := &Bridge{
		options: options,
		logger:  cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		started: time.Now(),
		typing:  make(chan typingWish, maxTypingWishes),
	}
	b.stageEntrance = backstage.NewEntrance(insider{b})
	b.stream.Store(&StreamState{Since: b.started})

	var err error
	if options.ContactsFile != "" {
		if b.names, err = contacts.OpenFile(options.ContactsFile); err != nil {
			return nil, fmt.Errorf("SIGNAL_CONTACTS_FILE: %w", err)
		}
		if keys := b.names.Unreadable(); len(keys) > 0 {
			b.logger.Warn("SIGNAL_CONTACTS_FILE: ignoring entries that are not a name under a UUID or a group id", "keys", keys)
		}
	}
	storage := store.Options{Dir: options.StateDir}
	if !options.Brief {
		storage.OnFault = b.reportFault
	}
	if b.db, err = store.Open(storage); err != nil {
		return nil, fmt.Errorf("SIGNAL_STATE_DIR: %w", err)
	}
	if err := b.openAccount(); err != nil {
		_ = b.db.Close() // the first error says more
		return nil, err
	}
	b.life, b.end = context.WithCancel(context.Background())
	b.sending, b.stopSending = context.WithCancel(b.life)
	return b, nil
}

// Run receives from the daemon and looks after the log until ctx ends. It then
// stores what has already arrived, which takes at most half a second.
func (b *Bridge) Run(ctx context.Context) {
	arrivals := make(chan arrival, maxIntakeBatch)
	var workers sync.WaitGroup
	workers.Go(func() {
		defer close(arrivals)
		b.receive(ctx, arrivals)
	})
	workers.Go(func() { b.intake(ctx, arrivals) })
	workers.Go(func() { b.discovery.run(ctx, b.discoverNumbers) })
	workers.Go(func() { b.Tend(ctx) })
	workers.Wait()
}

// Tend does all that [Bridge.Run] does but receive. It suits a short-lived
// process, because the daemon loses a message or two whenever a reader leaves.
func (b *Bridge) Tend(ctx context.Context) {
	var workers sync.WaitGroup
	for _, work := range []func(context.Context){b.doChores, b.sendReceipts, b.showTyping, b.keepNames} {
		workers.Go(func() { work(ctx) })
	}
	workers.Wait()
}

// StopSending gives up on the sends that the daemon has yet to answer, which end
// as [Unknown], and fails all later ones. It is for a process that has to exit.
func (b *Bridge) StopSending() { b.stopSending() }

// Close sends the last read receipts, briefly, and closes the log. Call it once
// Run has returned and the agents are closed.
func (b *Bridge) Close() error {
	limit := lastReceiptsTime
	if b.options.Brief {
		limit = receiptTimeout // no host is about to kill it
	}
	last, cancel := context.WithTimeout(b.life, limit)
	defer cancel()
	b.flushReceipts(last)
	b.end()
	b.writeNames(b.current.Load())
	if b.options.Brief {
		b.expireAll() // there may be no receiver to do it
	}
	_, err := b.db.Wipe()
	b.check("wiping the log", err)
	_, err = b.db.Scrub()
	b.check("scrubbing the log", err)
	return b.db.Close()
}
