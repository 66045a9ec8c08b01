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
	// maxReadStall is the longest that one request, or one host, holds up the reading of others.
	maxReadStall = 3 * time.Second
)

// ErrBusy is for a request that found no room.
var ErrBusy = errors.New("nothing was done, since the bridge has too many unanswered requests or files; " +
	"try again when earlier ones have been answered")

// FrameMemory bounds the requests of all hosts, each of which stays in memory several times over until it is answered.
type FrameMemory struct {
	largeFrame   *semaphore.Weighted
	small, large pool
}

type pool struct {
	room *semaphore.Weighted
	// lastChange is when room was last taken or given back.
	lastChange atomic.Pointer[time.Time]
}

// NewFrameMemory returns the bound for one process.
func NewFrameMemory() *FrameMemory {
	return &FrameMemory{
		largeFrame: semaphore.NewWeighted(1),
		small:      pool{room: semaphore.NewWeighted(smallPoolBytes)}, large: pool{room: semaphore.NewWeighted(largePoolBytes)},
	}
}

// LargeFrameLock lets one large frame at a time be read, decoded and given room. Calling lock blocks until it
// has the lock, or ctx ends. The lock expires if its host stalls. Each function may be
// called any number of times, but not concurrently.
func (m *FrameMemory) LargeFrameLock(ctx context.Context) (lock, unlock func()) {
	var release func()
	lock = func() {
		if release == nil && m.largeFrame.Acquire(ctx, 1) == nil {
			release = sync.OnceFunc(func() { m.largeFrame.Release(1) })
			time.AfterFunc(maxReadStall, release)
		}
	}
	return lock, func() {
		if release != nil {
			release()
		}
	}
}

// A Reservation is one request's part of a [FrameMemory]. A nil one is empty.
type Reservation struct {
	pool       *pool
	frameBytes int
	holders    atomic.Int32
}

// Reserve takes room for a request. It waits while others are being answered, and
// fails with [ErrBusy] once none has been for a while, or ctx ends.
func (m *FrameMemory) Reserve(ctx context.Context, frameBytes int) (*Reservation, error) {
	r := &Reservation{pool: &m.small, frameBytes: frameBytes}
	if frameBytes >= smallFrame {
		r.pool = &m.large
	}
	if !r.pool.room.TryAcquire(r.weight()) {
		since := time.Now()
		if changed := r.pool.lastChange.Load(); changed != nil {
			since = *changed
		}
		ctx, cancel := context.WithDeadline(ctx, since.Add(maxReadStall))
		defer cancel()
		if r.pool.room.Acquire(ctx, r.weight()) != nil {
			return nil, ErrBusy
		}
	}
	r.pool.lastChange.Store(new(time.Now()))
	r.holders.Store(1)
	return r, nil
}

// weight counts a frame double as far as FreeCopies leaves its copies to the collector.
func (r *Reservation) weight() int64 {
	return int64(requestBytes + max(r.frameBytes, 2*min(r.frameBytes, largeFrame)))
}

// Keep adds a holder, unless the reservation has been released. It returns what that holder is to release.
func (r *Reservation) Keep() *Reservation {
	for r != nil {
		holders := r.holders.Load()
		if holders == 0 {
			break
		}
		if r.holders.CompareAndSwap(holders, holders+1) {
			return r
		}
	}
	return nil
}

// Release gives the room back, once each holder has called it.
func (r *Reservation) Release() {
	if r != nil && r.holders.Add(-1) == 0 {
		FreeCopies(r.frameBytes)
		r.pool.lastChange.Store(new(time.Now()))
		r.pool.room.Release(r.weight())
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
