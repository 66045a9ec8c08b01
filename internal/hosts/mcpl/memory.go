package mcpl

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/sync/semaphore"
)

const (
	// Frames from smallFrame on have a pool of their own, so that files crowd out no text.
	smallFrame     = 64 << 10
	smallPoolBytes = 32 << 20
	// largePoolBytes has room for two of the largest files.
	largePoolBytes = 40 << 20
	// requestBytes is about what serving a request takes beside its frame.
	requestBytes = 24 << 10
	// patience is the longest that one request, or one host, holds up the reading of others.
	patience = 3 * time.Second
)

// ErrBusy is for a request that found no room.
var ErrBusy = errors.New("nothing was done, since the bridge has too many unanswered requests or files; " +
	"try again when earlier ones have been answered")

// FrameMemory bounds the requests of all hosts, each of which stays in memory several times over until it is answered.
type FrameMemory struct {
	turn         *semaphore.Weighted
	small, large pool
}

type pool struct {
	room *semaphore.Weighted
	// moved is when room was last taken or given back.
	moved atomic.Pointer[time.Time]
}

// NewFrameMemory returns the bound for one process.
func NewFrameMemory() *FrameMemory {
	return &FrameMemory{
		turn:  semaphore.NewWeighted(1),
		small: pool{room: semaphore.NewWeighted(smallPoolBytes)}, large: pool{room: semaphore.NewWeighted(largePoolBytes)},
	}
}

// A Turn lets one large frame at a time be read, decoded and claimed. It is not safe for concurrent use.
type Turn struct {
	memory *FrameMemory
	end    func()
}

// Turn returns a turn that has yet to be waited for.
func (m *FrameMemory) Turn() *Turn { return &Turn{memory: m} }

// Wait returns once it is this turn, or ctx ends. The turn lapses if its host stalls.
func (t *Turn) Wait(ctx context.Context) {
	if t.end != nil || t.memory.turn.Acquire(ctx, 1) != nil {
		return
	}
	t.end = sync.OnceFunc(func() { t.memory.turn.Release(1) })
	time.AfterFunc(patience, t.end)
}

// End may be called more than once, and without Wait.
func (t *Turn) End() {
	if t.end != nil {
		t.end()
	}
}

// A Claim is one request's part of a [FrameMemory]. A nil claim is empty.
type Claim struct {
	pool       *pool
	frameBytes int
	holders    atomic.Int32
}

// Claim takes room for a request. It waits while others are being answered, and
// fails with [ErrBusy] once none has been for a while, or ctx ends.
func (m *FrameMemory) Claim(ctx context.Context, frameBytes int) (*Claim, error) {
	c := &Claim{pool: &m.small, frameBytes: frameBytes}
	if frameBytes >= smallFrame {
		c.pool = &m.large
	}
	if !c.pool.room.TryAcquire(c.weight()) {
		since := time.Now()
		if moved := c.pool.moved.Load(); moved != nil {
			since = *moved
		}
		ctx, cancel := context.WithDeadline(ctx, since.Add(patience))
		defer cancel()
		if c.pool.room.Acquire(ctx, c.weight()) != nil {
			return nil, ErrBusy
		}
	}
	c.pool.moved.Store(new(time.Now()))
	c.holders.Store(1)
	return c, nil
}

// weight counts a frame double as far as FreeCopies leaves its copies to the collector.
func (c *Claim) weight() int64 {
	return int64(requestBytes + max(c.frameBytes, 2*min(c.frameBytes, largeFrame)))
}

// Keep adds a holder, unless the claim has been released. It returns what that holder is to release.
func (c *Claim) Keep() *Claim {
	for c != nil {
		holders := c.holders.Load()
		if holders == 0 {
			break
		}
		if c.holders.CompareAndSwap(holders, holders+1) {
			return c
		}
	}
	return nil
}

// Release gives the room back, once each holder has called it.
func (c *Claim) Release() {
	if c != nil && c.holders.Add(-1) == 0 {
		FreeCopies(c.frameBytes)
		c.pool.moved.Store(new(time.Now()))
		c.pool.room.Release(c.weight())
	}
}

// ReadWhole reads a frame that has a reader to itself, as [Frames] does. It leaves the rest of one that is too long.
func ReadWhole(frame io.Reader, onLarge func()) ([]byte, error) {
	frame = io.LimitReader(frame, MaxFrameBytes+1)
	data, err := io.ReadAll(io.LimitReader(frame, smallFrame))
	if err == nil && len(data) == smallFrame {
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
	c.byCall[call].Release()
	delete(c.byCall, call)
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
