package store_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestDeletedMessageLeavesEveryFile(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		message := b.Signal.Emit(WithNotes(signalsim.GroupText(SenderB, GroupOne, SecretWord)))
		quote := &signalsim.Quote{Author: SenderB, Timestamp: message, Text: SecretWord}
		reply := b.Signal.Emit(signalsim.Message{From: SenderA, Group: GroupOne.ID, Text: "a reply", Quote: quote})
		b.Await(reply)
		file := FileRequest{ChannelID: Group(GroupOne), MessageID: ID(message)}
		b.Call("signal_get_attachment", file)
		require.True(t, b.Stored(SecretWord))

		b.Signal.Emit(signalsim.Message{From: SenderB, Group: GroupOne.ID, Delete: message})

		b.AwaitErased(SecretWord, "private-notes")
		b.CallFailing("signal_get_attachment", file)
		assert.Equal(t, IDs(reply), b.HistoryIDs(Group(GroupOne)))
	})
}

func TestMessageDeletedWhileItWaitsIsNeverShown(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		message := w.LeaveQueued(nil, signalsim.Text(SenderB, SecretWord), (*Bridge).Stop)
		w.LeaveQueued(Settings{"SIGNAL_CONSUMER": "other"}, signalsim.Message{From: SenderB, Delete: message}, (*Bridge).Stop)

		assert.NotContains(t, strings.Join(Texts(w.Start(Setup{}).OfferedSoFar()), "\n"), SecretWord)
	})
}

func TestEditErasesTheTextThatItReplaces(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		message := b.Signal.Emit(signalsim.Text(SenderB, SecretWord))
		b.Await(message)

		b.Hear(signalsim.Message{From: SenderB, EditOf: message, Text: "corrected"})

		b.AwaitErased(SecretWord)
		assert.True(t, b.Stored("corrected"))
	})
}

func TestDisappearingMessageLeavesEveryFile(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		got := b.Hear(WithNotes(signalsim.Message{From: SenderB, Text: SecretWord, ExpiresIn: 1}))

		require.Contains(t, got.Text(), SecretWord)
		b.AwaitErased(SecretWord, "private-notes")
		b.CallFailing("signal_get_attachment", FileRequest{ChannelID: DM(SenderB), MessageID: got.MessageID})
	})
}

func TestAgentsOwnMessageDisappearsToo(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Signal.Emit(signalsim.Message{From: SenderB, TimerUpdate: true, ExpiresIn: 2})
		b.Hear(signalsim.Text(SenderB, "hello"))

		b.Send(SenderB.UUID, SecretWord)

		require.True(t, b.Stored(SecretWord))
		b.AwaitErased(SecretWord)
	})
}

func TestTimerStartsWhenAMessageIsDeliveredOrRead(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, see := range map[string]func(*Bridge){
		"delivered": func(b *Bridge) { b.Release(hostsim.Accept()) },
		"read":      func(b *Bridge) { b.HistoryIDs(DM(SenderB)) },
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Script: hostsim.InTurn(hostsim.Hold())})
			b.Signal.Emit(signalsim.Message{From: SenderB, Text: SecretWord, ExpiresIn: 1})
			b.Until("the delivery", func() bool { return len(b.Held()) == 1 })
			// A later message with the same timer shows that the time has passed.
			b.Hear(signalsim.Message{From: SenderA, Text: "yardstick", ExpiresIn: 1})
			b.AwaitErased("yardstick")
			require.True(t, b.Stored(SecretWord))

			see(b)

			b.AwaitErased(SecretWord)
		})
	}
}

func TestErasedMessageIsNotStoredAgainByASlowerProcess(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	message := signalsim.Message{From: SenderB, Text: SecretWord, Timestamp: 1790000010000}
	expiring := message
	expiring.ExpiresIn = 1
	for name, events := range map[string][]signalsim.Message{
		"deleted": {message, {From: SenderB, Delete: message.Timestamp}},
		"edited":  {message, {From: SenderB, EditOf: message.Timestamp, Timestamp: message.Timestamp + 1, Text: "corrected"}},
		"expired": {expiring},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t)
			b := w.Start(Setup{})
			for _, event := range events {
				b.Hear(event)
			}
			w.AwaitErased(SecretWord)
			b.Stop()
			slower := w.Start(Setup{Env: Settings{"SIGNAL_CONSUMER": "slower"}})

			w.Signal.Emit(events[0])

			assert.Empty(t, slower.OfferedSoFar())
			assert.False(t, w.Stored(SecretWord))
		})
	}
}

func TestHistoryLimitPrunesOnlyTheOldestDelivered(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_HISTORY_MAX": "3"}, Script: hostsim.InTurn(hostsim.Hold())})
		b.Signal.Emit(signalsim.Text(SenderB, "undelivered"))
		b.Until("the delivery", func() bool { return len(b.Held()) == 1 })

		var sent []int64
		for _, text := range []string{"qoldest", "wolder", "third", "fourth", "fifth"} {
			sent = append(sent, b.Signal.Emit(signalsim.Text(SenderA, text)))
		}

		b.Await(sent[4])
		b.AwaitErased("qoldest", "wolder")
		assert.Equal(t, IDs(sent[2:]...), b.HistoryIDs(DM(SenderA)))
		assert.True(t, b.Stored("undelivered"))
	})
}

func TestHistoryLimitSparesAMessageWhoseEditIsWaiting(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{})
		message := w.Signal.Emit(signalsim.Text(SenderB, "first version"))
		w.AwaitReceipt(message)
		w.AwaitReceipt(w.Signal.Emit(signalsim.Text(SenderB, "yardstick")))
		b.Stop()
		w.LeaveQueued(nil, signalsim.Message{From: SenderB, EditOf: message, Text: "corrected"}, (*Bridge).Stop)

		pruner := w.Start(Setup{Env: Settings{"SIGNAL_HISTORY_MAX": "1", "SIGNAL_CONSUMER": "pruner"}})
		w.AwaitErased("yardstick")
		pruner.Stop()

		assert.Contains(t, strings.Join(Texts(w.Start(Setup{}).OfferedSoFar()), "\n"), "corrected")
	})
}

func TestQuoteThatCameBeforeItsMessageIsErasedWithIt(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, eraseMessage := range map[string]func(*Bridge, signalsim.Message){
		"expiry": func(b *Bridge, original signalsim.Message) {
			original.ExpiresIn = 1
			b.Hear(original)
		},
		"edit": func(b *Bridge, original signalsim.Message) {
			b.Hear(original)
			b.Hear(signalsim.Message{From: SenderA, Group: GroupOne.ID, EditOf: original.Timestamp, Text: "replaced"})
		},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t)
			b := w.Start(Setup{})
			original := signalsim.GroupText(SenderA, GroupOne, SecretWord)
			original.Timestamp = 1790000000000
			reply := signalsim.GroupText(SenderB, GroupOne, "a reply")
			reply.Quote = &signalsim.Quote{Author: SenderA, Timestamp: original.Timestamp, Text: SecretWord}
			require.Contains(t, b.Hear(reply).Text(), SecretWord)

			eraseMessage(b, original)

			w.AwaitErased(SecretWord)
		})
	}
}
