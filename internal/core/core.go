// Package core wires the parts of the bridge together. Each part is a folder
// below this one, holds its own state, and is handed what it uses:
//
//	signal-cli → inbound → store → enrich → delivery → a host
//	signal-cli ← outbound ← a host, a schedule, a card
//
// Package account knows who is who, and package access decides for all of them.
package core

import (
	"context"
	"fmt"
	"log/slog"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/enrich"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

// Options configure a [Core].
type Options struct {
	// DaemonURL is the daemon's address, without a trailing slash.
	DaemonURL string
	// Dial connects to the daemon. Nil uses the system's network.
	Dial signalcli.DialFunc
	// Notifier reaches the other processes that share the log. Nil uses the file system.
	Notifier store.Notifier
	// Self is the account. What is left empty is learned from the daemon.
	Self   channels.Person
	Policy contacts.Policy
	// WakeWords address the account in a group, like a mention.
	WakeWords []string
	// ContactsFile is the path of a [contacts.File]. Empty means none.
	ContactsFile string
	// StateDir holds the log. Empty keeps it in memory.
	StateDir string
	// HistoryMax is how many delivered entries are kept. Zero keeps all.
	HistoryMax int
	// OneShot is for a command that does one thing and ends. It fails on a disk
	// that can't be written, where a receiver would go on in memory.
	OneShot bool

	Enrich   enrich.Options
	Delivery delivery.Options
	Outbound outbound.Options
	// Logger never gets a message's text. Nil discards.
	Logger *slog.Logger
}

// A Core is the parts that connect one Signal account to any number of agents.
type Core struct {
	DB       *store.DB
	Accounts *account.Manager
	Rules    *access.Rules
	Inbound  *inbound.Receiver
	Enricher *enrich.Enricher
	Delivery *delivery.Service
	Outbound *outbound.Service
	Logger   *logging.Logger

	options Options
}

// Open opens the log and the contacts file, and fails, naming the setting, if
// either can't be used. It doesn't contact the daemon.
func Open(options Options) (*Core, error) {
	c := &Core{options: options, Logger: logging.New(options.Logger)}
	file, err := c.openContactsFile()
	if err != nil {
		return nil, fmt.Errorf("SIGNAL_CONTACTS_FILE: %w", err)
	}
	storage := store.Options{
		Dir: options.StateDir, Notifier: options.Notifier,
		OnOthersChange: func() { c.Accounts.Sync() },
		OnWatchError:   func(err error) { c.Logger.LogIfError("watching other processes", err) },
	}
	if !options.OneShot {
		storage.OnFault = c.reportFault
	}
	if c.DB, err = store.Open(storage); err != nil {
		return nil, fmt.Errorf("SIGNAL_STATE_DIR: %w", err)
	}
	c.Accounts, err = account.Open(c.DB, account.Options{
		DaemonURL: options.DaemonURL, Dial: options.Dial,
		Self: options.Self, Policy: options.Policy, ContactsFile: file, UseOnlyAccount: options.OneShot,
	}, c.Logger)
	if err != nil {
		_ = c.DB.Close() // the first error says more
		return nil, err
	}
	c.Rules = access.NewRules(c.Accounts, options.Policy, options.WakeWords)
	c.Enricher = enrich.New(options.Enrich, c.Logger)
	c.Inbound = inbound.NewReceiver(c.Accounts, c.Rules, c.Logger)
	c.Delivery = delivery.NewService(c.Accounts, c.Rules, c.Enricher, options.Delivery, c.Logger)
	c.Outbound = outbound.NewService(c.Accounts, c.Rules, options.Outbound, c.Logger)
	return c, nil
}

func (c *Core) openContactsFile() (file *contacts.File, err error) {
	if c.options.ContactsFile == "" {
		return nil, nil
	}
	if file, err = contacts.OpenFile(c.options.ContactsFile); err == nil && len(file.Unreadable()) > 0 {
		c.Logger.Warn("SIGNAL_CONTACTS_FILE: ignoring entries that are not a name under a UUID or a group id", "keys", file.Unreadable())
	}
	return file, err
}

func (c *Core) reportFault(cause error) {
	if cause == nil {
		c.Logger.Info("the disk works again; everything held in memory has been written")
		return
	}
	c.Logger.Error("can't write to the disk; delivering from memory, up to 64 MiB, "+
		"which is lost if this process ends; check SIGNAL_STATE_DIR", "cause", cause)
}

// A Supervisor lets people control an agent. It takes their answers and commands out of
// what arrives, and gets their approval for what the send policy leaves to them.
type Supervisor interface {
	inbound.Interceptor
	outbound.Approver
	// Approves reports whether an owner has approved a chat for good.
	Approves(chat channels.ID) bool
}

// Supervise connects a supervisor. Call it before anything else uses the parts.
func (c *Core) Supervise(s Supervisor) {
	c.Inbound.SetInterceptor(s)
	c.Outbound.SetApprover(s)
	c.Rules.SetApprovals(s.Approves)
}

// Run receives from the daemon and does the background work, until ctx ends.
func (c *Core) Run(ctx context.Context) {
	async.RunAll(ctx, c.Inbound.Run, c.reportLoops, c.RunBackground, func(ctx context.Context) {
		c.Enricher.Run(ctx, c.Accounts.Log(), c.Rules)
	})
}

// RunBackground maintains the log and the names, and sends receipts and typing, but doesn't receive.
// It suits a short-lived process, because the daemon may lose a message or two whenever a reader leaves.
func (c *Core) RunBackground(ctx context.Context) {
	async.RunAll(ctx, c.maintainLog, c.Delivery.SendReceipts, c.Outbound.ShowTyping, c.Accounts.SyncNames)
}

// Close sends the last read receipts, briefly, and closes the log. Call it once
// Run has returned and the agents are closed.
func (c *Core) Close() error {
	c.Delivery.Close(c.options.OneShot) // no host is about to kill a command
	c.Outbound.Stop()
	c.Enricher.Close()
	c.Accounts.Close()
	for more := c.options.OneShot; more; { // there may be no receiver to do it
		var err error
		more, err = c.DB.Expire()
		c.Logger.LogIfError("expiring messages", err)
	}
	_, err := c.DB.Wipe()
	c.Logger.LogIfError("wiping the log", err)
	_, err = c.DB.TruncateWAL()
	c.Logger.LogIfError("scrubbing the log", err)
	return c.DB.Close()
}
