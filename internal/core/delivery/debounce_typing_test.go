package delivery_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

// A wakingHost returns the text of each of the agent's wake-ups so far.
type wakingHost func() []string

// onEveryHost runs a test for a host that is pushed to, one that waits, and one that is told.
func onEveryHost(t *testing.T, env Settings, test func(t *testing.T, b *Bridge, wakes wakingHost), world ...func(*signalsim.Options)) {
	t.Helper()
	FakeClockRun(t, "push", func(t *testing.T) {
		var mu sync.Mutex
		var wakes []string
		var last time.Time
		b := NewWorld(t, world...).WithTimeout(time.Hour).Start(Setup{Env: env, Host: &hostsim.Plugin, Script: func(d hostsim.Delivery) hostsim.Result {
			mu.Lock()
			defer mu.Unlock()
			if !time.Now().Equal(last) {
				wakes, last = append(wakes, ""), time.Now()
			}
			wakes[len(wakes)-1] += d.Text()
			return hostsim.Accept()
		}})
		test(t, b, func() []string {
			synctest.Wait()
			mu.Lock()
			defer mu.Unlock()
			return slices.Clone(wakes)
		})
	})
	FakeClockRun(t, "wait", func(t *testing.T) {
		b := NewWorld(t, world...).WithTimeout(time.Hour).StartPlainMCP(env)
		var wakes []string
		results := make(chan hostsim.ToolResult, 1000)
		go func() {
			for {
				var result hostsim.ToolResult
				if b.BeginTool("signal_wait", WaitArgs{Timeout: 50}).Wait(b.Ctx, &result) != nil {
					return
				}
				results <- result
			}
		}()
		test(t, b, func() []string {
			for synctest.Wait(); len(results) > 0; {
				var pulled WaitResult
				if json.Unmarshal([]byte((<-results).Text()), &pulled) == nil && pulled.Lease != "" {
					wakes = append(wakes, strings.Join(pulled.Messages.Texts(), "\n"))
				}
			}
			return wakes
		})
	})
	FakeClockRun(t, "announce", func(t *testing.T) {
		claude := maps.Clone(ClaudeChannel)
		maps.Copy(claude, env)
		b := NewWorld(t, world...).WithTimeout(time.Hour).Start(Setup{Env: claude, Host: &hostsim.PlainMCP})
		test(t, b, func() []string {
			synctest.Wait()
			return Each(b.Notified("notifications/claude/channel"), func(f hostsim.Frame) string { return string(f.Params) })
		})
	})
}

var debounced = Settings{"SIGNAL_DEBOUNCE_MS": "2000"}

func TestBubblesWakeTheAgentOnce(t *testing.T) {
	t.Parallel()
	onEveryHost(t, debounced, func(t *testing.T, b *Bridge, wakes wakingHost) {
		for _, m := range []signalsim.Message{signalsim.Text(SenderA, "bubble"), WithFile(Invoice), signalsim.Text(SenderA, "bubble")} {
			b.Signal.Emit(m)
			time.Sleep(1900 * time.Millisecond)
			require.Empty(t, wakes())
		}
		time.Sleep(200 * time.Millisecond)

		require.Len(t, wakes(), 1)
		assert.Equal(t, 2, strings.Count(wakes()[0], "bubble"))
		assert.Contains(t, wakes()[0], "invoice.pdf")
	})
}

func TestOneChatsBubblesHoldNoOtherBackAndWaitOnlySoLong(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	onEveryHost(t, debounced, func(t *testing.T, b *Bridge, wakes wakingHost) {
		b.Signal.Emit(signalsim.Text(SenderB, "alone"))
		for range 16 {
			b.Signal.Emit(signalsim.Text(SenderA, "bubble"))
			time.Sleep(1960 * time.Millisecond)
		}
		require.Len(t, wakes(), 1)
		assert.NotContains(t, wakes()[0], "bubble")

		time.Sleep(800 * time.Millisecond)
		require.Len(t, wakes(), 2)
		assert.Equal(t, 16, strings.Count(wakes()[1], "bubble"))
	})
}

func TestSendersTypingExtendsTheWait(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	typing := signalsim.Typing{From: SenderA, Group: GroupOne.ID}
	cases := []struct {
		name string
		// then come a second apart, after a mention in Group One.
		then []signalsim.Event
		want time.Duration
	}{
		{"until it lapses", []signalsim.Event{typing}, 18 * time.Second},
		{"until it stops", []signalsim.Event{typing, signalsim.Typing{From: SenderA, Group: GroupOne.ID, Stop: true}}, 4 * time.Second},
		{"until the next message", []signalsim.Event{typing, GroupMention("more")}, 4 * time.Second},
		{"not somebody else's", []signalsim.Event{signalsim.Typing{From: SenderB, Group: GroupOne.ID}}, 2 * time.Second},
		{"not in another chat", []signalsim.Event{signalsim.Typing{From: SenderA}}, 2 * time.Second},
		{"up to the limit", slices.Repeat([]signalsim.Event{typing}, 31), 32 * time.Second},
	}
	onEveryHost(t, debounced, func(t *testing.T, b *Bridge, wakes wakingHost) {
		for i, c := range cases {
			due := time.Now().Add(c.want)
			b.Signal.Emit(GroupMention("hello"))
			for _, event := range c.then {
				time.Sleep(time.Second)
				b.Signal.Emit(event)
			}
			time.Sleep(time.Until(due) - 100*time.Millisecond)
			require.Len(t, wakes(), i, c.name)
			time.Sleep(200 * time.Millisecond)
			require.Len(t, wakes(), i+1, c.name)
		}
	})
}

// The second process hears of the typing only through the log.
func TestTypingThatAnotherProcessReceivedExtendsTheWait(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		receiver := w.StartPlainMCP(nil)
		w.EmitAndAwaitCommit(FromA("hello")...)
		time.Sleep(time.Second)
		w.Signal.Emit(signalsim.Typing{From: SenderA})
		time.Sleep(time.Second)
		receiver.Stop()

		b := w.StartPlainMCP(debounced)

		assert.Empty(t, b.CallWait(WaitArgs{Timeout: 10}).Messages)
		assert.Len(t, b.CallWait(WaitArgs{Timeout: 10}).Messages, 1)
	})
}

// typingStops has, for each typing call so far, whether it was a stop.
func typingStops(b *Bridge) []bool {
	time.Sleep(time.Second)
	return Each(b.Signal.Sent(signalsim.KindTyping), func(s signalsim.Sent) bool { return s.Stop })
}

func TestTypingShowsUntilTheAnswerOrTheLimit(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	onEveryHost(t, nil, func(t *testing.T, b *Bridge, _ wakingHost) {
		b.Signal.Emit(signalsim.GroupText(SenderA, GroupOne, "ambient"))
		require.Empty(t, typingStops(b))

		b.Signal.Emit(signalsim.Text(SenderA, "answered"))
		time.Sleep(10 * time.Second)
		b.Send(SenderB.UUID, "elsewhere")
		require.Equal(t, []bool{false, false}, typingStops(b))
		b.Send(SenderA.UUID, "the answer")
		time.Sleep(time.Minute)
		require.Equal(t, []bool{false, false, true}, typingStops(b))

		b.Signal.Emit(signalsim.Text(SenderA, "ignored"))
		time.Sleep(115 * time.Second)
		require.Equal(t, make([]bool, 12), typingStops(b)[3:])
		time.Sleep(5 * time.Second)
		atLimit := typingStops(b)
		assert.True(t, atLimit[len(atLimit)-1])
		time.Sleep(time.Minute)
		assert.Equal(t, atLimit, typingStops(b))
	})
}

func TestTypingEndsWithTheLease(t *testing.T) {
	t.Parallel()
	for name, release := range map[string]bool{"settled": false, "released": true} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).StartPlainMCP(nil)
			b.EmitAndAwaitCommit(FromA("hello")...)
			require.Empty(t, typingStops(b), "nothing has been handed over")
			lease := b.CallWait(WaitArgs{}).Lease
			require.Equal(t, []bool{false}, typingStops(b))

			b.CallAck(AckRequest{Lease: lease, Release: release})

			assert.Equal(t, []bool{false, true}, typingStops(b))
		})
	}
}

func TestNoTypingWhereItIsNotWanted(t *testing.T) {
	t.Parallel()
	for name, env := range map[string]Settings{
		"turned off":         {"SIGNAL_AUTO_TYPING": "off"},
		"no tool that sends": {"SIGNAL_TOOLS": "wait,ack"},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).StartPlainMCP(env)
			b.EmitAndAwaitCommit(FromA("hello")...)
			require.Len(t, b.LeaseWaiting(), 1)
			assert.Empty(t, typingStops(b))
		})
	}
	FakeClockRun(t, "a host that shows it", func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(signalsim.Text(SenderA, "hello"))
		assert.Empty(t, typingStops(b))
	})
}
