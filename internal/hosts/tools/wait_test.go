package tools_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestWaitReportsProgressUntilItsTimeIsUp(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)

		got := ResultOf[WaitResult](b, b.BeginToolWithProgress("signal_wait", WaitArgs{Timeout: 1}, "waiting"))

		assert.Empty(t, got.Lease)
		assert.Equal(t, ShownMessages{}, got.Messages)
		assert.Contains(t, got.Next, "Nothing arrived")
		reports := b.Notified("notifications/progress")
		require.NotEmpty(t, reports)
		var before float64
		for _, frame := range reports {
			var report struct {
				ProgressToken string
				Progress      float64
			}
			require.NoError(t, json.Unmarshal(frame.Params, &report))
			assert.Equal(t, "waiting", report.ProgressToken)
			assert.Greater(t, report.Progress, before)
			before = report.Progress
		}
	})
}

func TestWaitLeavesQueuedWhatItsFiltersLeaveOut(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, tc := range map[string]struct {
		request WaitArgs
		picks   []bool
	}{
		"groups":              {WaitArgs{Channels: []string{"signal:group:*"}}, []bool{false, true, true, false}},
		"two ids":             {WaitArgs{Channels: []string{DM(SenderB), " " + strings.ToUpper(DM(SenderA))}}, []bool{true, false, false, true}},
		"addressed":           {WaitArgs{AddressedOnly: true}, []bool{true, false, true, true}},
		"addressed, in group": {WaitArgs{AddressedOnly: true, Channels: []string{Group(GroupOne)}}, []bool{false, false, true, false}},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).StartPlainMCP(nil)
			want := map[bool][]string{}
			for i, timestamp := range b.EmitAndAwaitCommit(
				signalsim.Text(SenderA, "one"), signalsim.GroupText(SenderB, GroupOne, "two"), GroupMention("three"), signalsim.Text(SenderB, "four"),
			) {
				want[tc.picks[i]] = append(want[tc.picks[i]], ID(timestamp))
			}

			got := b.CallWait(tc.request)

			assert.Equal(t, want[true], got.Messages.IDs())
			assert.Equal(t, want[false], b.CallWait(WaitArgs{Ack: got.Lease}).Messages.IDs())
		})
	}
}

func TestFilteredWaitSleepsThroughOtherMessages(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		call := b.BeginWait(WaitArgs{AddressedOnly: true})
		for range 3 {
			b.EmitAndAwaitCommit(signalsim.GroupText(SenderB, GroupOne, "chatter"))
		}

		sent := b.Signal.Emit(GroupMention("wake up"))

		assert.Equal(t, IDs(sent), ResultOf[WaitResult](b, call).Messages.IDs())
	})
}

func TestBacklogComesInOrderInResultsThatFit(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, messages := range map[string][]signalsim.Message{
		"many": ManyFromA(500, "word"),
		"long": ManyFromA(10, strings.Repeat("\"\t", 30000)),
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).StartPlainMCP(nil)
			want := IDs(b.EmitAndAwaitCommit(messages...)...)

			var got []string
			for last := (WaitResult{More: true}); last.More; {
				last = b.CallWait(WaitArgs{Ack: last.Lease})
				got = append(got, last.Messages.IDs()...)
			}

			assert.Equal(t, want, got)
		})
	}
}

func TestWaitGivesEditsDeletesAndReactionsButNoErasedText(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		sent := b.EmitAndAwaitCommit(signalsim.GroupText(SenderA, GroupOne, "kept"), signalsim.GroupText(SenderA, GroupOne, SecretWord))
		b.EmitAndAwaitCommit(GroupEdit(SenderA, sent[0], "kept, edited"), signalsim.Message{From: SenderA, Group: GroupOne.ID, Delete: sent[1]}, ReactionTo(sent[0], SenderB, "👍", false))

		shown := strings.Join(b.CallWait(WaitArgs{}).Messages.Texts(), "\n")

		assert.Regexp(t, `(?s)\[edited\] Sender A: kept, edited.*\[deleted\].*\[reaction\] Sender B reacted 👍`, shown)
		assert.NotContains(t, shown, SecretWord)
	})
}

func TestWaitEndsWithTheConnection(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		b.BeginWait(WaitArgs{})

		b.Stop()

		assert.NotContains(t, b.Stderr.String(), "work under way")
	})
}

func TestWaitIsTooSmallForAHostToCutAndEndsWithItsLease(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		b.EmitAndAwaitCommit(append(FromA(strings.Repeat(`"`, 20000)), ManyFromA(60, "hello")...)...)

		for range 2 {
			text := b.Call("signal_wait", WaitArgs{}).Text()

			quoted, err := json.Marshal(text)
			require.NoError(t, err)
			assert.Less(t, len(quoted), 9800)
			assert.Regexp(t, `"lease":"\w+"}$`, text)
		}
	})
}
