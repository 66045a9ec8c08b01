package delivery_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestAckSettlesALeaseAndSendsItsReceipts(t *testing.T) {
	t.Parallel()
	for name, ack := range map[string]func(b *Bridge, lease string) int{
		"signal_ack":    func(b *Bridge, lease string) int { return b.CallAck(AckRequest{Lease: lease}).Settled },
		"the next wait": func(b *Bridge, lease string) int { return b.CallWait(WaitArgs{Ack: lease}).Settled },
		"as retyped": func(b *Bridge, lease string) int {
			return b.CallWait(WaitArgs{Ack: strings.ToLower(lease) + "\n"}).Settled
		},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).StartPlainMCP(nil)
			sent := b.EmitAndAwaitCommit(FromA("one", "two")...)
			lease := b.CallWait(WaitArgs{}).Lease
			unsettled := b.EmitAndAwaitCommit(FromA("three")...)
			require.Equal(t, IDs(unsettled...), b.LeaseWaiting(), "what is leased doesn't come again")

			assert.Equal(t, 2, ack(b, lease))

			assert.Contains(t, b.CallAck(AckRequest{Lease: lease}).Note, "settled already")
			b.OnlyReceipted(sent...)
			assert.Equal(t, IDs(unsettled...), b.Restart().LeaseWaiting())
		})
	}
}

func TestAckSendsNoReceiptsWhenTheyAreOff(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(Settings{"SIGNAL_READ_RECEIPTS": "false"})
		b.EmitAndAwaitCommit(FromA("one")...)

		assert.Equal(t, 1, b.CallAck(AckRequest{Lease: b.CallWait(WaitArgs{}).Lease}).Settled)

		b.Stop()
		assert.Empty(t, b.Receipted())
	})
}

func TestLeaseHoldsFifteenMinutesAndCanBeSettledLate(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		sent := b.EmitAndAwaitCommit(FromA("one")...)
		lease := b.CallWait(WaitArgs{}).Lease

		b.AgeLeases(14 * time.Minute)
		assert.Empty(t, b.LeaseWaiting())
		b.AgeLeases(time.Hour)

		assert.Equal(t, 1, b.CallAck(AckRequest{Lease: lease}).Settled)
		b.OnlyReceipted(sent...)
	})
}

func TestCancelledWaitTakesNothing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)

		// The cancellation comes before, during or after the lease, as the race has it.
		for round := range 30 {
			call := b.BeginWait(WaitArgs{})
			sent := b.Signal.Emit(signalsim.Text(SenderA, "racing"))
			time.Sleep(time.Duration(round) * 200 * time.Microsecond)
			require.NoError(t, call.Cancel())

			got := ResultOf[WaitResult](b, b.BeginWait(WaitArgs{}))
			require.Equal(t, IDs(sent), got.Messages.IDs())
			require.Equal(t, 1, b.CallAck(AckRequest{Lease: got.Lease}).Settled)
		}
	})
}

func TestCancellationOfNoCallFreesNothing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		b.EmitAndAwaitCommit(FromA("one")...)
		require.Len(t, b.LeaseWaiting(), 1)

		for _, params := range []string{`null`, `{}`, `{"requestId":"unknown"}`, `{"requestId":[]}`} {
			require.NoError(t, b.Notify("notifications/cancelled", json.RawMessage(params)))
		}

		assert.Empty(t, b.LeaseWaiting())
	})
}

func TestConnectionsOfOneConsumerShareTheWork(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		workers := []*Bridge{w.StartPlainMCP(nil), w.StartPlainMCP(nil)}
		want := IDs(w.EmitAndAwaitCommit(ManyFromA(40, strings.Repeat("word ", 1000))...)...)

		var got []string
		for len(got) < len(want) {
			calls := Each(workers, func(b *Bridge) hostsim.ToolCall { return b.BeginTool("signal_wait", WaitArgs{}) })
			before := len(got)
			for i, b := range workers {
				got = append(got, ResultOf[WaitResult](b, calls[i]).Messages.IDs()...)
			}
			require.Greater(t, len(got), before)
		}

		assert.ElementsMatch(t, want, got)
	})
}

func TestEachConsumerGetsEverythingFromItsFirstConnectionOn(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		first := w.StartPlainMCP(Settings{"SIGNAL_CONSUMER": "first"})
		early := w.EmitAndAwaitCommit(FromA("before the second exists")...)
		second := w.StartPlainMCP(nil)
		second.Stop()
		late := w.EmitAndAwaitCommit(FromA("while the second is away")...)
		first.Send(SenderA.UUID, "a reply")

		got := first.CallWait(WaitArgs{})
		second = w.StartPlainMCP(nil)

		assert.Equal(t, IDs(early[0], late[0]), got.Messages.IDs())
		assert.Zero(t, second.CallAck(AckRequest{Lease: got.Lease}).Settled, "a lease is its consumer's")
		first.CallAck(AckRequest{Lease: got.Lease})
		got = second.CallWait(WaitArgs{})
		assert.Equal(t, IDs(late...), got.Messages.IDs())
		second.CallAck(AckRequest{Lease: got.Lease})
		second.OnlyReceipted(early[0], late[0])
	})
}
