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
	for name, ack := range map[string]func(b *Bridge, lease string) int{
		"signal_ack":    func(b *Bridge, lease string) int { return b.EndLease(LeaseEnd{Lease: lease}).Settled },
		"the next wait": func(b *Bridge, lease string) int { return b.Pull(PullRequest{Ack: lease}).Settled },
		"as retyped": func(b *Bridge, lease string) int {
			return b.Pull(PullRequest{Ack: strings.ToLower(lease) + "\n"}).Settled
		},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).StartPulling(nil)
			sent := b.Logged(FromA("one", "two")...)
			lease := b.Pull(PullRequest{}).Lease
			unsettled := b.Logged(FromA("three")...)
			require.Equal(t, IDs(unsettled...), b.Peek(), "what is leased doesn't come again")

			assert.Equal(t, 2, ack(b, lease))

			assert.Contains(t, b.EndLease(LeaseEnd{Lease: lease}).Note, "settled already")
			b.OnlyReceipted(sent...)
			assert.Equal(t, IDs(unsettled...), b.Restart().Peek())
		})
	}
}

func TestAckSendsNoReceiptsWhenTheyAreOff(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPulling(Settings{"SIGNAL_READ_RECEIPTS": "false"})
		b.Logged(FromA("one")...)

		assert.Equal(t, 1, b.EndLease(LeaseEnd{Lease: b.Pull(PullRequest{}).Lease}).Settled)

		b.Stop()
		assert.Empty(t, b.Receipted())
	})
}

func TestLeaseHoldsFifteenMinutesAndCanBeSettledLate(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPulling(nil)
		sent := b.Logged(FromA("one")...)
		lease := b.Pull(PullRequest{}).Lease

		b.AgeLeases(14 * time.Minute)
		assert.Empty(t, b.Peek())
		b.AgeLeases(time.Hour)

		assert.Equal(t, 1, b.EndLease(LeaseEnd{Lease: lease}).Settled)
		b.OnlyReceipted(sent...)
	})
}

func TestCancelledWaitTakesNothing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPulling(nil)

		// The cancellation comes before, during or after the lease, as the race has it.
		for round := range 30 {
			call := b.BeginPull(PullRequest{})
			sent := b.Signal.Emit(signalsim.Text(SenderA, "racing"))
			time.Sleep(time.Duration(round) * 200 * time.Microsecond)
			require.NoError(t, call.Cancel())

			got := ResultOf[Pulled](b, b.BeginPull(PullRequest{}))
			require.Equal(t, IDs(sent), got.Messages.IDs())
			require.Equal(t, 1, b.EndLease(LeaseEnd{Lease: got.Lease}).Settled)
		}
	})
}

func TestCancellationOfNoCallFreesNothing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPulling(nil)
		b.Logged(FromA("one")...)
		require.Len(t, b.Peek(), 1)

		for _, params := range []string{`null`, `{}`, `{"requestId":"unknown"}`, `{"requestId":[]}`} {
			require.NoError(t, b.Notify("notifications/cancelled", json.RawMessage(params)))
		}

		assert.Empty(t, b.Peek())
	})
}

func TestConnectionsOfOneConsumerShareTheWork(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		workers := []*Bridge{w.StartPulling(nil), w.StartPulling(nil)}
		want := IDs(w.Logged(ManyFromA(40, strings.Repeat("word ", 1000))...)...)

		var got []string
		for len(got) < len(want) {
			calls := Each(workers, func(b *Bridge) hostsim.ToolCall { return b.BeginTool("signal_wait", PullRequest{}) })
			before := len(got)
			for i, b := range workers {
				got = append(got, ResultOf[Pulled](b, calls[i]).Messages.IDs()...)
			}
			require.Greater(t, len(got), before)
		}

		assert.ElementsMatch(t, want, got)
	})
}

func TestEachConsumerGetsEverythingFromItsFirstConnectionOn(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		first := w.StartPulling(Settings{"SIGNAL_CONSUMER": "first"})
		early := w.Logged(FromA("before the second exists")...)
		second := w.StartPulling(nil)
		second.Stop()
		late := w.Logged(FromA("while the second is away")...)
		first.Send(SenderA.UUID, "a reply")

		got := first.Pull(PullRequest{})
		second = w.StartPulling(nil)

		assert.Equal(t, IDs(early[0], late[0]), got.Messages.IDs())
		assert.Zero(t, second.EndLease(LeaseEnd{Lease: got.Lease}).Settled, "a lease is its consumer's")
		first.EndLease(LeaseEnd{Lease: got.Lease})
		got = second.Pull(PullRequest{})
		assert.Equal(t, IDs(late...), got.Messages.IDs())
		second.EndLease(LeaseEnd{Lease: got.Lease})
		second.OnlyReceipted(early[0], late[0])
	})
}
