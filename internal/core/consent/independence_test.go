package consent_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

var twoOwners = Settings{"SIGNAL_OWNER": SenderA.Number + "," + SenderB.Number, "SIGNAL_STRANGERS": "ask"}

// blockSend makes the send that an action causes hang, at most until the test ends.
func blockSend(b *Bridge, action func()) *signalsim.Injection {
	b.T.Helper()
	hanging := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
	b.T.Cleanup(hanging.Release)
	action()
	require.NoError(b.T, hanging.Wait(b.Ctx))
	return hanging
}

func requireTextSoon(b *Bridge, person signalsim.Person, text string) {
	b.T.Helper()
	began := time.Now()
	b.AwaitTextTo(person, text)
	assert.Less(b.T, time.Since(began), 2*time.Second)
}

func TestHangingApprovedSendHoldsUpOnlyItsOwnChat(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t, WithPeople(UnknownPerson)).Start(Supervised(nil))
		first, second := b.Propose("first"), b.Propose("second")
		b.SendWith(SendRequest{Recipient: UnknownPerson.UUID, Message: "elsewhere"})
		hanging := blockSend(b, func() { b.OwnerSays("approve " + first.Code) })

		b.OwnerSays("approve " + second.Code)
		b.OwnerSays("approve " + b.CardAbout(SenderA, "elsewhere").Code)

		requireTextSoon(b, UnknownPerson, "elsewhere")
		hanging.Release()
		b.AwaitTextTo(SenderA, second.Code+" is approved")
		assert.Equal(t, []string{"first", "second"}, b.WrittenTo(SenderC))
	})
}

func TestHangingReplyToOneOwnerHoldsUpNoOther(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, tc := range map[string]struct{ command, reply string }{
		"notice":       {"pending", "Nothing is waiting"},
		"slash":        {"/help", "A chat is a name"},
		"confirmation": {"/allow Sender C", "New mode"},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(twoOwners))
			blockSend(b, func() { b.OwnerSays(tc.command) })

			b.Signal.Emit(signalsim.Text(SenderB, tc.command))
			requireTextSoon(b, SenderB, tc.reply)
			b.Signal.Emit(signalsim.Text(SenderB, "approvals"))
			requireTextSoon(b, SenderB, "no standing approvals")
		})
	}
}

func TestCardThatHangsForOneOwnerIsDecidedByAnother(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, open := range map[string]func(*Bridge){
		"send":     func(b *Bridge) { b.BeginTool("signal_send", ToStranger("hello")) },
		"stranger": func(b *Bridge) { b.Signal.Emit(signalsim.Text(SenderC, "hello")) },
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(twoOwners))
			blockSend(b, func() { open(b) })

			requireTextSoon(b, SenderB, "hello")
			b.Signal.Emit(signalsim.Text(SenderB, "no "+b.CardAbout(SenderB, "hello").Code))
			requireTextSoon(b, SenderB, "is rejected")
		})
	}
}

func TestHangingReminderHoldsUpNoOtherChat(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		b.BeginAskAndAwait(AskRequest{Question: "Deploy?", RemindEvery: 2})
		b.BeginAskAndAwait(AskRequest{Question: "Lunch?", RemindEvery: 3}.To(SenderB.UUID))

		blockSend(b, func() {})

		requireTextSoon(b, SenderB, "Reminder")
	})
}

func TestReminderBehindAHangingSendEndsWithItsQuestion(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		_, question := b.BeginAskAndAwait(AskRequest{Question: "Deploy?", RemindEvery: 2})
		hanging := blockSend(b, func() { b.BeginTool("signal_send", SendRequest{Recipient: SenderA.UUID, Message: "hangs"}) })
		b.Eventually("the reminder's turn", func() bool {
			return b.QueryLog("SELECT count(*) FROM records WHERE book = 'question' AND value ->> 'posting' IS NOT NULL")[0] == 1
		})

		b.EditLog("DELETE FROM records WHERE book = 'question'")
		hanging.Release()

		b.Send(SenderA.UUID, "last")
		assert.Equal(t, []string{question.Text, "hangs", "last"}, b.WrittenTo(SenderA))
	})
}
