package bridgetest

import (
	"runtime/debug"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// stuckAfter is the real time that a test on the fake clock may take.
const stuckAfter = 3 * time.Minute

// onFakeClock holds the tests that run in FakeClock, which has made them parallel.
var onFakeClock sync.Map

// FakeClock runs a test in parallel, on a clock that starts at the present and
// jumps ahead whenever every goroutine waits. So [time.Sleep] lets an hour pass for
// the bridge, and a goroutine that outlives the test fails it. The test can't have
// subtests (see FakeClockRun) or use the binary.
func FakeClock(t *testing.T, test func(*testing.T)) {
	t.Helper()
	t.Parallel()
	now := time.Now()
	defer time.AfterFunc(stuckAfter, func() {
		debug.SetTraceback("all")
		panic(t.Name() + ": the fake clock stands still while a goroutine runs, or waits for a mutex or for real I/O")
	}).Stop()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(now))
		onFakeClock.Store(t, true)
		// The clock stops with the test, so the last timeouts get their time first.
		t.Cleanup(func() { time.Sleep(time.Minute) })
		test(t)
	})
}

// FakeClockRun is [testing.T.Run] for a subtest in FakeClock.
func FakeClockRun(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { FakeClock(t, test) })
}

// Tick moves the fake clock a little, for what must come after something else, as an answer after its question.
func (w *World) Tick() {
	if _, fake := onFakeClock.Load(w.T); fake {
		time.Sleep(10 * time.Millisecond)
	}
}
