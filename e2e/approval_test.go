package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestStandingApprovalLastsUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"sender c", "Sender C [" + DM(SenderC) + "]", DM(SenderC), strings.ToUpper(SenderC.UUID)} {
		t.Run(name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(nil))
			b.OwnerSays("always " + b.Propose("first").Code)
			b.AwaitTextTo(SenderA, "approved, and done")
			b.Kill()
			b = b.Start(b.Setup)
			other := b.Start(Supervised(Settings{"SIGNAL_CONSUMER": "other"}))
			strict := b.Start(Supervised(Settings{"SIGNAL_CONSUMER": "strict", "SIGNAL_SEND_POLICY": "allowlist"}))

			assert.Equal(t, "sent", b.SendWith(ToStranger("first")).Status)
			assert.Equal(t, "sent", other.Send(SenderC.Number, "second").Status)
			assert.Contains(t, strict.CallFailing("signal_send", ToStranger("no")), "send policy")
			assert.Equal(t, "pending", b.Send(Group(GroupOne), "another chat").Status)
			b.Signal.Emit(signalsim.Text(SenderB, "revoke "+name))
			b.OwnerSays("revoke nobody")
			b.OwnerSays("Approvals")
			b.AwaitTextTo(SenderA, "No standing approval fits")
			assert.Contains(t, b.AwaitTextTo(SenderA, "These chats need no approval").Text, DM(SenderC))

			b.OwnerSays("Revoke " + name)

			b.AwaitTextTo(SenderA, "need approval again")
			other.Propose("third")
			assert.Equal(t, []string{"first", "second"}, b.WrittenTo(SenderC))
		})
	}
}

func TestForgettingAChatEndsItsCardsAndItsStandingApproval(t *testing.T) {
	b := NewWorld(t).Start(Supervised(nil))
	card := b.Propose(SecretWord)
	b.OwnerSays("always " + b.Propose("hello").Code)
	b.AwaitTextTo(SenderA, "approved, and done")

	require.Zero(t, b.Run(b.Setup.Env, "forget", DM(SenderC)).ExitCode)

	b.OwnerSays("approve " + card.Code)
	b.AwaitTextTo(SenderA, "No open card")
	b.AwaitErased(SecretWord)
	b.Propose("once more")
}

func TestCardOutlivesItsProcess(t *testing.T) {
	t.Parallel()
	for name, interrupt := range Interruptions {
		t.Run(name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(nil))
			card := b.Propose("hello")
			interrupt(b)
			b.Signal.Emit(Reacting(card.Sent, SenderA, "👍"))

			b = b.Start(b.Setup)

			b.AwaitTextTo(SenderA, "approved, and done")
			assert.Equal(t, "sent", b.SendWith(ToStranger("hello")).Status)
			assert.Len(t, b.WrittenTo(SenderC), 1)
			assert.Equal(t, 1, b.CardCount())
		})
	}
}

func TestKillWhileACardGoesOutLeavesItsCodeGood(t *testing.T) {
	b := NewWorld(t).Start(Supervised(nil))
	b.Signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	b.BeginTool("signal_send", ToStranger("hello"))
	card := b.CardAbout(SenderA, "hello")
	b.Kill()
	b = b.Start(b.Setup)

	b.Signal.Emit(Reacting(card.Sent, SenderA, "👍"))
	assert.NotContains(t, b.Await(b.Signal.Emit(Quoting(card.Sent, SenderA, "what is this?"))).Text(), card.Code)
	b.OwnerSays("approve " + card.Code)

	b.AwaitTextTo(SenderC, "hello")
	assert.Equal(t, 1, b.CardCount())
}

func TestKillWhileCarryingOutSendsNothingTwice(t *testing.T) {
	b := NewWorld(t).Start(Supervised(nil))
	card := b.Propose("hello")
	b.Signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	b.OwnerSays("approve " + card.Code)
	b.AwaitTextTo(SenderC, "hello")
	b.Kill()

	b = b.Start(b.Setup)

	b.AwaitTextTo(SenderA, "may have gone out")
	assert.Contains(t, b.CallFailing("signal_send", ToStranger("hello")), "may have been sent")
	assert.Len(t, b.WrittenTo(SenderC), 1)
}
