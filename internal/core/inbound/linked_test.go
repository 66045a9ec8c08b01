package inbound_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestEchoIsKnownByItsTimestampNotItsText(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartLinked()
		note := b.EmitAndAwait(signalsim.NoteToSelf("ping"))
		b.MustPublish(DM(Account), "pong")

		b.Signal.Emit(signalsim.Message{From: Account, Text: "pong", Timestamp: b.OnlySent(signalsim.KindMessage).Timestamp})
		again := b.Signal.Emit(signalsim.NoteToSelf("pong"))

		assert.Equal(t, IDs(note, again), MessageIDs(b.OfferedSoFar()))
	})
}

func TestEchoThatOvertakesItsSendWakesNobody(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartLinked()
		note := b.EmitAndAwait(signalsim.NoteToSelf("ping"))
		answer := b.Signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
		require.NoError(t, b.NotifyPublish(hostsim.PublishParams{ChannelID: DM(Account), Content: hostsim.Text("pong")}))
		require.NoError(t, answer.Wait(b.Ctx))

		b.Signal.Emit(signalsim.Message{From: Account, Text: "pong", Timestamp: b.OnlySent(signalsim.KindMessage).Timestamp})
		meanwhile := b.Signal.Emit(signalsim.NoteToSelf("typed meanwhile"))
		assert.Len(t, b.OfferedSoFar(), 1, "other chats go on")
		answer.Release()

		b.Await(meanwhile)
		assert.Equal(t, IDs(note, meanwhile), MessageIDs(b.OfferedSoFar()))
	})
}

func TestEchoesOfTheAgentsEditReactionAndDeleteWakeNobody(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartLinked()
		note := b.EmitAndAwait(signalsim.NoteToSelf("ping"))
		b.MustPublish(DM(Account), "pnog")
		reply := b.OnlySent(signalsim.KindMessage).Timestamp
		b.Call("signal_edit", map[string]string{"channelId": DM(Account), "messageId": ID(reply), "message": "pong"})
		b.Call("signal_react", map[string]string{"channelId": DM(Account), "targetTimestamp": ID(note), "emoji": "👍"})
		b.Call("signal_delete", map[string]string{"channelId": DM(Account), "messageId": ID(reply)})

		for kind, echo := range map[signalsim.Kind]signalsim.Message{
			signalsim.KindEdit:     {EditOf: reply, Text: "pong"},
			signalsim.KindReaction: {Reaction: &signalsim.Reaction{Emoji: "👍", Author: Account, Timestamp: note}},
			signalsim.KindDelete:   {Delete: reply},
		} {
			echo.From, echo.Timestamp = Account, b.OnlySent(kind).Timestamp
			b.Signal.Emit(echo)
		}

		assert.Equal(t, IDs(note), MessageIDs(b.OfferedSoFar()))
	})
}

func TestOwnersWordsToOthersAreFromSelfAndGetNoReceipt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartLinked()
		b.Signal.Emit(signalsim.GroupText(Account, GroupOne, "before the group is admitted"))
		admitting := b.EmitAndAwait(signalsim.GroupText(SenderA, GroupOne, "hello"))

		direct := b.Hear(signalsim.Message{From: Account, To: SenderA, Text: "on my way"})
		inGroup := b.Hear(MentionOf(Account, Account, " is me"))

		assert.Equal(t, DM(SenderA), direct.ChannelID)
		assert.Equal(t, "[from this account's phone] Owner: on my way\n[id "+direct.MessageID+"]", direct.Text())
		assert.ElementsMatch(t, []string{"chat:from-self", "chat:ambient", "chat:private"}, direct.Tags)
		assert.ElementsMatch(t, []string{"chat:from-self", "chat:ambient", "chat:group"}, inGroup.Tags)
		last := b.Signal.Emit(signalsim.Text(SenderA, "see you"))
		b.AwaitReceipt(last)
		assert.Equal(t, []string{ID(admitting), direct.MessageID, inGroup.MessageID, ID(last)}, MessageIDs(b.Offered()))
		assert.ElementsMatch(t, []int64{admitting, last}, b.Receipted())
	})
}
