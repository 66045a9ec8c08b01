// Package mcpl speaks MCPL, which is MCP plus requests from the server to its
// host. It knows nothing of Signal.
//
// A [Conn] sits under the MCP SDK as its transport. It takes the MCPL frames out
// and passes the rest on, keeps the host's grant, and makes calls to the host,
// which the SDK's server can't. Versions 0.4 and 0.5 are spoken.
package mcpl

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.mau.fi/util/exsync"
)

// ErrClosed is for a call that the connection's end cut short.
var ErrClosed = errors.New("the host's connection has ended")

// A Conn is one connection to a host. Set its handlers, then give it to
// [mcp.Server.Connect].
type Conn struct {
	frames Frames
	routes map[string]route

	// ctx is the handlers', and ends at Close.
	ctx      context.Context
	cancel   context.CancelFunc
	handlers sync.WaitGroup
	toSDK    chan jsonrpc.Message
	hungUp   chan struct{}
	writing  sync.Mutex
	memory   *FrameMemory
	// releases give back the memory of the host's unanswered calls.
	releases *exsync.Map[jsonrpc.ID, func()]
	calls    *exsync.Map[jsonrpc.ID, chan *jsonrpc.Response]
	lastCall atomic.Int64

	mu         sync.Mutex
	peer       Peer
	policy     Policy
	unanswered int
	allDone    *exsync.Event // set while unanswered is zero
	barrier    readBarrier
}

// A readBarrier keeps the next frame back until a request has taken its place in the queue.
type readBarrier struct {
	call   jsonrpc.ID
	params *json.RawMessage
	lift   func()
}

// NewConn returns a connection that offers the given feature sets.
func NewConn(frames Frames, sets []FeatureSet, memory *FrameMemory) *Conn {
	c := &Conn{
		frames: frames, memory: memory, toSDK: make(chan jsonrpc.Message), hungUp: make(chan struct{}),
		releases: exsync.NewMap[jsonrpc.ID, func()](), calls: exsync.NewMap[jsonrpc.ID, chan *jsonrpc.Response](),
		policy: Policy{sets: sets, replaced: make(chan struct{})}, allDone: exsync.NewEvent(),
	}
	c.allDone.Set()
	c.routes = map[string]route{"featureSets/update": c.update}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// Connect implements [mcp.Transport].
func (c *Conn) Connect(context.Context) (mcp.Connection, error) {
	go c.readLoop() // ends with the frames, whose Close may not interrupt a read of stdin
	return c, nil
}

// HungUp is closed when the host has stopped sending. Its requests can still be answered.
func (c *Conn) HungUp() <-chan struct{} { return c.hungUp }

func (c *Conn) readLoop() {
	defer close(c.hungUp)
	for c.ctx.Err() == nil && c.readOne() {
		continue
	}
}

// readOne reports whether there may be another frame.
func (c *Conn) readOne() bool {
	lock, unlock := c.memory.LargeFrameLock(c.ctx)
	defer unlock()
	frame, err := c.frames.ReadFrame(lock)
	if errors.Is(err, ErrFrameTooLong) {
		c.replyInvalid(nil, jsonrpc.CodeInvalidRequest, err.Error())
		return true
	} else if err != nil {
		return false
	}
	size := len(frame)
	switch message := c.decode(frame).(type) {
	case *jsonrpc.Request:
		c.dispatch(message, size)
	case *jsonrpc.Response:
		if answer, ours := c.calls.Pop(message.ID); ours {
			answer <- message
		} else {
			c.forward(message)
		}
	}
	return true
}

func (c *Conn) dispatch(request *jsonrpc.Request, frameBytes int) {
	reservation, err := c.memory.Reserve(c.ctx, frameBytes)
	if request.IsCall() { // a notification goes on without room, since nobody could be told
		if err != nil {
			c.refuse(request.ID, err)
			return
		}
		c.count(1)
		c.holdUntilAnswered(request.ID, reservation)
		reservation = nil
	}
	if route := c.routes[request.Method]; route != nil {
		if work := route(request); work != nil {
			c.spawn(func() {
				defer reservation.Release()
				work()
			})
			return
		}
	}
	c.forwardRequest(request)
	reservation.Release()
}

// holdUntilAnswered also releases the reservation if the connection ends first, since others may be waiting for it.
func (c *Conn) holdUntilAnswered(call jsonrpc.ID, reservation *Reservation) {
	release := sync.OnceFunc(reservation.Release)
	stop := context.AfterFunc(c.ctx, release)
	answered := func() { stop(); release() }
	if _, taken := c.releases.GetOrSet(call, answered); taken { // a careless host uses an id twice
		answered()
	}
}

func (c *Conn) refuse(call jsonrpc.ID, why error) {
	if frame, err := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: call, Error: Errorf(codeBusy, "%v", why)}); err == nil {
		_ = c.write(frame) // a broken connection ends the read loop by itself
	}
}

// decode returns nil for a frame that is no message, which it answers.
func (c *Conn) decode(frame []byte) jsonrpc.Message {
	// The SDK's decoder would read the first of two messages on a line, and drop the other.
	if !json.Valid(frame) {
		c.replyInvalid(nil, jsonrpc.CodeParseError, "the message is not valid JSON")
		return nil
	}
	if err := CheckValues(frame); err != nil {
		c.replyInvalid(frame, jsonrpc.CodeInvalidParams, err.Error())
		return nil
	}
	size := len(frame)
	FreeCopies(size)
	message, err := jsonrpc.DecodeMessage(frame)
	if err != nil {
		c.replyInvalid(frame, jsonrpc.CodeInvalidRequest, `expected one JSON-RPC 2.0 object with "jsonrpc", and a "method" or an "id"`)
		return nil
	}
	FreeCopies(size)
	return message
}

// replyInvalid answers a frame that is no request, under its id if it has one.
func (c *Conn) replyInvalid(frame []byte, code int64, why string) {
	var bad struct {
		ID    json.RawMessage `json:"id"`
		Error json.RawMessage `json:"error"`
	}
	if json.Unmarshal(frame, &bad) == nil && bad.Error != nil {
		return // answering an error with an error could go on for ever
	}
	if bytes.HasPrefix(bad.ID, []byte("[")) || bytes.HasPrefix(bad.ID, []byte("{")) {
		bad.ID = nil // it is no id, and may be all of the frame
	}
	_ = writeJSON(c, struct { // a broken connection ends the read loop by itself
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   jsonrpc.Error   `json:"error"`
	}{"2.0", bad.ID, jsonrpc.Error{Code: code, Message: why}})
}

func (c *Conn) forwardRequest(request *jsonrpc.Request) {
	c.observe(request)
	if !request.IsCall() || (request.Method != "initialize" && request.Method != "tools/call") {
		c.forward(request)
		return
	}
	lifted, lift := context.WithCancel(c.ctx)
	c.mu.Lock()
	c.barrier = readBarrier{request.ID, &request.Params, lift}
	c.mu.Unlock()
	c.forward(request)
	<-lifted.Done()
}

func (c *Conn) forward(message jsonrpc.Message) {
	select {
	case c.toSDK <- message:
	case <-c.ctx.Done():
	}
}

// ResumeReading says that a tools/call has done what must happen in order of arrival.
// Until then, or until it is answered, no further frame is read.
func (c *Conn) ResumeReading(call jsonrpc.ID) {
	if barrier, found := c.takeBarrier(call); found {
		*barrier.params = nil // the SDK has decoded them, and would keep this copy until it answers
		barrier.lift()
	}
}

func (c *Conn) takeBarrier(call jsonrpc.ID) (barrier readBarrier, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if found = call.IsValid() && c.barrier.call == call; found {
		barrier, c.barrier = c.barrier, readBarrier{}
	}
	return barrier, found
}

func (c *Conn) count(requests int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unanswered += requests; c.unanswered == 0 {
		c.allDone.Set()
	} else {
		c.allDone.Clear()
	}
}

// Drain waits, up to a limit, until every request so far has been answered.
func (c *Conn) Drain(limit time.Duration) { c.allDone.WaitTimeout(limit) }

// Read implements [mcp.Connection]. It reports the end only after Close, since
// the SDK would drop the answers that are still to come.
func (c *Conn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.toSDK:
		return message, nil
	case <-c.ctx.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write implements [mcp.Connection].
func (c *Conn) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer c.count(-1)
		if release, held := c.releases.Pop(response.ID); held {
			release() // first, since a host that doesn't read would keep it from the others
		}
		if barrier, found := c.takeBarrier(response.ID); found { // before the write, after which the host may use the id again
			defer barrier.lift()
		}
		FreeCopies(len(response.Result))
	}
	frame, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.write(frame)
}

func (c *Conn) write(frame []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.frames.WriteFrame(frame); err != nil {
		c.cancel()
		return errors.Join(ErrClosed, err)
	}
	return nil
}

func writeJSON[T any](c *Conn, message T) error {
	frame, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return c.write(frame)
}

// Close implements [mcp.Connection]. It cancels the handlers.
func (c *Conn) Close() error {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	return c.frames.Close()
}

// Wait returns once the handlers have, after Close.
func (c *Conn) Wait() { c.handlers.Wait() }

// SessionID implements [mcp.Connection].
func (c *Conn) SessionID() string { return "" }
