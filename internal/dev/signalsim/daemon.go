// Package signalsim is a simulated signal-cli HTTP daemon, for tests, the demo and the sandbox.
//
// It follows signal-cli 0.14.6, awkward parts included: it mangles recipients that it can't read, takes a message from
// the server before writing it, and notices a dead reader only when a write fails. It imports nothing from the rest of
// the module, so it can't share the client's mistakes.
//
// [Start] a [Daemon] in a small world of [Person] and [Group] values. Play the other phones with [Daemon.Emit], see what
// the client did with [Daemon.Sent] and [Daemon.Calls], and break things with [Daemon.Inject], [Daemon.FailRecipient]
// and [Daemon.CutStreams]. Every method is safe for concurrent use.
package signalsim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"time"
)

// ReceiveMode is signal-cli's --receive-mode.
type ReceiveMode int

// The receive modes. signal-cli defaults to OnStart; the simulator defaults to the one that operators should choose.
const (
	OnConnection ReceiveMode = iota // messages wait on the server while nobody listens
	OnStart                         // messages are consumed and lost while nobody listens
	Manual                          // over HTTP, the same as OnConnection
)

// Options configures a Daemon. The zero value is a single-account daemon with the ready-made cast.
type Options struct {
	Addr          string // empty picks a free loopback port
	PathPrefix    string // as behind a reverse proxy, such as "/signal"
	MultiAccount  bool
	ReceiveMode   ReceiveMode
	Version       string        // empty means 0.14.6; below 0.14.0, incoming long text is not inlined
	KeepAlive     time.Duration // zero means 15 s
	HeaderDelay   time.Duration // how long a stream's headers are held back
	RESTContainer bool          // answer as bbernhard/signal-cli-rest-api does: 404 on the check, 200 on /v1/about

	// Replay gives events ids, and replays those after Last-Event-ID, as signal-cli does since commit 6496e3d9.
	Replay bool
	// StartedOffline is a multi-account daemon that had no network at its start, and has one now. It lists no account
	// until a request names it.
	StartedOffline bool

	// Nil means the ready-made cast; an empty slice means none.
	Accounts []Person
	People   []Person
	Groups   []Group

	AttachDir       string // where incoming files are written; empty offers them through getAttachment only
	ReadReceiptsOff bool   // the account's privacy setting

	// Listen opens Addr, at each start. Nil uses the system's network.
	Listen func(network, address string) (net.Listener, error)

	// OnSent sees each record before its call is answered. It may call the Daemon, and may be called concurrently.
	OnSent func(Sent)
}

// Daemon is a running simulator.
type Daemon struct {
	opts      Options
	addr      string
	closed    context.Context // ends with Close
	end       context.CancelFunc
	receivers sync.WaitGroup

	lifecycle sync.Mutex // serialises Stop and Restart

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced at each change
	process  *process      // nil while stopped
	clock    int64
	accounts []*account
	people   []*Person
	groups   []*Group
	byUUID   map[string]*Person
	byID     map[string]*Group
	files    map[string][]byte
	streams  []*stream
	lost     []Emitted
	sent     []Sent
	calls    []Call
	faults   []*Injection
	failures map[string]*Failure // by UUID
	refusal  int
	links    map[string]*link

	recipientStates map[string]*recipientState // by UUID
	identities      map[string]identity        // by UUID
	held            []heldEvent
	stickers        map[Sticker][]byte
	captcha         Captcha
	offline         bool
	uploadsFail     bool
	lookupFault     LookupFault
	lookups         int
	profileFetches  int
}

// process is what lives from one start to the next stop.
type process struct {
	server  *http.Server
	stopped context.Context
	stop    context.CancelFunc
	work    sync.WaitGroup
	replay  replayBuffer
}

// Start listens and serves until Close.
func Start(opts Options) (*Daemon, error) {
	opts = opts.withDefaults()
	if !opts.MultiAccount && len(opts.Accounts) != 1 {
		return nil, fmt.Errorf("a single-account daemon needs one account, not %d", len(opts.Accounts))
	}
	listener, err := opts.Listen("tcp", opts.Addr)
	if err != nil {
		return nil, err
	}
	d := &Daemon{
		opts:     opts,
		addr:     listener.Addr().String(),
		changed:  make(chan struct{}),
		byUUID:   map[string]*Person{},
		byID:     map[string]*Group{},
		files:    map[string][]byte{},
		failures: map[string]*Failure{},
		links:    map[string]*link{},

		recipientStates: map[string]*recipientState{},
		identities:      map[string]identity{},
		stickers:        map[Sticker][]byte{},
	}
	d.closed, d.end = context.WithCancel(context.Background())
	for _, person := range opts.People {
		d.SetPerson(person)
	}
	for _, group := range opts.Groups {
		d.SetGroup(group)
	}
	for _, owner := range opts.Accounts {
		d.update(func() { d.addAccount(owner) })
	}
	d.serve(listener, opts.StartedOffline)
	return d, nil
}

func (o Options) withDefaults() Options {
	o.Addr = cmp.Or(o.Addr, "127.0.0.1:0")
	o.PathPrefix = strings.TrimSuffix("/"+strings.Trim(o.PathPrefix, "/"), "/")
	o.Version = cmp.Or(o.Version, "0.14.6")
	o.KeepAlive = cmp.Or(o.KeepAlive, 15*time.Second)
	if o.Listen == nil {
		o.Listen = listen
	}
	if o.Accounts == nil {
		o.Accounts = []Person{Account}
	}
	if o.People == nil {
		o.People = []Person{SenderA, SenderB, SenderC}
	}
	if o.Groups == nil {
		o.Groups = []Group{GroupOne, GroupTwo}
	}
	return o
}

// listen waits a moment for a port that is taken: a child that this process
// is just starting holds a copy of every socket until it execs.
func listen(network, addr string) (net.Listener, error) {
	for giveUp := time.Now().Add(2 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		listener, err := new(net.ListenConfig).Listen(context.Background(), network, addr)
		switch {
		case err == nil:
			return listener, nil
		case !errors.Is(err, syscall.EADDRINUSE) || time.Now().After(giveUp):
			return nil, fmt.Errorf("start the simulated daemon: %w", err)
		}
	}
}

func (d *Daemon) serve(listener net.Listener, startedOffline bool) {
	p := &process{}
	p.stopped, p.stop = context.WithCancel(d.closed)
	p.server = &http.Server{Handler: d.handler(p), ReadHeaderTimeout: time.Minute}
	d.update(func() {
		d.process, p.replay.idPrefix = p, fmt.Sprint(d.now(), "-")
		for _, a := range d.accounts {
			a.skipped = d.opts.MultiAccount && (startedOffline || !d.online(a))
		}
	})
	p.work.Go(func() { _ = p.server.Serve(listener) })
}

// URL is the base address, with the path prefix and no trailing slash.
func (d *Daemon) URL() string { return "http://" + d.addr + d.opts.PathPrefix }

// Stop ends the daemon's process. The world and the records stay, and events wait on the server for Restart.
func (d *Daemon) Stop() {
	d.lifecycle.Lock()
	defer d.lifecycle.Unlock()
	d.stopProcess()
}

func (d *Daemon) stopProcess() {
	var p *process
	d.update(func() { p, d.process = d.process, nil })
	if p != nil {
		_ = p.server.Close()
		p.stop()
		p.work.Wait()
	}
}

// Restart stops the daemon if it is running, and starts it again on the same port.
func (d *Daemon) Restart() error {
	d.lifecycle.Lock()
	defer d.lifecycle.Unlock()
	if d.closed.Err() != nil {
		return errClosed
	}
	d.stopProcess()
	listener, err := d.opts.Listen("tcp", d.addr)
	if err != nil {
		return err
	}
	d.serve(listener, false)
	return nil
}

// Close stops the daemon for good and waits for its goroutines. The records can still be read.
func (d *Daemon) Close() {
	d.lifecycle.Lock()
	defer d.lifecycle.Unlock()
	d.stopProcess()
	d.end()
	d.receivers.Wait()
}

var errClosed = errors.New("the simulated daemon is closed")

// update runs change under the lock and wakes whoever waits.
func (d *Daemon) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
	close(d.changed)
	d.changed = make(chan struct{})
}

// locked runs read under the lock.
func locked[T any](d *Daemon, read func() T) T {
	d.mu.Lock()
	defer d.mu.Unlock()
	return read()
}

// await returns once ready, which runs under the lock, reports true.
func (d *Daemon) await(ctx context.Context, ready func() bool) error {
	for {
		d.mu.Lock()
		done, changed := ready(), d.changed
		d.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-d.closed.Done():
			return errClosed
		}
	}
}

// now returns a timestamp that no other message has. The caller holds the lock.
func (d *Daemon) now() int64 {
	d.clock = max(d.clock+1, time.Now().UnixMilli())
	return d.clock
}
