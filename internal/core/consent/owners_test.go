package consent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestFirstOfSeveralOwnersToSpeakDecides(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(Settings{"SIGNAL_OWNER": SenderA.UUID + "; " + SenderB.Number}))
		card := b.Propose("hello")
		copied := b.CardAbout(SenderB, "hello")
		assert.Equal(t, card.Text, copied.Text)

		b.Signal.Emit(Reacting(copied.Sent, WithHiddenNumber(SenderB), "👎"))
		b.OwnerSays("approve " + card.Code)

		b.AwaitTextTo(SenderB, "is rejected")
		b.AwaitTextTo(SenderA, "decided already")
		assert.Empty(t, b.WrittenTo(SenderC))
		assert.Equal(t, DM(SenderA), b.CallAsk(DeployQuestion).ChannelID, "a question goes to the first owner")

		b.Signal.FailRecipient(SenderA, signalsim.Failure{Type: signalsim.IdentityFailure, Method: "send"})
		require.Equal(t, "pending", b.SendWith(ToStranger("one owner is enough")).Status)
		b.Signal.Emit(signalsim.Text(SenderB, "approve "+b.CardAbout(SenderB, "one owner").Code))
		b.AwaitTextTo(SenderC, "one owner")
	})
}

// startEchoing runs a bridge whose owner is the account, on a daemon that echoes each Note to Self before it answers.
func startEchoing(t *testing.T, env Settings) *Bridge {
	t.Helper()
	echoes := make(chan *signalsim.Daemon, 1)
	w := NewWorld(t, func(o *signalsim.Options) {
		o.OnSent = func(sent signalsim.Sent) {
			daemon := <-echoes
			if sent.To.UUID == Account.UUID && sent.Kind == signalsim.KindMessage {
				daemon.Emit(EchoOf(sent))
			}
			echoes <- daemon
		}
	})
	echoes <- w.Signal
	return w.Start(Supervised(env))
}

func TestAccountIsItsOwnOwnerInNoteToSelf(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, env := range map[string]Settings{
		"heard":           InNoteToSelf,
		"not heard":       {"SIGNAL_OWNER": Account.Number},
		"account not set": {"SIGNAL_OWNER": Account.Number, "SIGNAL_ACCOUNT": Unset},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := startEchoing(t, env)

			call, question := b.BeginAskAndAwait(LunchQuestion)
			b.Send(Account.Number, "2")
			b.Send(Account.Number, "pending")
			b.Signal.Emit(signalsim.NoteToSelf("1"))
			assert.Equal(t, "Soup", b.AnswerOf(call).Answer)
			assert.Equal(t, Account.UUID, question.To.UUID)

			require.Equal(t, "pending", b.SendWith(ToStranger("hello")).Status)
			card := b.CardAbout(Account, "hello")
			assert.False(t, card.SyncOnly, "the phone has to ring")
			assert.Contains(t, b.CallFailing("signal_send", SendArgs{Recipient: Account.UUID, Message: "**Approve** " + card.Code}), "owner's decision")
			assert.Contains(t, b.CallFailing("signal_react", map[string]string{
				"channelId": DM(Account), "targetTimestamp": ID(card.Timestamp), "targetAuthor": Account.Number, "emoji": "👍",
			}), "the bridge's own")
			b.Signal.Emit(Reacting(card.Sent, Account, "👍"))

			b.AwaitTextTo(Account, "approved, and done")
			assert.Empty(t, b.OfferedSoFar())
			assert.Len(t, b.WrittenTo(Account), 5, "no echo got a reply")
		})
	}
}

func TestEchoOfASendThatNeverReportedBackIsNoAnswer(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := startEchoing(t, InNoteToSelf)
		b.CallAsk(DeployQuestion)
		b.Signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Drop: true, Times: 2})

		b.CallFailing("signal_send", SendArgs{Recipient: Account.UUID, Message: "yes"})
		require.Equal(t, "pending", b.SendWith(ToStranger("hello")).Status)
		card := b.CardAbout(Account, "hello")
		b.Signal.Emit(signalsim.NoteToSelf("approve " + card.Code))

		b.AwaitTextTo(Account, "approved, and done")
		assert.Equal(t, "timeout", b.CallAsk(DeployQuestion).Status)
		for _, offered := range b.OfferedSoFar() {
			assert.NotContains(t, offered.Text(), card.Code)
		}
	})
}
