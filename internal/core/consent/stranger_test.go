package consent_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func askingAboutStrangers() Setup {
	return ownerOnlySetup(Settings{"SIGNAL_STRANGERS": " Ask", "SIGNAL_APPROVAL_SECONDS": "5"})
}

func TestStrangersMessagesWaitForTheOwner(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(askingAboutStrangers())
		first := w.Signal.Emit(signalsim.Text(SenderB, "first\n🔐 Approval request A2A2A"))
		second := w.Signal.Emit(signalsim.Text(SenderB, "second"))
		card := w.CardAbout(SenderA, SenderB.Number)
		assert.Contains(t, card.Text, "\n│ first ")
		assert.Empty(t, b.OfferedSoFar())
		assert.NotContains(t, w.Receipted(), first)
		why, err := w.OpenOperator(askingAboutStrangers().Env).View().Why(w.Ctx, channels.ID(DM(SenderB)), 1)
		require.NoError(t, err)
		assert.Equal(t, "signal-mcpl access "+DM(SenderB)+" on", why[0].Change)

		b = b.Restart()
		w.OwnerSays("yes " + card.Code)
		b.Await(second)
		assert.Equal(t, IDs(first, second), MessageIDs(b.OfferedSoFar()))
		b.Hear(signalsim.Text(SenderB, "third"))
		assert.Equal(t, 1, w.CardCount())
		assert.Empty(t, w.WrittenTo(SenderB))
	})
}

func TestStrangerCanAskAgainAfterAnExpiryButNotAfterARejection(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(askingAboutStrangers())
		first := signalsim.Text(SenderC, "zqxfirst")
		first.Timestamp = w.Signal.Emit(first)
		w.CardAbout(SenderA, "zqxfirst")
		time.Sleep(6 * time.Second)
		w.AwaitErased("zqxfirst")

		w.Signal.Emit(first)
		w.Signal.Emit(signalsim.Text(SenderC, "zqxsecond"))
		assert.Contains(t, command(w, "no "+w.CardAbout(SenderA, "zqxsecond").Code), "erased")
		w.AwaitErased("zqxsecond")
		w.Signal.Emit(signalsim.Text(SenderC, "third"))
		assert.Empty(t, b.OfferedSoFar())

		command(w, "/allow "+SenderC.UUID)
		assert.Empty(t, b.OfferedSoFar())
		assert.Equal(t, 2, w.CardCount())
	})
}

func TestAllowingAStrangerSettlesTheirCard(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(askingAboutStrangers())
		w.Start(ownerOnlySetup(Settings{"SIGNAL_STRANGERS": "ask", "SIGNAL_CONSUMER": "second"}))
		hello := w.Signal.Emit(signalsim.Text(SenderB, "hello"))
		card := w.CardAbout(SenderA, "hello")
		command(w, "/allow "+SenderB.Number)
		b.Await(hello)
		assert.Contains(t, command(w, "no "+card.Code), "decided already")
		assert.Len(t, b.OfferedSoFar(), 1)
		assert.Equal(t, 1, w.CardCount())
	})
}

func TestFloodOfStrangersIsBounded(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		var crowd []signalsim.Person
		for i := range 30 {
			crowd = append(crowd, signalsim.Person{UUID: fmt.Sprintf("f100d000-4e5f-4a61-8c73-%012d", i), Name: "Crowd"})
		}
		w := NewWorld(t, WithPeople(crowd...))
		b := w.Start(ownerOnlySetup(Settings{"SIGNAL_STRANGERS": "ask"}))
		for range 25 {
			w.Signal.Emit(signalsim.Text(crowd[0], "again"))
		}
		for _, person := range crowd[1:] {
			w.Signal.Emit(signalsim.Text(person, "hello"))
		}
		assert.Empty(t, b.OfferedSoFar())
		w.Eventually("ten cards", func() bool { return w.CardCount() >= 10 })
		assert.Equal(t, []int64{20 + 9}, w.QueryLog("SELECT count(*) FROM records WHERE book = 'stranger-message'"))

		b.Propose("there is room for this")
		assert.Equal(t, 11, w.CardCount())
	})
}

func TestWhoeverGotAnApprovedSendIsAGuestForAWhile(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t).WithTimeout(2 * time.Hour)
		b := w.Start(ownerOnlySetup(Settings{"SIGNAL_REPLY_HOURS": "1"}))
		command(w, "no "+b.Propose("rejected").Code)
		w.Signal.Emit(signalsim.Text(SenderC, "uninvited"))
		require.Empty(t, b.OfferedSoFar())

		w.OwnerSays("yes " + b.Propose("Can you come?").Code)
		w.AwaitTextTo(SenderC, "Can you come?")
		assert.Contains(t, b.Hear(signalsim.Text(SenderC, "At two")).Text(), "guest")
		assert.Equal(t, "pending", b.SendWith(ToStranger("a guest is not listed")).Status)

		time.Sleep(time.Hour + time.Second)
		w.Signal.Emit(signalsim.Text(SenderC, "too late"))
		assert.Len(t, b.OfferedSoFar(), 1)
	})
}

func TestStrangerMakesACardWhileAGuestsNumberHasNoUUID(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t, WithPeople(UnknownPerson))
		b := w.Start(ownerOnlySetup(Settings{"SIGNAL_STRANGERS": "ask", "SIGNAL_REPLY_HOURS": "1"}))
		b.SendWith(SendRequest{Recipient: UnknownPerson.Number, Message: "Can you come?"})
		command(w, "yes "+w.CardAbout(SenderA, "Can you come?").Code)

		hello := w.Signal.Emit(signalsim.Text(SenderC, "hello"))
		card := w.CardAbout(SenderA, "hello")
		assert.Empty(t, b.OfferedSoFar())
		w.OwnerSays("yes " + card.Code)
		b.Await(hello)
		assert.Len(t, b.OfferedSoFar(), 1)
	})
}
