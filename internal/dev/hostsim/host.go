package hostsim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"
)

// ErrDisconnected reports that the connection ended before what was awaited.
var ErrDisconnected = errors.New("the connection to the server ended")

// Options configure a [Host].
type Options struct {
	Profile Profile
	// Script answers each delivered message. Nil accepts them all.
	Script Script
	// NoRecord keeps no messages or notifications, so that memory stays flat
	// under load. The Script still sees every message.
	NoRecord bool
}

// A Host is one connection to a server. Its methods may be called concurrently.
type Host struct {
	conn    Conn
	profile Profile
	record  bool

	stop    context.CancelFunc
	workers sync.WaitGroup
	ended   chan struct{}

	writing   sync.Mutex
	lifecycle sync.Mutex // Channels are opened and closed one at a time.

	mu      sync.Mutex
	changed chan struct{} // Closed and replaced at each change.
	session session
	calls   calls
	known   registry
	inbox   inbox

	violations    []string
	notifications []Frame
}

// New starts reading from conn, which the host then owns. Call
// [Host.Handshake] next.
func New(conn Conn, opts Options) *Host {
	ctx, stop := context.WithCancel(context.Background())
	h := &Host{
		conn: conn, profile: opts.Profile, record: !opts.NoRecord,
		stop: stop, ended: make(chan struct{}), changed: make(chan struct{}),
		calls: calls{nextID: opts.Profile.firstID, pending: map[string]*Call{}},
		known: registry{entries: map[string]*entry{}},
		inbox: inbox{script: opts.Script, seen: map[string]bool{}},
	}
	h.workers.Go(h.read)
	h.workers.Go(func() { h.openRegistered(ctx) })
	return h
}

// Close ends the connection and waits for the host's goroutines.
func (h *Host) Close() error {
	h.stop()
	err := h.conn.Close()
	h.workers.Wait()
	return err
}

// Disconnected is closed once the server's last frame has been read.
func (h *Host) Disconnected() <-chan struct{} { return h.ended }

// Wait blocks until done returns true. It asks again whenever the host's state
// changes, and done may call the host's methods.
func (h *Host) Wait(ctx context.Context, done func() bool) error {
	for {
		changed := get(h, &h.changed)
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-h.ended:
			if done() {
				return nil
			}
			return ErrDisconnected
		}
	}
}

// Violations lists what the server has done that the protocol forbids.
func (h *Host) Violations() []string { return snapshot(h, &h.violations) }

// Notifications lists the server's notifications, other than MCPL's own.
func (h *Host) Notifications() []Frame { return snapshot(h, &h.notifications) }

// get reads a part of the host's state under the lock.
func get[T any](h *Host, field *T) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return *field
}

// snapshot copies a list whose items are never changed in place.
func snapshot[T any](h *Host, list *[]T) []T { return slices.Clone(get(h, list)) }

// update changes the host's state and wakes those who wait on it.
func (h *Host) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
	close(h.changed)
	h.changed = make(chan struct{})
}

func (h *Host) violate(format string, args ...any) {
	h.update(func() { h.violateLocked(format, args...) })
}

func (h *Host) violateLocked(format string, args ...any) {
	h.violations = append(h.violations, fmt.Sprintf(format, args...))
}

func (h *Host) read() {
	defer close(h.ended)
	for {
		line, err := h.conn.ReadFrame()
		if err != nil {
			return
		}
		var frame Frame
		switch {
		case !utf8.Valid(line) || json.Unmarshal(line, &frame) != nil || frame.JSONRPC != "2.0":
			h.violate("not JSON-RPC: %.200q", line)
		case frame.Method == "":
			h.complete(frame)
		case h.admit(frame):
			h.serve(frame)
		}
	}
}

// serve handles a request or notification that the server was entitled to send.
func (h *Host) serve(frame Frame) {
	switch frame.Method {
	case "channels/register":
		h.serveRegister(frame)
	case "channels/changed":
		h.serveChanged(frame)
	case "channels/incoming":
		h.serveIncoming(frame)
	case "push/event":
		h.servePush(frame)
	case "ping":
		h.reply(frame, outgoing{Result: struct{}{}})
	default:
		if frame.ID != nil {
			h.reject(frame, CodeMethodNotFound, "unknown method")
		} else if h.record {
			h.update(func() { h.notifications = append(h.notifications, frame) })
		}
	}
}

// decodeRequest reads the params of a method that must be sent as a request.
func (h *Host) decodeRequest(frame Frame, params any) bool {
	if frame.ID == nil {
		h.violate("%s was sent as a notification", frame.Method)
		return false
	}
	if err := json.Unmarshal(frame.Params, params); err != nil {
		h.reject(frame, CodeInvalidParams, err.Error())
		return false
	}
	return true
}

// reject answers with an error that is the server's fault.
func (h *Host) reject(request Frame, code int, why string) {
	h.violate("%s: %s", request.Method, why)
	h.reply(request, outgoing{Error: &Error{Code: code, Message: why}})
}

// reply answers a request, but not a notification.
func (h *Host) reply(request Frame, response outgoing) {
	if response.ID = request.ID; response.ID != nil {
		_ = h.write(response) // It fails only when the server has gone, which read notices.
	}
}

// outgoing is a [Frame] whose payload has yet to be encoded.
type outgoing struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  any             `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

func (h *Host) write(frame outgoing) error {
	h.writing.Lock()
	defer h.writing.Unlock()
	return h.writeLocked(frame)
}

// Flush waits for a frame that is being written. An acceptance is on record
// before its answer has left, and hanging up in between would lose the answer.
func (h *Host) Flush() {
	h.writing.Lock()
	defer h.writing.Unlock()
}

// writeLocked is write for a caller that holds h.writing.
func (h *Host) writeLocked(frame outgoing) error {
	frame.JSONRPC = "2.0"
	line, err := json.Marshal(frame)
	if err != nil {
		return err
	}
	return h.conn.WriteFrame(line)
}
