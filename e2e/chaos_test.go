package e2e

import (
	"encoding/base64"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

var (
	chaosLong = flag.Bool("chaos.long", false, "run the chaos test with 1,000,000 messages and 1,000 kills")
	chaosSeed = flag.Uint64("chaos.seed", 1, "seed of the chaos test's traffic, blows and refusals")
)

const (
	chaosChats   = 50
	chaosBacklog = 1000
	// Of a thousand offers, the host refuses this many, and fails the whole request for that many.
	chaosRefusals, chaosFailures = 10, 1
)

// A chaosFault is what goes wrong in one round of the chaos test.
type chaosFault string

const (
	killFault          chaosFault = "kill -9"
	hostRestartFault   chaosFault = "host restart"
	resetFault         chaosFault = "stream reset"
	cleanEndFault      chaosFault = "stream end"
	daemonRestartFault chaosFault = "daemon restart"
	stallFault         chaosFault = "host stall"
)

// TestChaos strikes a running bridge in the middle of traffic, once a round,
// and then accounts for every message.
func TestChaos(t *testing.T) {
	t.Parallel()
	t.Run("replay", func(t *testing.T) { runChaos(t, true) })
	t.Run("plain", func(t *testing.T) { runChaos(t, false) })
}

func runChaos(t *testing.T, replay bool) {
	messages, kills, limit := 2000, 8, 5*time.Minute
	if *chaosLong {
		messages, kills, limit = 1_000_000, 1000, 3*time.Hour
	}
	faults := slices.Concat(
		slices.Repeat([]chaosFault{killFault}, kills),
		slices.Repeat([]chaosFault{hostRestartFault, resetFault, cleanEndFault, daemonRestartFault}, kills/8),
		slices.Repeat([]chaosFault{stallFault}, kills/2))
	// Each round begins with a commit, so this bounds what the daemon has to replay.
	require.Less(t, messages/len(faults), signalsim.ReplayBufferSize)
	c := newChaos(t, replay, limit)
	c.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })

	c.restartBridge()
	for _, next := range faults {
		c.round(next, messages/len(faults))
	}
	c.finish()

	report := c.record.audit()
	t.Logf("seed %d, %d chats, %d kills in %d blows\n%s", *chaosSeed, chaosChats, kills, len(faults), report)
	require.Len(t, c.record.sent, messages+1)
	assert.Empty(t, report.lost, "lost by the bridge")
	assert.Equal(t, replay, report.replayed > 0, "whether anything was replayed")
	assert.Empty(t, report.badRepeats, "repeated outside the window")
	assert.Empty(t, report.badOvertakes, "reordered outside the exception")
	assert.Len(t, c.record.streams, len(c.record.streamEnds)+1, "the bridge left a stream of its own accord")
}

// chaos drives a world, and writes down what happens in it.
type chaos struct {
	*World
	random  *rand.Rand
	chats   []signalsim.Message
	running *Bridge
	stalled atomic.Bool

	mu     sync.Mutex // for the parts of the record that receipts use
	record chaosRecord
}

func newChaos(t *testing.T, replay bool, limit time.Duration) *chaos {
	c := &chaos{random: rand.New(rand.NewPCG(*chaosSeed, 0))}
	c.record.replay, c.record.receiptedIn = replay, map[int64]int{}
	c.World = NewWorld(t, func(o *signalsim.Options) { o.Replay, o.KeepAlive, o.OnSent = replay, 0, c.noteReceipt }).WithTimeout(limit)

	for i := range chaosChats / 2 {
		person := signalsim.Person{UUID: fmt.Sprintf("c4a05000-0000-4000-8000-%012d", i), Name: fmt.Sprint("Sender ", i)}
		room := signalsim.Group{ID: base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%032d", i)), Name: fmt.Sprint("Group ", i)}
		c.Signal.SetPerson(person)
		c.Signal.SetGroup(room)
		c.chats = append(c.chats, signalsim.Text(person, ""), signalsim.GroupText(person, room, ""))
	}
	return c
}

func (c *chaos) noteReceipt(sent signalsim.Sent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, timestamp := range sent.Timestamps {
		if _, seen := c.record.receiptedIn[timestamp]; !seen {
			c.record.receiptedIn[timestamp] = len(c.record.processes)
		}
	}
}

// round sends its share of the messages, and strikes somewhere among them.
func (c *chaos) round(strike chaosFault, messages int) {
	// Or most messages would be delivered after the last fault.
	c.Eventually("the host to catch up", func() bool {
		return c.stalled.Load() || c.QueryLog("SELECT count(*) FROM queue WHERE state = 'waiting'")[0] < chaosBacklog
	})
	c.awaitCheckpoint()
	before := c.random.IntN(messages)
	c.traffic(before)
	c.injectFault(strike)
	c.traffic(messages - 1 - before)
	if c.running == nil {
		c.restartBridge()
	}
}

// awaitCheckpoint waits for a stream, and for one more message on it to be committed.
// Whatever the stream carried before that can no longer be put down to a fault.
func (c *chaos) awaitCheckpoint() {
	_, err := c.Signal.WaitStream(c.Ctx, len(c.record.streamEnds), nil)
	require.NoError(c.T, err)
	timestamp := c.emit()
	c.AwaitCommit(timestamp)
	c.record.seenCommitted = append(c.record.seenCommitted, timestamp)
}

// traffic sends clumps of up to eight messages, a millisecond apart.
func (c *chaos) traffic(messages int) {
	for messages > 0 {
		time.Sleep(time.Millisecond)
		for clump := 1 + c.random.IntN(8); clump > 0 && messages > 0; clump, messages = clump-1, messages-1 {
			c.emit()
		}
	}
}

func (c *chaos) emit() int64 {
	chat := c.random.IntN(len(c.chats))
	message := c.chats[chat]
	message.Text = fmt.Sprint("message ", len(c.record.sent))
	timestamp := c.Signal.Emit(message)
	c.record.sent = append(c.record.sent, chaosMessage{timestamp, chat})
	return timestamp
}

// injectFault causes one fault. A stall lasts until after the next one.
func (c *chaos) injectFault(strike chaosFault) {
	switch strike {
	case stallFault:
		c.stalled.Store(true)
		return
	case killFault:
		require.NoError(c.T, c.running.Process.Signal(os.Kill))
		c.collectEnded()
	case hostRestartFault:
		require.NoError(c.T, c.running.Process.CloseInput())
		c.collectEnded()
	case resetFault:
		c.Signal.CutStreams(signalsim.Reset)
	case cleanEndFault:
		c.Signal.CutStreams(signalsim.CleanEnd)
	case daemonRestartFault:
		// The daemon stops between two messages. One that it had taken and not written would be gone with its buffer.
		require.NoError(c.T, c.Signal.WaitDrained(c.Ctx))
		require.NoError(c.T, c.Signal.Restart())
	}
	c.record.streamEnds = append(c.record.streamEnds, strike)
	c.unstall()
}

func (c *chaos) unstall() {
	c.stalled.Store(false)
	if c.running != nil {
		c.running.Release(hostsim.Accept())
	}
}

func (c *chaos) restartBridge() {
	dice := rand.New(rand.NewPCG(*chaosSeed, uint64(1+len(c.record.processes))))
	script := func(hostsim.Delivery) hostsim.Result {
		switch roll := dice.IntN(1000); {
		case roll < chaosFailures:
			return hostsim.Fail(hostsim.CodeTransient, "stopping")
		case roll < chaosFailures+chaosRefusals:
			return hostsim.Refuse("could not persist")
		case c.stalled.Load():
			return hostsim.Hold()
		}
		return hostsim.Accept()
	}
	// Nothing is pruned, so that the log can say what was committed.
	c.running = c.StartCommand(c.Command(Settings{"SIGNAL_HISTORY_MAX": "2000000"}, "--stdio"), script, nil)
}

// collectEnded waits for the process to end, and notes what its host saw.
func (c *chaos) collectEnded() {
	<-c.running.Disconnected()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.record.processes = append(c.record.processes, processRecord{c.running.Offered(), c.running.Accepted()})
	c.running = nil
}

// finish lets the queue run dry, and completes the record.
func (c *chaos) finish() {
	c.awaitCheckpoint()
	c.Eventually("an empty queue", func() bool {
		c.unstall()
		return len(c.QueryLog("SELECT seq FROM queue WHERE state = 'waiting' LIMIT 1")) == 0
	})
	require.NoError(c.T, c.Signal.WaitDrained(c.Ctx))
	c.record.streams = c.Signal.Streams()
	c.record.lostByDaemon = Each(c.Signal.Lost(), func(e signalsim.Emitted) int64 { return e.Timestamp })
	c.record.committed = c.QueryLog("SELECT timestamp FROM entries")
	require.NoError(c.T, c.running.Process.CloseInput())
	c.collectEnded()
	assert.Empty(c.T, missedLine(c.World, nil), "status reports a gap")
	c.Signal.Close() // no receipt may change the record now
}
