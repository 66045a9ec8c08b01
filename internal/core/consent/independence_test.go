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

// hangOn makes the send that an action causes hang, at most until the test ends.
func hangOn(b *Bridge, action func()) *signalsim.Injection {
	b.T.Helper()
	hanging := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
	b.T.Cleanup(hanging.Release)
	action()
	require.NoError(b.T, hanging.Wait(b.Ctx))
	return hanging
}

func toldSoon(b *Bridge, person signalsim.Person, text string) {
	b.T.Helper()
	began := time.Now()
	b.Told(person, text)
	assert.Less(b.T, time.Since(began), 2*time.Second)
}

func TestHangingApprovedSendHoldsUpOnlyItsOwnChat(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t, WithPeople(Newcomer)).Start(Supervised(nil))
		first, second := b.Propose("first"), b.Propose("second")
		b.Post(Letter{Recipient: Newcomer.UUID, Message: "elsewhere"})
		hanging := hangOn(b, func() { b.OwnerSays("approve " + first.Code) })

		b.OwnerSays("approve " + second.Code)
		b.OwnerSays("approve " + b.CardAbout(SenderA, "elsewhere").Code)

		toldSoon(b, Newcomer, "elsewhere")
		hanging.Release()
		b.Told(SenderA, second.Code+" is approved")
		assert.Equal(t, []string{"first", "second"}, b.WrittenTo(SenderC))
	})
}

func TestHangingReplyToOneOwnerHoldsUpNoOther(t *testing.T) {
	short.Skip(t)
	for name, tc := range map[string]struct{ command, reply string }{
		"notice":       {"pending", "Nothing is waiting"},
		"slash":        {"/help", "A chat is a name"},
		"confirmation": {"/allow Sender C", "New mode"},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(twoOwners))
			hangOn(b, func() { b.OwnerSays(tc.command) })

			b.Signal.Emit(signalsim.Text(SenderB, tc.command))
			toldSoon(b, SenderB, tc.reply)
			b.Signal.Emit(signalsim.Text(SenderB, "approvals"))
			toldSoon(b, SenderB, "no standing approvals")
		})
	}
}

func TestCardThatHangsForOneOwnerIsDecidedByAnother(t *testing.T) {
	short.Skip(t)
	for name, open := range map[string]func(*Bridge){
		"send":     func(b *Bridge) { b.BeginTool("signal_send", ToStranger("hello")) },
		"stranger": func(b *Bridge) { b.Signal.Emit(signalsim.Text(SenderC, "hello")) },
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(twoOwners))
			hangOn(b, func() { open(b) })

			toldSoon(b, SenderB, "hello")
			b.Signal.Emit(signalsim.Text(SenderB, "no "+b.CardAbout(SenderB, "hello").Code))
			toldSoon(b, SenderB, "is rejected")
		})
	}
}

func TestHangingReminderHoldsUpNoOtherChat(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		b.Pose(Inquiry{Question: "Deploy?", RemindEvery: 2})
		b.Pose(Inquiry{Question: "Lunch?", RemindEvery: 3}.To(SenderB.UUID))

		hangOn(b, func() {})

		toldSoon(b, SenderB, "Reminder")
	})
}

func TestReminderBehindAHangingSendEndsWithItsQuestion(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		_, question := b.Pose(Inquiry{Question: "Deploy?", RemindEvery: 2})
		hanging := hangOn(b, func() { b.BeginTool("signal_send", Letter{Recipient: SenderA.UUID, Message: "hangs"}) })
		b.Eventually("the reminder's turn", func() bool {
			return b.QueryLog("SELECT count(*) FROM records WHERE book = 'question' AND value ->> 'posting' IS NOT NULL")[0] == 1
		})

		b.EditLog("DELETE FROM records WHERE book = 'question'")
		hanging.Release()

		b.Send(SenderA.UUID, "last")
		assert.Equal(t, []string{question.Text, "hangs", "last"}, b.WrittenTo(SenderA))
	})
}
