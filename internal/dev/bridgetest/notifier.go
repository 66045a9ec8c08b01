package bridgetest

import (
	"context"
	"sync"

	"signal-mcpl/internal/core/async"
)

// A memoryNotifier is a store.Notifier for bridges in the test's own process,
// where a wait for the file system would stop the fake clock.
type memoryNotifier struct {
	signals sync.Map // from a path to its *async.Signal
}

func (n *memoryNotifier) signal(path string) *async.Signal {
	signal, _ := n.signals.LoadOrStore(path, &async.Signal{})
	return signal.(*async.Signal)
}

func (n *memoryNotifier) Notify(path string) { n.signal(path).Notify() }

func (n *memoryNotifier) notifyAll() {
	for path := range n.signals.Range {
		n.Notify(path.(string))
	}
}

func (n *memoryNotifier) Watch(ctx context.Context, path string, notified func()) error {
	for ctx.Err() == nil {
		next := n.signal(path).Next()
		notified()
		async.Wait(ctx, next)
	}
	return nil
}

// AwaitExit has nothing to wait for: such a bridge can't be killed, and its exit is a commit.
func (*memoryNotifier) AwaitExit(string) {}
