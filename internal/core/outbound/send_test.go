package outbound_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestSendTakesEverySpellingOfAPerson(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		for recipient, person := range map[string]signalsim.Person{
			SenderA.Number:                SenderA,
			"+1 (202) 555-0101":           SenderA,
			strings.ToUpper(SenderB.UUID): SenderB,
			DM(SenderB):                   SenderB,
			SenderC.Number:                SenderC,
			"u:" + SenderC.Username:       SenderC,
		} {
			result := b.Send(recipient, "to "+recipient+".")

			sent := b.AwaitSent(func(s signalsim.Sent) bool { return s.Text == "to "+recipient+"." })
			assert.Equal(t, person.UUID, sent.To.UUID, recipient)
			assert.Equal(t, SendResult{Status: "sent", ChannelID: DM(person), MessageID: ID(sent.Timestamp)}, result, recipient)
		}
		assert.Len(t, b.Signal.Calls("send"), 6)
	})
}

func TestSendKeepsAGroupIDByteForByte(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		for _, g := range []signalsim.Group{GroupOne, GroupTwo} {
			for _, recipient := range []string{Group(g), g.ID} {
				result := b.Send(recipient, "hello")

				assert.Equal(t, Group(g), result.ChannelID)
				assert.Equal(t, g.ID, b.LastSent(signalsim.KindMessage).Group)
			}
		}
	})
}

func TestNonsenseNeverReachesTheDaemonAsARecipient(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		for _, recipient := range []string{
			"Nobody", "sender_c.03", "2025550101", "+", "u:", "+1202555010x1",
			SenderA.UUID[:30], "signal:dm:", "signal:group:not base64", "discord:12025550101",
		} {
			assert.Contains(t, b.CallFailing("signal_send", SendArgs{Recipient: recipient, Message: "hello"}), "UUID", "%q: the error lists what works", recipient)
		}
		b.CallFailing("signal_send", SendArgs{Message: "to nobody"})
		b.CallFailing("signal_send", SendArgs{Recipient: SenderA.UUID, Message: " \n"})

		assert.Empty(t, b.Signal.Calls("send", "getUserStatus"))
	})
}

func TestSendToSomebodyNotOnSignalFails(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		for _, recipient := range []string{"+12025550177", "u:nobody.99", "signal:group:" + strings.Repeat("A", 43) + "="} {
			b.CallFailing("signal_send", SendArgs{Recipient: recipient, Message: "hello"})
		}

		assert.Empty(t, b.Signal.Sent())
	})
}

func TestFailedSendNamesItsCause(t *testing.T) {
	t.Parallel()
	for cause, failure := range map[string]signalsim.Failure{
		"(?i)not (registered|on Signal)|unregistered|no Signal account": {Type: signalsim.UnregisteredFailure},
		"(?i)safety number": {Type: signalsim.IdentityFailure},
		"(?i)rate.?limit":   {Type: signalsim.RateLimitFailure, RetryAfterSeconds: 3600},
		"(?i)network":       {Type: signalsim.NetworkFailure},
	} {
		FakeClockRun(t, string(failure.Type), func(t *testing.T) {
			b := NewWorld(t).Start(Setup{})
			failure.Times = signalsim.Always
			b.Signal.FailRecipient(SenderA, failure)

			assert.Regexp(t, cause, b.CallFailing("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "hello"}))
		})
	}
}

func TestPartlyFailedGroupSendSaysSo(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(signalsim.GroupText(SenderB, GroupOne, "hello"))
		b.Signal.FailRecipient(SenderB, signalsim.Failure{Type: signalsim.IdentityFailure, Method: "send"})

		report := b.SendWith(SendRequest{Recipient: Group(GroupOne), Message: "hello"})

		assert.Equal(t, "partial", report.Status)
		require.Len(t, report.Missed, 1)
		assert.Regexp(t, "^"+SenderB.Name+".*safety number", report.Missed[0])
		assert.Contains(t, report.Reason, "Do not send it to the group again")
		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestMemberWhoIsRateLimitedDoesNotCostTheGroupARepeat(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		channel := b.Hear(signalsim.GroupText(SenderB, GroupOne, "hello")).ChannelID
		b.Signal.FailRecipient(SenderC, signalsim.Failure{Type: signalsim.RateLimitFailure, RetryAfterSeconds: 1, Method: "send"})

		published := b.MustPublish(channel, "hello")

		assert.True(t, published.Delivered)
		assert.True(t, published.Partial)
		assert.Contains(t, published.Reason, SenderC.Name)
		assert.Equal(t, ID(b.OnlySent(signalsim.KindMessage).Timestamp), published.MessageID)
		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestUnclearSendIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]signalsim.Fault{
		"lost answer":    {Drop: true},
		"internal error": {Code: -32603, Message: "Failed to send message: timeout (IOException)"},
		"bad gateway":    {Status: http.StatusBadGateway},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{})
			question := b.Hear(signalsim.Text(SenderA, "tea or coffee?"))
			fault.Method, fault.AfterEffect = "send", true
			b.Signal.Inject(fault)

			assert.Contains(t, b.CallFailing("signal_send", SendRequest{Recipient: SenderA.UUID, Message: "once", ReplyTo: question.MessageID}), "may have been sent")
			assert.Len(t, b.Signal.Calls("send"), 1)
		})
	}
}

func TestNullArgumentsAreLeftOut(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		got := b.Hear(signalsim.Text(SenderA, "hello"))

		b.Call("signal_send", json.RawMessage(`{"recipient": "`+SenderA.UUID+`", "message": "null", "replyTo": null, "attachments": null}`))
		b.Call("signal_react", json.RawMessage(`{"channelId": "`+got.ChannelID+`", "targetTimestamp": `+got.MessageID+`, "emoji": "👍", "targetAuthor": null, "remove": null}`))
		b.Call("signal_read_messages", json.RawMessage(`{"limit": null, "before": null}`))
		b.Call("signal_read_messages", json.RawMessage(`null`))

		assert.Equal(t, "null", b.OnlySent(signalsim.KindMessage).Text)
		assert.Equal(t, SenderA.UUID, b.OnlySent(signalsim.KindReaction).TargetAuthor.UUID)
		assert.Contains(t, b.CallFailing("signal_delete", json.RawMessage(`{"channelId": "`+got.ChannelID+`", "messageId": null}`)), "messageId")
	})
}
