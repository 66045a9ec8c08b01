package mcpl

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/sync/semaphore"
)

// largeRequests keeps a connection's large, unanswered requests to one frame's
// worth in all, since each stays in memory several times over until it is answered.
type largeRequests struct {
	room *semaphore.Weighted

	mu    sync.Mutex
	sizes map[jsonrpc.ID]int64
}

func newLargeRequests() *largeRequests {
	return &largeRequests{room: semaphore.NewWeighted(MaxFrameBytes), sizes: map[jsonrpc.ID]int64{}}
}

// admit waits until a request fits, or ctx ends.
func (l *largeRequests) admit(ctx context.Context, id jsonrpc.ID, frameBytes int) {
	size := int64(min(frameBytes, MaxFrameBytes)) // a line's end comes on top of the limit
	if size < largeFrame || l.room.Acquire(ctx, size) != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sizes[id] += size
}

func (l *largeRequests) answered(id jsonrpc.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.room.Release(l.sizes[id])
	delete(l.sizes, id)
}
