package signalsim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// EndReason is how a stream ended.
type EndReason string

// The departures.
const (
	StillConnected EndReason = ""
	ClientClosed   EndReason = "client closed"
	ClientReset    EndReason = "client reset"
	DaemonCut      EndReason = "daemon cut"
)

// Stream describes one subscription, past or present.
type Stream struct {
	Account string    // the ?account= parameter
	Left    EndReason // the truth, which the daemon may not know yet
	Dropped bool      // the daemon knows, and has stopped writing to it
	Written []int64   // the timestamps of the events written while the client was there

	LastEventID string // the request's header, whether or not the daemon replays
	Replayed    int    // how many of Written were replayed
}

type stream struct {
	Stream
	silent   bool
	resumes  bool // the request had a Last-Event-ID, even an empty one
	accounts []*account
	conn     net.Conn
	done     chan struct{} // closed when dropped
	gone     chan struct{} // closed when the client has left

	writeLock sync.Mutex
	chunk     []byte
}

// Streams returns every subscription so far, oldest first.
func (d *Daemon) Streams() []Stream {
	return locked(d, func() []Stream { return mapped(d.streams, (*stream).snapshot) })
}

// Subscribers counts the streams that reach a live client.
func (d *Daemon) Subscribers() int { return locked(d, d.subscribers) }

// WaitSubscribers returns once exactly n streams reach a live client. The daemon may still be writing to dead ones.
func (d *Daemon) WaitSubscribers(ctx context.Context, n int) error {
	return d.await(ctx, func() bool { return d.subscribers() == n })
}

// WaitStream returns the subscription with the given index, counted from zero, once it exists and match, if not nil,
// accepts it. match must not call the Daemon.
func (d *Daemon) WaitStream(ctx context.Context, index int, match func(Stream) bool) (found Stream, err error) {
	err = d.await(ctx, func() bool {
		if index >= len(d.streams) {
			return false
		}
		found = d.streams[index].snapshot()
		return match == nil || match(found)
	})
	return found, err
}

func (s *stream) snapshot() Stream {
	snapshot := s.Stream
	snapshot.Written = slices.Clip(s.Written)
	return snapshot
}

func (d *Daemon) subscribers() (n int) {
	for _, s := range d.streams {
		if s.Left == StillConnected && !s.silent {
			n++
		}
	}
	return n
}

func (d *Daemon) openStreams() []*stream {
	return selectRecords(d, &d.streams, func(s *stream) bool { return !s.Dropped })
}

const streamHeaders = "HTTP/1.1 200 OK\r\nContent-type: text/event-stream\r\nTransfer-encoding: chunked\r\n\r\n"

// serveEvents takes the socket over, because net/http would notice a departed client sooner than signal-cli does.
func (d *Daemon) serveEvents(p *process, w http.ResponseWriter, r *http.Request) {
	s := &stream{done: make(chan struct{}), gone: make(chan struct{})}
	s.Account = d.accountParameter(r)
	s.LastEventID, s.resumes = r.Header.Get("Last-Event-ID"), r.Header.Values("Last-Event-ID") != nil
	if status := d.selectAccounts(s); status != 0 {
		w.WriteHeader(status)
		return
	}
	select {
	case <-time.After(d.opts.HeaderDelay):
	case <-p.stopped.Done():
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	s.conn = conn
	_, _ = io.WriteString(conn, streamHeaders) // a failure shows at the next write
	p.work.Go(func() { d.watchClient(s) })
	p.work.Go(func() { d.keepAlive(s) })
	p.work.Go(func() { d.register(p, s) }) // apart, so that Stop can end a replay to a stalled reader
	select {
	case <-s.done:
	case <-p.stopped.Done():
		d.drop(s)
	}
}

// selectAccounts returns an HTTP status if the subscription is refused.
func (d *Daemon) selectAccounts(s *stream) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.refusal != 0:
		return d.refusal
	case !d.opts.MultiAccount || s.Account == "":
		s.accounts = d.loadedAccounts()
	case d.loadAccount(s.Account) == nil:
		return http.StatusBadRequest
	default:
		s.accounts = []*account{d.account(s.Account)}
	}
	return 0
}

// register adds a stream, and replays what it missed before any new event can reach it.
func (d *Daemon) register(p *process, s *stream) {
	for _, a := range s.accounts {
		a.listenerLock.Lock()
		defer a.listenerLock.Unlock()
	}
	var missed []frame
	d.update(func() {
		d.streams = append(d.streams, s)
		if s.Dropped {
			return
		}
		for _, a := range s.accounts {
			a.streams = append(slices.Clip(a.streams), s)
		}
		if d.opts.Replay {
			missed = p.replay.connect(s)
		}
	})
	for _, f := range missed {
		if !d.write(s, f.text) {
			return
		}
		d.update(func() { s.Written, s.Replayed = append(s.Written, f.timestamp), s.Replayed+1 })
	}
}

// watchClient learns how the client left, for the records only.
func (d *Daemon) watchClient(s *stream) {
	defer close(s.gone)
	how := ClientClosed
	if _, err := io.Copy(io.Discard, s.conn); err != nil {
		how = ClientReset
	}
	d.update(func() {
		if s.Left == StillConnected {
			s.Left = how
		}
	})
}

func (d *Daemon) keepAlive(s *stream) {
	ticker := time.NewTicker(d.opts.KeepAlive)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			d.write(s, []byte(":\n"))
		case <-s.done:
			return
		}
	}
}

// write sends one chunk with no timeout, and reports whether a live client was there to get it.
func (d *Daemon) write(s *stream, data []byte) bool {
	s.writeLock.Lock()
	defer s.writeLock.Unlock()
	d.mu.Lock()
	present, silent := s.Left == StillConnected, s.silent
	d.mu.Unlock()
	if present && silent {
		return false
	}
	s.chunk = fmt.Appendf(s.chunk[:0], "%x\r\n%s\r\n", len(data), data)
	_, err := s.conn.Write(s.chunk)
	if err == nil {
		return present
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		<-s.gone
	}
	// The system reports a reset once, to the read or to the write.
	d.update(func() {
		if s.Left == ClientClosed && errors.Is(err, syscall.ECONNRESET) {
			s.Left = ClientReset
		}
	})
	d.drop(s)
	return false
}

func (d *Daemon) cut(s *stream, how Cut) {
	switch how {
	case Silence:
		d.update(func() { s.silent = true })
	case Reset:
		if tcp, ok := s.conn.(*net.TCPConn); ok {
			_ = tcp.SetLinger(0)
		}
		d.drop(s)
	case CleanEnd:
		// A stalled reader must not hold up the caller for ever.
		_ = s.conn.SetWriteDeadline(time.Now().Add(time.Second))
		s.writeLock.Lock()
		defer s.writeLock.Unlock()
		d.unregister(s)
		_, _ = io.WriteString(s.conn, "0\r\n\r\n")
		_ = s.conn.Close()
	}
}

func (d *Daemon) drop(s *stream) {
	d.unregister(s)
	_ = s.conn.Close()
}

func (d *Daemon) unregister(s *stream) {
	d.update(func() {
		if s.Dropped {
			return
		}
		s.Dropped = true
		if s.Left == StillConnected {
			s.Left = DaemonCut
		}
		for _, a := range s.accounts {
			a.streams = without(a.streams, s)
		}
		close(s.done)
	})
}
