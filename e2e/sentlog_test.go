package e2e

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

type memberCounts struct{ Sent, Delivered, Read, Missed int }

type loggedSend struct {
	ChannelID, Action, Status, MessageID, Reason string
	Time, ScheduledFor                           time.Time
	Members                                      memberCounts
	Late                                         bool
}

type loggedSends []loggedSend

func (l loggedSends) statuses() []string {
	return each(l, func(s loggedSend) string { return s.Status })
}

func (b *bridge) sentLog(channelID string) loggedSends {
	b.t.Helper()
	return resultOf[struct{ Sends loggedSends }](b, b.BeginTool("signal_sent_log", historyQuery{ChannelID: channelID})).Sends
}

// confirm has a receipt arrive, and returns once it is in the log.
func (w *world) confirm(from signalsim.Person, level signalsim.ReceiptType, messageIDs ...string) {
	w.t.Helper()
	w.signal.Emit(signalsim.Receipt{From: from, Type: level, Timestamps: each(messageIDs, w.timestampIn)})
	w.logged(signalsim.Text(senderA, sentinel))
}

func (w *world) timestampIn(messageID string) int64 {
	w.t.Helper()
	timestamp, err := strconv.ParseInt(messageID, 10, 64)
	require.NoError(w.t, err)
	return timestamp
}

func TestOnlyTheRecipientsReceiptsMoveASendOn(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID}}) // the recipient needn't be heard
	sent := b.send(senderB.Number, secretWord)
	requireStatus := func(want string) {
		t.Helper()
		require.Equal(t, []string{want}, b.sentLog("").statuses())
	}

	w.confirm(senderC, signalsim.Read, sent.MessageID)
	w.confirm(senderB, signalsim.Read, "12345")
	requireStatus("sent")
	assert.False(t, w.stored(senderC.UUID))
	b = b.restart()
	w.confirm(senderB, signalsim.Delivered, sent.MessageID)
	requireStatus("delivered")
	w.confirm(senderB, signalsim.Read, sent.MessageID)
	w.confirm(senderB, signalsim.Delivered, sent.MessageID) // from another of their devices
	requireStatus("read")

	logged := b.sentLog(dm(senderB))[0]
	assert.WithinDuration(t, time.Now(), logged.Time, patience)
	assert.Equal(t, loggedSend{ChannelID: dm(senderB), Action: "send", Status: "read", MessageID: sent.MessageID, Time: logged.Time}, logged)
	assert.NotContains(t, b.call("signal_sent_log", struct{}{}).Text(), secretWord)
}

func TestGroupSendIsCountedPerMemberByTwoProcesses(t *testing.T) {
	w := newWorld(t)
	b, other := w.start(setup{}), w.startPulling(nil)
	w.signal.FailRecipient(senderC, signalsim.Failure{Type: signalsim.IdentityFailure})
	sent := b.send(group(groupOne), "hello")

	for _, step := range []struct {
		from   signalsim.Person
		level  signalsim.ReceiptType
		status string
		counts memberCounts
	}{
		{senderC, signalsim.Read, "sent", memberCounts{2, 0, 0, 1}}, // who missed it
		{senderA, signalsim.Read, "sent", memberCounts{2, 1, 1, 1}},
		{senderB, signalsim.Delivered, "delivered", memberCounts{2, 2, 1, 1}},
		{senderB, signalsim.Viewed, "read", memberCounts{2, 2, 2, 1}},
	} {
		w.confirm(step.from, step.level, sent.MessageID)
		logged := other.sentLog(group(groupOne))[0]
		assert.Equal(t, step.status, logged.Status)
		assert.Equal(t, step.counts, logged.Members)
	}
}

func TestSplitTextHasGotAsFarAsItsLastPart(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID}})
	for _, member := range []signalsim.Person{senderB, senderC} {
		b.signal.FailRecipient(member, signalsim.Failure{Type: signalsim.IdentityFailure})
	}
	parts := b.post(letter{Recipient: group(groupOne), Message: strings.Repeat("word ", 500)}).Parts
	require.Len(t, parts, 2)

	b.confirm(senderA, signalsim.Read, parts[0])
	assert.Equal(t, memberCounts{Sent: 1, Missed: 2}, b.sentLog("")[0].Members)
	b.confirm(senderA, signalsim.Delivered, parts...)
	assert.Equal(t, memberCounts{Sent: 1, Delivered: 1, Missed: 2}, b.sentLog("")[0].Members)
}

func TestReceiptThatOvertakesTheDaemonsAnswerCounts(t *testing.T) {
	b := newWorld(t).start(setup{})
	call, hung := b.holdAfterSending(letter{Recipient: senderB.Number, Message: "hello"})
	messageID := id(b.onlySent(signalsim.KindMessage).Timestamp)

	b.confirm(senderB, signalsim.Delivered, messageID)
	b.confirm(senderC, signalsim.Read, messageID)
	assert.Equal(t, []string{"unknown"}, b.sentLog("").statuses())
	hung.Release()

	b.reportOf(call)
	assert.Equal(t, []string{"delivered"}, b.sentLog("").statuses())
	assert.Len(t, b.queryLog("SELECT level FROM deliveries"), 1)
}

func TestSentLogHasEveryEndNewestFirst(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	b.deleteSent(b.send(senderA.UUID, "hello"))
	w.signal.FailRecipient(senderB, signalsim.Failure{Type: signalsim.UnregisteredFailure})
	b.callFailing("signal_send", sendArgs{senderB.UUID, "hello"})
	b.holdAfterSending(letter{Recipient: senderC.UUID, Message: "hello"})
	b.kill()

	b = w.start(setup{})

	logged := b.sentLog("")
	require.Equal(t, []string{"unknown", "failed", "sent", "sent"}, logged.statuses())
	assert.Contains(t, logged[1].Reason, "not registered")
	assert.Equal(t, "delete", logged[2].Action)
	assert.Equal(t, logged[2:], b.sentLog(strings.ToUpper(dm(senderA))))
	assert.Equal(t, logged[1:2], resultOf[struct{ Sends loggedSends }](b, b.BeginTool("signal_sent_log", json.RawMessage(`{"limit":2,"offset":1}`))).Sends)
	assert.Contains(t, b.callFailing("signal_sent_log", historyQuery{ChannelID: "Sender A"}), "signal:dm:")
	w.operate("forget", dm(senderA))
	assert.Equal(t, logged[:2], b.sentLog(""))
}

func TestSentLogHidesCardsAndOthersSendsToChatsThatAreNotAdmitted(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{env: settings{"SIGNAL_SEND_POLICY": "ask", "SIGNAL_OWNER": senderA.UUID, "SIGNAL_DM_USERS": senderA.UUID + "," + senderB.UUID}})
	b.send(senderA.UUID, "hello")
	b.send(senderB.UUID, "hello")
	require.Equal(t, "pending", b.send(senderC.UUID, "hello").Status)

	stricter := w.startPulling(settings{"SIGNAL_DM_USERS": senderA.UUID})

	chats := func(b *bridge) []string { return each(b.sentLog(""), func(s loggedSend) string { return s.ChannelID }) }
	assert.Equal(t, []string{dm(senderB), dm(senderA)}, chats(b))
	assert.Equal(t, []string{dm(senderA)}, chats(stricter))
}
