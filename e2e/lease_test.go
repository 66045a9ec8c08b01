package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestAckSettlesALeaseAndSendsItsReceipts(t *testing.T) {
	for name, ack := range map[string]func(b *bridge, lease string) int{
		"signal_ack":    func(b *bridge, lease string) int { return b.endLease(leaseEnd{Lease: lease}).Settled },
		"the next wait": func(b *bridge, lease string) int { return b.pull(pullRequest{Ack: lease}).Settled },
		"as retyped": func(b *bridge, lease string) int {
			return b.pull(pullRequest{Ack: strings.ToLower(lease) + "\n"}).Settled
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).startPulling(nil)
			sent := b.logged(fromA("one", "two")...)
			lease := b.pull(pullRequest{}).Lease
			unsettled := b.logged(fromA("three")...)
			require.Equal(t, ids(unsettled...), b.peek(), "what is leased doesn't come again")

			assert.Equal(t, 2, ack(b, lease))

			assert.Contains(t, b.endLease(leaseEnd{Lease: lease}).Note, "settled already")
			b.onlyReceipted(sent...)
			assert.Equal(t, ids(unsettled...), b.restart().peek())
		})
	}
}

func TestAckSendsNoReceiptsWhenTheyAreOff(t *testing.T) {
	b := newWorld(t).startPulling(settings{"SIGNAL_READ_RECEIPTS": "false"})
	b.logged(fromA("one")...)

	assert.Equal(t, 1, b.endLease(leaseEnd{Lease: b.pull(pullRequest{}).Lease}).Settled)

	b.stop()
	assert.Empty(t, b.receipted())
}

func TestEndedLeaseGoesToAnotherConnection(t *testing.T) {
	for name, end := range map[string]func(holder *bridge, call hostsim.ToolCall, lease string){
		"released": func(holder *bridge, _ hostsim.ToolCall, lease string) {
			assert.Equal(holder.t, leaseEnded{Released: 1}, holder.endLease(leaseEnd{lease, true}))
		},
		"cancelled as the answer went out": func(holder *bridge, call hostsim.ToolCall, _ string) { require.NoError(holder.t, call.Cancel()) },
		"disconnected":                     func(holder *bridge, _ hostsim.ToolCall, _ string) { holder.stop() },
		"killed":                           func(holder *bridge, _ hostsim.ToolCall, _ string) { holder.kill() },
		"lapsed":                           func(holder *bridge, _ hostsim.ToolCall, _ string) { holder.ageLeases(15 * time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			holder, other := w.startPulling(nil), w.startPulling(nil)
			sent := w.logged(fromA("one")...)
			call := holder.BeginTool("signal_wait", pullRequest{})
			first := resultOf[pulled](holder, call)
			require.Empty(t, other.peek())
			waiting := other.beginPull(pullRequest{})

			end(holder, call, first.Lease)

			assert.Equal(t, ids(sent...), resultOf[pulled](other, waiting).Messages.ids())
			assert.Zero(t, other.endLease(leaseEnd{Lease: first.Lease}).Settled, "the old lease settles nothing")
			other.onlyReceipted()
		})
	}
}

func (w *world) ageLeases(by time.Duration) {
	w.editLog("UPDATE queue SET lapses = lapses - ?", by.Milliseconds())
}

func TestLeaseHoldsFifteenMinutesAndCanBeSettledLate(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	sent := b.logged(fromA("one")...)
	lease := b.pull(pullRequest{}).Lease

	b.ageLeases(14 * time.Minute)
	assert.Empty(t, b.peek())
	b.ageLeases(time.Hour)

	assert.Equal(t, 1, b.endLease(leaseEnd{Lease: lease}).Settled)
	b.onlyReceipted(sent...)
}

func TestCancelledWaitTakesNothing(t *testing.T) {
	b := newWorld(t).startPulling(nil)

	// The cancellation comes before, during or after the lease, as the race has it.
	for round := range 30 {
		call := b.beginPull(pullRequest{})
		sent := b.signal.Emit(signalsim.Text(senderA, "racing"))
		time.Sleep(time.Duration(round) * 200 * time.Microsecond)
		require.NoError(t, call.Cancel())

		got := resultOf[pulled](b, b.beginPull(pullRequest{}))
		require.Equal(t, ids(sent), got.Messages.ids())
		require.Equal(t, 1, b.endLease(leaseEnd{Lease: got.Lease}).Settled)
	}
}

func TestCancellationOfNoCallFreesNothing(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	b.logged(fromA("one")...)
	require.Len(t, b.peek(), 1)

	for _, params := range []string{`null`, `{}`, `{"requestId":"unknown"}`, `{"requestId":[]}`} {
		require.NoError(t, b.Notify("notifications/cancelled", json.RawMessage(params)))
	}

	assert.Empty(t, b.peek())
}

func TestConnectionsOfOneConsumerShareTheWork(t *testing.T) {
	w := newWorld(t)
	workers := []*bridge{w.startPulling(nil), w.startPulling(nil)}
	want := ids(w.logged(manyFromA(40, strings.Repeat("word ", 1000))...)...)

	var got []string
	for len(got) < len(want) {
		calls := each(workers, func(b *bridge) hostsim.ToolCall { return b.BeginTool("signal_wait", pullRequest{}) })
		before := len(got)
		for i, b := range workers {
			got = append(got, resultOf[pulled](b, calls[i]).Messages.ids()...)
		}
		require.Greater(t, len(got), before)
	}

	assert.ElementsMatch(t, want, got)
}

func TestEachConsumerGetsEverythingFromItsFirstConnectionOn(t *testing.T) {
	w := newWorld(t)
	first := w.startPulling(settings{"SIGNAL_CONSUMER": "first"})
	early := w.logged(fromA("before the second exists")...)
	second := w.startPulling(nil)
	second.stop()
	late := w.logged(fromA("while the second is away")...)
	first.send(senderA.UUID, "a reply")

	got := first.pull(pullRequest{})
	second = w.startPulling(nil)

	assert.Equal(t, ids(early[0], late[0]), got.Messages.ids())
	assert.Zero(t, second.endLease(leaseEnd{Lease: got.Lease}).Settled, "a lease is its consumer's")
	first.endLease(leaseEnd{Lease: got.Lease})
	got = second.pull(pullRequest{})
	assert.Equal(t, ids(late...), got.Messages.ids())
	second.endLease(leaseEnd{Lease: got.Lease})
	second.onlyReceipted(early[0], late[0])
}
