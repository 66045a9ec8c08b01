package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

func TestOwnerWhoIsNotHeardStillDecidesAndAnswers(t *testing.T) {
	for name, tc := range map[string]struct {
		env  settings
		last signalsim.Message
	}{
		"not listed":  {settings{"SIGNAL_DM_USERS": senderB.Number}, signalsim.Text(senderB, "")},
		"groups only": {settings{"SIGNAL_GROUP_WHITELIST": groupOne.ID}, signalsim.GroupText(senderB, groupOne, "")},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(supervised(tc.env))
			b.ownerSays(secretWord)
			b.ownerSays("approve " + b.propose("hello").code)
			b.told(senderC, "hello")

			call, _ := b.pose(lunch)
			b.ownerSays("1")
			assert.Equal(t, "Soup", b.answerOf(call).Answer)

			b.inquire(deploy)
			late := b.await(b.ownerSays("yes"))
			assert.Contains(t, late.Text(), "Sender A: yes")
			assert.True(t, b.publish(late.ChannelID, "thanks").Delivered)
			assert.NotContains(t, fmt.Sprint(b.backscrollTexts(late.ChannelID)), secretWord)
			assert.Len(t, b.settleWith(tc.last), 1)
			assert.False(t, b.stored(secretWord))
		})
	}
}

func TestFirstOfSeveralOwnersToSpeakDecides(t *testing.T) {
	b := newWorld(t).start(supervised(settings{"SIGNAL_OWNER": senderA.UUID + "; " + senderB.Number}))
	card := b.propose("hello")
	copied := b.cardAbout(senderB, "hello")
	assert.Equal(t, card.Text, copied.Text)

	b.signal.Emit(reacting(copied.Sent, withHiddenNumber(senderB), "👎"))
	b.ownerSays("approve " + card.code)

	b.told(senderB, "is rejected")
	b.told(senderA, "decided already")
	assert.Empty(t, b.writtenTo(senderC))
	assert.Equal(t, dm(senderA), b.inquire(deploy).ChannelID, "a question goes to the first owner")

	b.signal.FailRecipient(senderA, signalsim.Failure{Type: signalsim.IdentityFailure, Method: "send"})
	require.Equal(t, "pending", b.post(toStranger("one owner is enough")).Status)
	b.signal.Emit(signalsim.Text(senderB, "approve "+b.cardAbout(senderB, "one owner").code))
	b.told(senderC, "one owner")
}

// startEchoing runs a bridge whose owner is the account, on a daemon that echoes each Note to Self before it answers.
func startEchoing(t *testing.T, env settings) *bridge {
	t.Helper()
	echoes := make(chan *signalsim.Daemon, 1)
	w := newWorld(t, func(o *signalsim.Options) {
		o.OnSent = func(sent signalsim.Sent) {
			daemon := <-echoes
			if sent.To.UUID == account.UUID && sent.Kind == signalsim.KindMessage {
				daemon.Emit(echoOf(sent))
			}
			echoes <- daemon
		}
	})
	echoes <- w.signal
	return w.start(supervised(env))
}

func TestAccountIsItsOwnOwnerInNoteToSelf(t *testing.T) {
	for name, env := range map[string]settings{
		"heard":           inNoteToSelf,
		"not heard":       {"SIGNAL_OWNER": account.Number},
		"account not set": {"SIGNAL_OWNER": account.Number, "SIGNAL_ACCOUNT": unset},
	} {
		t.Run(name, func(t *testing.T) {
			b := startEchoing(t, env)

			call, question := b.pose(lunch)
			b.send(account.Number, "2")
			b.send(account.Number, "pending")
			b.signal.Emit(signalsim.NoteToSelf("1"))
			assert.Equal(t, "Soup", b.answerOf(call).Answer)
			assert.Equal(t, account.UUID, question.To.UUID)

			require.Equal(t, "pending", b.post(toStranger("hello")).Status)
			card := b.cardAbout(account, "hello")
			assert.False(t, card.SyncOnly, "the phone has to ring")
			assert.Contains(t, b.callFailing("signal_send", sendArgs{account.UUID, "**Approve** " + card.code}), "owner's decision")
			assert.Contains(t, b.callFailing("signal_react", map[string]string{
				"channelId": dm(account), "targetTimestamp": id(card.Timestamp), "targetAuthor": account.Number, "emoji": "👍",
			}), "the bridge's own")
			b.signal.Emit(reacting(card.Sent, account, "👍"))

			b.told(account, "approved, and done")
			assert.Empty(t, b.settle())
			assert.Len(t, b.writtenTo(account), 5, "no echo got a reply")
		})
	}
}

func TestEchoOfASendThatNeverReportedBackIsNoAnswer(t *testing.T) {
	b := startEchoing(t, inNoteToSelf)
	b.inquire(deploy)
	b.signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Drop: true, Times: 2})

	b.callFailing("signal_send", sendArgs{account.UUID, "yes"})
	require.Equal(t, "pending", b.post(toStranger("hello")).Status)
	card := b.cardAbout(account, "hello")
	b.signal.Emit(signalsim.NoteToSelf("approve " + card.code))

	b.told(account, "approved, and done")
	assert.Equal(t, "timeout", b.inquire(deploy).Status)
	for _, offered := range b.settle() {
		assert.NotContains(t, offered.Text(), card.code)
	}
}
