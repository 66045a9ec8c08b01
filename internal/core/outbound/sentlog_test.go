package outbound_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

// confirm has a receipt arrive, and returns once it is in the log.
func confirm(w *World, from signalsim.Person, level signalsim.ReceiptType, messageIDs ...string) {
	w.T.Helper()
	w.Signal.Emit(signalsim.Receipt{From: from, Type: level, Timestamps: Each(messageIDs, w.TimestampIn)})
	w.EmitAndAwaitCommit(signalsim.Text(SenderA, Sentinel))
}

func TestOnlyTheRecipientsReceiptsMoveASendOn(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}}) // the recipient needn't be heard
		sent := b.Send(SenderB.Number, SecretWord)
		requireStatus := func(want string) {
			t.Helper()
			require.Equal(t, []string{want}, b.SentLog("").Statuses())
		}

		confirm(w, SenderC, signalsim.Read, sent.MessageID)
		confirm(w, SenderB, signalsim.Read, "12345")
		requireStatus("sent")
		assert.False(t, w.Stored(SenderC.UUID))
		b = b.Restart()
		confirm(w, SenderB, signalsim.Delivered, sent.MessageID)
		requireStatus("delivered")
		confirm(w, SenderB, signalsim.Read, sent.MessageID)
		confirm(w, SenderB, signalsim.Delivered, sent.MessageID) // from another of their devices
		requireStatus("read")

		logged := b.SentLog(DM(SenderB))[0]
		assert.WithinDuration(t, time.Now(), logged.Time, TestTimeout)
		assert.Equal(t, LoggedSend{ChannelID: DM(SenderB), Action: "send", Status: "read", MessageID: sent.MessageID, Time: logged.Time}, logged)
		assert.NotContains(t, b.Call("signal_sent_log", struct{}{}).Text(), SecretWord)
	})
}

func TestGroupSendIsCountedPerMemberByTwoProcesses(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b, other := w.Start(Setup{}), w.StartPlainMCP(nil)
		w.Signal.FailRecipient(SenderC, signalsim.Failure{Type: signalsim.IdentityFailure})
		sent := b.Send(Group(GroupOne), "hello")

		for _, step := range []struct {
			from   signalsim.Person
			level  signalsim.ReceiptType
			status string
			counts MemberCounts
		}{
			{SenderC, signalsim.Read, "sent", MemberCounts{Sent: 2, Delivered: 0, Read: 0, Missed: 1}}, // who missed it
			{SenderA, signalsim.Read, "sent", MemberCounts{Sent: 2, Delivered: 1, Read: 1, Missed: 1}},
			{SenderB, signalsim.Delivered, "delivered", MemberCounts{Sent: 2, Delivered: 2, Read: 1, Missed: 1}},
			{SenderB, signalsim.Viewed, "read", MemberCounts{Sent: 2, Delivered: 2, Read: 2, Missed: 1}},
		} {
			confirm(w, step.from, step.level, sent.MessageID)
			logged := other.SentLog(Group(GroupOne))[0]
			assert.Equal(t, step.status, logged.Status)
			assert.Equal(t, step.counts, logged.Members)
		}
	})
}

func TestSplitTextHasGotAsFarAsItsLastPart(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})
		for _, member := range []signalsim.Person{SenderB, SenderC} {
			b.Signal.FailRecipient(member, signalsim.Failure{Type: signalsim.IdentityFailure})
		}
		parts := b.SendWith(SendRequest{Recipient: Group(GroupOne), Message: strings.Repeat("word ", 500)}).Parts
		require.Len(t, parts, 2)

		confirm(b.World, SenderA, signalsim.Read, parts[0])
		assert.Equal(t, MemberCounts{Sent: 1, Missed: 2}, b.SentLog("")[0].Members)
		confirm(b.World, SenderA, signalsim.Delivered, parts...)
		assert.Equal(t, MemberCounts{Sent: 1, Delivered: 1, Missed: 2}, b.SentLog("")[0].Members)
	})
}

func TestReceiptThatOvertakesTheDaemonsAnswerCounts(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		call, hung := b.HoldAfterSending(SendRequest{Recipient: SenderB.Number, Message: "hello"})
		messageID := ID(b.OnlySent(signalsim.KindMessage).Timestamp)

		confirm(b.World, SenderB, signalsim.Delivered, messageID)
		confirm(b.World, SenderC, signalsim.Read, messageID)
		assert.Equal(t, []string{"unknown"}, b.SentLog("").Statuses())
		hung.Release()

		b.ReportOf(call)
		assert.Equal(t, []string{"delivered"}, b.SentLog("").Statuses())
		assert.Len(t, b.QueryLog("SELECT level FROM deliveries"), 1)
	})
}

func TestSentLogHidesCardsAndOthersSendsToChatsThatAreNotAdmitted(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{Env: Settings{"SIGNAL_SEND_POLICY": "ask", "SIGNAL_OWNER": SenderA.UUID, "SIGNAL_DM_USERS": SenderA.UUID + "," + SenderB.UUID}})
		b.Send(SenderA.UUID, "hello")
		b.Send(SenderB.UUID, "hello")
		require.Equal(t, "pending", b.Send(SenderC.UUID, "hello").Status)

		stricter := w.StartPlainMCP(Settings{"SIGNAL_DM_USERS": SenderA.UUID})

		chats := func(b *Bridge) []string { return Each(b.SentLog(""), func(s LoggedSend) string { return s.ChannelID }) }
		assert.Equal(t, []string{DM(SenderB), DM(SenderA)}, chats(b))
		assert.Equal(t, []string{DM(SenderA)}, chats(stricter))
	})
}
