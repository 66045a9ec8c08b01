package interop

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The patience bounds a whole scenario, so that a missing message fails it instead of hanging it.
const (
	simulatorTimeout = 2 * time.Minute
	realTimeout      = 4 * time.Minute
)

// defaultPort is the README's, and the one that the bridge tries without SIGNAL_DAEMON_URL.
const defaultPort = "8090"

// onBoth runs a scenario on the simulator and on the real daemon. Its world has a linked account of its own.
func onBoth(t *testing.T, scenario func(*testing.T, *world)) {
	runOnBoth(t, "", func(t *testing.T, w *world) {
		w.addDefaultPeople()
		scenario(t, w)
	})
}

// onOwnDaemon runs a scenario that can't share the real daemon, which then listens on the port. Its world is empty.
func onOwnDaemon(t *testing.T, port string, scenario func(*testing.T, *world)) {
	runOnBoth(t, port, scenario)
}

func runOnBoth(t *testing.T, ownPort string, scenario func(*testing.T, *world)) {
	if testing.Short() {
		t.Skip("the interop scenarios don't run under -short")
	}
	t.Parallel()
	require.NoError(t, readSources())

	t.Run("simulator", func(t *testing.T) {
		ctx := withTestTimeout(t, simulatorTimeout)
		scenario(t, newWorld(ctx, t, startSimulator(ctx, t)))
	})
	t.Run("real", func(t *testing.T) {
		if classPath == "" {
			sayHowToRun()
			t.Skip(howToRun)
		}
		s := stackFor(t, ownPort)
		ctx := withTestTimeout(t, realTimeout)
		scenario(t, newWorld(ctx, t, &realNetwork{t: t, ctx: ctx, stack: s}))
	})
}

const howToRun = "the real daemon's half is skipped: interop/run sets it up and runs it"

var sayHowToRun = sync.OnceFunc(func() { fmt.Println(howToRun) })

func stackFor(t *testing.T, ownPort string) *stack {
	start := sharedStack
	if ownPort != "" {
		start = func() (*stack, error) { return startStack(ownPort) }
	}
	s, err := start()
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the daemon's log ends:\n%s\nthe mock's log ends:\n%s", s.daemon.logTail(), s.mock.logTail())
		}
		if ownPort != "" {
			s.stop()
		}
	})
	return s
}

func withTestTimeout(t *testing.T, timeout time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	t.Cleanup(cancel)
	return ctx
}

// poll reports whether done came true before the context ended.
func poll(ctx context.Context, done func() bool) bool {
	for !done() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(25 * time.Millisecond):
		}
	}
	return true
}

// readSources lists the module's folders while a test runs. That is how go test learns that its cached results depend
// on the binary's source.
var readSources = sync.OnceValue(func() error {
	return filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
})
