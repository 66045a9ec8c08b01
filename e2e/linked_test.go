package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// startLinked runs a bridge that hears the account's own phone, and Sender A.
func (w *world) startLinked() *bridge {
	w.t.Helper()
	return w.start(setup{env: settings{"SIGNAL_DM_USERS": account.Number + "," + senderA.Number}})
}

func TestNoteToSelfIsADirectChatWhoseRepliesNotifyThePhone(t *testing.T) {
	b := newWorld(t).startLinked()

	got := b.hear(signalsim.Message{From: withHiddenNumber(account), Text: "remind me"})
	require.True(t, b.publish(got.ChannelID, "I will").Delivered)

	assert.Equal(t, dm(account), got.ChannelID)
	assert.ElementsMatch(t, []string{"chat:dm", "chat:addressed", "chat:from-human", "chat:private"}, got.Tags)
	reply := b.onlySent(signalsim.KindMessage)
	assert.Equal(t, account.UUID, reply.To.UUID)
	assert.False(t, reply.SyncOnly)
}

func TestEchoIsKnownByItsTimestampNotItsText(t *testing.T) {
	b := newWorld(t).startLinked()
	note := b.written(signalsim.NoteToSelf("ping"))
	b.publish(dm(account), "pong")

	b.signal.Emit(signalsim.Message{From: account, Text: "pong", Timestamp: b.onlySent(signalsim.KindMessage).Timestamp})
	again := b.signal.Emit(signalsim.NoteToSelf("pong"))

	assert.Equal(t, ids(note, again), messageIDs(b.settle()))
}

func TestEchoThatOvertakesItsSendWakesNobody(t *testing.T) {
	b := newWorld(t).startLinked()
	note := b.written(signalsim.NoteToSelf("ping"))
	answer := b.signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	require.NoError(t, b.NotifyPublish(hostsim.Publication{ChannelID: dm(account), Content: hostsim.Text("pong")}))
	require.NoError(t, answer.Wait(b.ctx))

	b.signal.Emit(signalsim.Message{From: account, Text: "pong", Timestamp: b.onlySent(signalsim.KindMessage).Timestamp})
	meanwhile := b.signal.Emit(signalsim.NoteToSelf("typed meanwhile"))
	assert.Len(t, b.settle(), 1, "other chats go on")
	answer.Release()

	b.await(meanwhile)
	assert.Equal(t, ids(note, meanwhile), messageIDs(b.settle()))
}

func TestEchoesOfTheAgentsEditReactionAndDeleteWakeNobody(t *testing.T) {
	b := newWorld(t).startLinked()
	note := b.written(signalsim.NoteToSelf("ping"))
	b.publish(dm(account), "pnog")
	reply := b.onlySent(signalsim.KindMessage).Timestamp
	b.call("signal_edit", map[string]string{"channelId": dm(account), "messageId": id(reply), "message": "pong"})
	b.call("signal_react", map[string]string{"channelId": dm(account), "targetTimestamp": id(note), "emoji": "👍"})
	b.call("signal_delete", map[string]string{"channelId": dm(account), "messageId": id(reply)})

	for kind, echo := range map[signalsim.Kind]signalsim.Message{
		signalsim.KindEdit:     {EditOf: reply, Text: "pong"},
		signalsim.KindReaction: {Reaction: &signalsim.Reaction{Emoji: "👍", Author: account, Timestamp: note}},
		signalsim.KindDelete:   {Delete: reply},
	} {
		echo.From, echo.Timestamp = account, b.onlySent(kind).Timestamp
		b.signal.Emit(echo)
	}

	assert.Equal(t, ids(note), messageIDs(b.settle()))
}

func TestOwnersWordsToOthersAreFromSelfAndGetNoReceipt(t *testing.T) {
	b := newWorld(t).startLinked()
	b.signal.Emit(signalsim.GroupText(account, groupOne, "before the group is admitted"))
	admitting := b.written(signalsim.GroupText(senderA, groupOne, "hello"))

	direct := b.hear(signalsim.Message{From: account, To: senderA, Text: "on my way"})
	inGroup := b.hear(picking(account, account, " is me"))

	assert.Equal(t, dm(senderA), direct.ChannelID)
	assert.Equal(t, "[from this account's phone] Owner: on my way\n[id "+direct.MessageID+"]", direct.Text())
	assert.ElementsMatch(t, []string{"chat:from-self", "chat:ambient", "chat:private"}, direct.Tags)
	assert.ElementsMatch(t, []string{"chat:from-self", "chat:ambient", "chat:group"}, inGroup.Tags)
	last := b.signal.Emit(signalsim.Text(senderA, "see you"))
	b.awaitReceipt(last)
	assert.Equal(t, []string{id(admitting), direct.MessageID, inGroup.MessageID, id(last)}, messageIDs(b.Offered()))
	assert.ElementsMatch(t, []int64{admitting, last}, b.receipted())
}
