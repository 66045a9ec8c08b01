package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

func TestWaitBlocksUntilSomethingArrives(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	call := b.BeginTool("signal_wait", nil)
	b.send(senderA.UUID, "other calls go on, and the agent's own send is no news")
	require.False(t, call.Answered())

	sent := b.signal.Emit(signalsim.Text(senderA, "hello"))

	got := resultOf[pulled](b, call)
	require.Equal(t, []string{"Sender A: hello\n[id " + id(sent) + "]"}, got.Messages.texts())
	assert.Equal(t, dm(senderA), got.Messages[0].ChannelID)
	assert.Contains(t, got.Messages[0].Tags, "chat:addressed")
	assert.NotEmpty(t, got.Lease)
	assert.Regexp(t, "`ack`.*signal_ack.*read receipts", got.Next)
}

func TestWaitReportsProgressUntilItsTimeIsUp(t *testing.T) {
	b := newWorld(t).startPulling(nil)

	got := resultOf[pulled](b, b.BeginToolWithProgress("signal_wait", pullRequest{Timeout: 1}, "waiting"))

	assert.Empty(t, got.Lease)
	assert.Equal(t, shownMessages{}, got.Messages)
	assert.Contains(t, got.Next, "Nothing arrived")
	reports := b.notified("notifications/progress")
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
}

func TestWaitLeavesQueuedWhatItsFiltersLeaveOut(t *testing.T) {
	for name, tc := range map[string]struct {
		request pullRequest
		picks   []bool
	}{
		"groups":              {pullRequest{Channels: []string{"signal:group:*"}}, []bool{false, true, true, false}},
		"two ids":             {pullRequest{Channels: []string{dm(senderB), " " + strings.ToUpper(dm(senderA))}}, []bool{true, false, false, true}},
		"addressed":           {pullRequest{AddressedOnly: true}, []bool{true, false, true, true}},
		"addressed, in group": {pullRequest{AddressedOnly: true, Channels: []string{group(groupOne)}}, []bool{false, false, true, false}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).startPulling(nil)
			want := map[bool][]string{}
			for i, timestamp := range b.logged(
				signalsim.Text(senderA, "one"), signalsim.GroupText(senderB, groupOne, "two"), summons("three"), signalsim.Text(senderB, "four"),
			) {
				want[tc.picks[i]] = append(want[tc.picks[i]], id(timestamp))
			}

			got := b.pull(tc.request)

			assert.Equal(t, want[true], got.Messages.ids())
			assert.Equal(t, want[false], b.pull(pullRequest{Ack: got.Lease}).Messages.ids())
		})
	}
}

func TestFilteredWaitSleepsThroughOtherMessages(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	call := b.beginPull(pullRequest{AddressedOnly: true})
	for range 3 {
		b.logged(signalsim.GroupText(senderB, groupOne, "chatter"))
	}

	sent := b.signal.Emit(summons("wake up"))

	assert.Equal(t, ids(sent), resultOf[pulled](b, call).Messages.ids())
}

func TestBacklogComesInOrderInResultsThatFit(t *testing.T) {
	for name, messages := range map[string][]signalsim.Message{
		"many": manyFromA(500, "word"),
		"long": manyFromA(10, strings.Repeat("\"\t", 30000)),
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).startPulling(nil)
			want := ids(b.logged(messages...)...)

			var got []string
			for last := (pulled{More: true}); last.More; {
				last = b.pull(pullRequest{Ack: last.Lease})
				got = append(got, last.Messages.ids()...)
			}

			assert.Equal(t, want, got)
		})
	}
}

func TestWaitGivesEditsDeletesAndReactionsButNoErasedText(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	sent := b.logged(signalsim.GroupText(senderA, groupOne, "kept"), signalsim.GroupText(senderA, groupOne, secretWord))
	b.logged(groupEdit(senderA, sent[0], "kept, edited"), signalsim.Message{From: senderA, Group: groupOne.ID, Delete: sent[1]}, reactionTo(sent[0], senderB, "👍", false))

	shown := strings.Join(b.pull(pullRequest{}).Messages.texts(), "\n")

	assert.Regexp(t, `(?s)\[edited\] Sender A: kept, edited.*\[deleted\].*\[reaction\] Sender B reacted 👍`, shown)
	assert.NotContains(t, shown, secretWord)
}

func TestWaitEndsWithTheConnection(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	b.beginPull(pullRequest{})

	b.stop()

	assert.NotContains(t, b.stderr.String(), "work under way")
}
