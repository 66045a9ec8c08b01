package mcpl

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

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

// Turn lets one large frame at a time be read, decoded and claimed. Calling wait blocks until it
// is this frame's turn, or ctx ends. The turn lapses if its host stalls. Each function may be
// called any number of times, but not concurrently.
func (m *FrameMemory) Turn(ctx context.Context) (wait, end func()) {
	var release func()
	wait = func() {
		if release == nil && m.turn.Acquire(ctx, 1) == nil {
			release = sync.OnceFunc(func() { m.turn.Release(1) })
			time.AfterFunc(patience, release)
		}
	}
	return wait, func() {
		if release != nil {
			release()
		}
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
