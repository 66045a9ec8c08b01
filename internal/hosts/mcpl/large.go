package mcpl

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/sync/semaphore"
)

// sharedFrom is the size from which a frame counts.
const sharedFrom = 64 << 10

// FrameMemory bounds the large frames of all hosts, since each stays in memory several times over
// until it is answered. One is read at a time, and the unanswered ones share [MaxFrameBytes].
type FrameMemory struct{ reading, unanswered *semaphore.Weighted }

// NewFrameMemory returns the bound for one process.
func NewFrameMemory() *FrameMemory {
	return &FrameMemory{semaphore.NewWeighted(1), semaphore.NewWeighted(MaxFrameBytes)}
}

// A Claim is one frame's part of a [FrameMemory]. It is not safe for concurrent use.
type Claim struct {
	memory     *FrameMemory
	reading    bool
	held       int64
	frameBytes int
}

// Claim returns an empty claim. Release it when the frame has been answered.
func (m *FrameMemory) Claim() *Claim { return &Claim{memory: m} }

// AwaitTurn waits until a large frame may be read on, or ctx ends.
func (c *Claim) AwaitTurn(ctx context.Context) {
	c.reading = c.reading || c.memory.reading.Acquire(ctx, 1) == nil
}

// Hold waits until a frame that has been read fits, or ctx ends, and then passes the turn on.
func (c *Claim) Hold(ctx context.Context, frameBytes int) {
	// A smaller frame counts double, since FreeCopies leaves its copies to the collector.
	size := int64(min(max(frameBytes, min(2*frameBytes, 2*largeFrame)), MaxFrameBytes))
	if frameBytes >= sharedFrom && c.memory.unanswered.Acquire(ctx, size) == nil {
		c.held, c.frameBytes = size, frameBytes
	}
	c.endTurn()
}

// Release may be called more than once.
func (c *Claim) Release() {
	c.endTurn()
	if c.held > 0 {
		FreeCopies(c.frameBytes)
		c.memory.unanswered.Release(c.held)
		c.held = 0
	}
}

func (c *Claim) endTurn() {
	if c.reading {
		c.reading = false
		c.memory.reading.Release(1)
	}
}

// ReadWhole reads a frame that has a reader to itself, as [Frames] does. It leaves the rest of one that is too long.
func ReadWhole(frame io.Reader, onLarge func()) ([]byte, error) {
	frame = io.LimitReader(frame, MaxFrameBytes+1)
	data, err := io.ReadAll(io.LimitReader(frame, sharedFrom))
	if err == nil && len(data) == sharedFrom {
		onLarge()
		data, err = io.ReadAll(io.MultiReader(bytes.NewReader(data), frame))
		FreeCopies(len(data))
	}
	if len(data) > MaxFrameBytes {
		return nil, ErrFrameTooLong
	}
	return data, err
}

// claims are those of one connection's unanswered calls.
type claims struct {
	mu     sync.Mutex
	byCall map[jsonrpc.ID]*Claim // nil once the connection has ended
}

func (c *claims) add(call jsonrpc.ID, claim *Claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byCall == nil || c.byCall[call] != nil { // a careless host uses an id twice
		claim.Release()
		return
	}
	c.byCall[call] = claim
}

func (c *claims) release(call jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if claim := c.byCall[call]; claim != nil {
		claim.Release()
		delete(c.byCall, call)
	}
}

// end releases what will never be answered, which other connections may be waiting for.
func (c *claims) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, claim := range c.byCall {
		claim.Release()
	}
	c.byCall = nil
}
