package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

type sendArgs struct {
	Recipient string `json:"recipient,omitempty"`
	Message   string `json:"message"`
}

type sendResult struct {
	Status    string `json:"status"`
	ChannelID string `json:"channelId"`
	MessageID string `json:"messageId"`
}

func (b *bridge) send(recipient, message string) (result sendResult) {
	b.t.Helper()
	require.NoError(b.t, b.call("signal_send", sendArgs{recipient, message}).Decode(&result))
	return result
}

// letter has all of signal_send's arguments.
type letter struct {
	Recipient   string   `json:"recipient"`
	Message     string   `json:"message,omitempty"`
	ReplyTo     string   `json:"replyTo,omitempty"`
	Attachments []string `json:"attachments,omitempty"`
	Key         string   `json:"idempotencyKey,omitempty"`
}

// sendReport is the whole of a sending tool's result.
type sendReport struct {
	sendResult
	Parts, Missed     []string
	OtherParts        []string
	Reason            string
	RetryAfterSeconds int
	Repeat            bool
}

func (b *bridge) post(l letter) sendReport {
	b.t.Helper()
	return b.reportOf(b.BeginTool("signal_send", l))
}

// reportOf waits for a sending tool that must succeed.
func (b *bridge) reportOf(call hostsim.ToolCall) (report sendReport) {
	b.t.Helper()
	result, err := call.Result(b.ctx)
	require.NoError(b.t, err)
	require.False(b.t, result.IsError, result.Text())
	require.NoError(b.t, result.Decode(&report))
	return report
}

// failureOf waits for a tool that must fail, and returns what the model is told.
func (b *bridge) failureOf(call hostsim.ToolCall) string {
	b.t.Helper()
	result, err := call.Result(b.ctx)
	require.NoError(b.t, err)
	require.True(b.t, result.IsError, result.Text())
	return result.Text()
}

// sentTexts lists the texts of the messages that have gone out.
func (w *world) sentTexts() []string {
	return each(w.signal.Sent(signalsim.KindMessage), func(s signalsim.Sent) string { return s.Text })
}

// lastSent returns the latest thing of a kind that has gone out.
func (w *world) lastSent(kind signalsim.Kind) signalsim.Sent {
	w.t.Helper()
	sent := w.signal.Sent(kind)
	require.NotEmpty(w.t, sent)
	return sent[len(sent)-1]
}

func TestToolsAreDescribed(t *testing.T) {
	b := newWorld(t).start(setup{})

	tools, err := b.ListTools(b.ctx)

	require.NoError(t, err)
	assert.Subset(t, each(tools, func(tool hostsim.Tool) string { return tool.Name }), []string{"signal_send", "signal_react"})
	for _, tool := range tools {
		assert.NotEmpty(t, tool.Description, tool.Name)
		assert.Equal(t, "object", tool.InputSchema.Type, tool.Name)
	}
}

func TestSendTakesEverySpellingOfAPerson(t *testing.T) {
	b := newWorld(t).start(setup{})

	for recipient, person := range map[string]signalsim.Person{
		senderA.Number:                senderA,
		"+1 (202) 555-0101":           senderA,
		strings.ToUpper(senderB.UUID): senderB,
		dm(senderB):                   senderB,
		senderC.Number:                senderC,
		"u:" + senderC.Username:       senderC,
	} {
		result := b.send(recipient, "to "+recipient+".")

		sent := b.awaitSent(func(s signalsim.Sent) bool { return s.Text == "to "+recipient+"." })
		assert.Equal(t, person.UUID, sent.To.UUID, recipient)
		assert.Equal(t, sendResult{Status: "sent", ChannelID: dm(person), MessageID: id(sent.Timestamp)}, result, recipient)
	}
	assert.Len(t, b.signal.Calls("send"), 6)
}

func TestSendKeepsAGroupIDByteForByte(t *testing.T) {
	b := newWorld(t).start(setup{})

	for _, g := range []signalsim.Group{groupOne, groupTwo} {
		for _, recipient := range []string{group(g), g.ID} {
			result := b.send(recipient, "hello")

			assert.Equal(t, group(g), result.ChannelID)
			assert.Equal(t, g.ID, b.lastSent(signalsim.KindMessage).Group)
		}
	}
}

func TestNonsenseNeverReachesTheDaemonAsARecipient(t *testing.T) {
	b := newWorld(t).start(setup{})

	for _, recipient := range []string{
		"Sender A", "sender_c.03", "2025550101", "+", "u:", "+1202555010x1",
		senderA.UUID[:30], "signal:dm:", "signal:group:not base64", "discord:12025550101",
	} {
		assert.Contains(t, b.callFailing("signal_send", sendArgs{recipient, "hello"}), "UUID", "%q: the error lists what works", recipient)
	}
	b.callFailing("signal_send", sendArgs{Message: "to nobody"})
	b.callFailing("signal_send", sendArgs{senderA.UUID, " \n"})

	assert.Empty(t, b.signal.Calls("send", "getUserStatus"))
}

func TestSendToSomebodyNotOnSignalFails(t *testing.T) {
	b := newWorld(t).start(setup{})

	for _, recipient := range []string{"+12025550177", "u:nobody.99", "signal:group:" + strings.Repeat("A", 43) + "="} {
		b.callFailing("signal_send", sendArgs{recipient, "hello"})
	}

	assert.Empty(t, b.signal.Sent())
}

func TestFailedSendNamesItsCause(t *testing.T) {
	for cause, failure := range map[string]signalsim.Failure{
		"(?i)not (registered|on Signal)|unregistered|no Signal account": {Type: signalsim.UnregisteredFailure},
		"(?i)safety number": {Type: signalsim.IdentityFailure},
		"(?i)rate.?limit":   {Type: signalsim.RateLimitFailure, RetryAfterSeconds: 3600},
		"(?i)network":       {Type: signalsim.NetworkFailure},
	} {
		t.Run(string(failure.Type), func(t *testing.T) {
			b := newWorld(t).start(setup{})
			failure.Times = signalsim.Always
			b.signal.FailRecipient(senderA, failure)

			assert.Regexp(t, cause, b.callFailing("signal_send", sendArgs{senderA.UUID, "hello"}))
		})
	}
}

func TestPartlyFailedGroupSendSaysSo(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.hear(signalsim.GroupText(senderB, groupOne, "hello"))
	b.signal.FailRecipient(senderB, signalsim.Failure{Type: signalsim.IdentityFailure, Method: "send"})

	report := b.post(letter{Recipient: group(groupOne), Message: "hello"})

	assert.Equal(t, "partial", report.Status)
	require.Len(t, report.Missed, 1)
	assert.Regexp(t, "^"+senderB.Name+".*safety number", report.Missed[0])
	assert.Contains(t, report.Reason, "Do not send it to the group again")
	assert.Len(t, b.signal.Calls("send"), 1)
}

func TestMemberWhoIsRateLimitedDoesNotCostTheGroupARepeat(t *testing.T) {
	b := newWorld(t).start(setup{})
	channel := b.hear(signalsim.GroupText(senderB, groupOne, "hello")).ChannelID
	b.signal.FailRecipient(senderC, signalsim.Failure{Type: signalsim.RateLimitFailure, RetryAfterSeconds: 1, Method: "send"})

	published := b.publish(channel, "hello")

	assert.True(t, published.Delivered)
	assert.True(t, published.Partial)
	assert.Contains(t, published.Reason, senderC.Name)
	assert.Equal(t, id(b.onlySent(signalsim.KindMessage).Timestamp), published.MessageID)
	assert.Len(t, b.signal.Calls("send"), 1)
}

func TestUnclearSendIsNotRepeated(t *testing.T) {
	for name, fault := range map[string]signalsim.Fault{
		"lost answer":    {Drop: true},
		"internal error": {Code: -32603, Message: "Failed to send message: timeout (IOException)"},
		"bad gateway":    {Status: http.StatusBadGateway},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{})
			question := b.hear(signalsim.Text(senderA, "tea or coffee?"))
			fault.Method, fault.AfterEffect = "send", true
			b.signal.Inject(fault)

			assert.Contains(t, b.callFailing("signal_send", letter{Recipient: senderA.UUID, Message: "once", ReplyTo: question.MessageID}), "may have been sent")
			assert.Len(t, b.signal.Calls("send"), 1)
		})
	}
}

func TestNullArgumentsAreLeftOut(t *testing.T) {
	b := newWorld(t).start(setup{})
	got := b.hear(signalsim.Text(senderA, "hello"))

	b.call("signal_send", json.RawMessage(`{"recipient": "`+senderA.UUID+`", "message": "null", "replyTo": null, "attachments": null}`))
	b.call("signal_react", json.RawMessage(`{"channelId": "`+got.ChannelID+`", "targetTimestamp": `+got.MessageID+`, "emoji": "👍", "targetAuthor": null, "remove": null}`))
	b.call("signal_read_messages", json.RawMessage(`{"limit": null, "before": null}`))
	b.call("signal_read_messages", json.RawMessage(`null`))

	assert.Equal(t, "null", b.onlySent(signalsim.KindMessage).Text)
	assert.Equal(t, senderA.UUID, b.onlySent(signalsim.KindReaction).TargetAuthor.UUID)
	assert.Contains(t, b.callFailing("signal_delete", json.RawMessage(`{"channelId": "`+got.ChannelID+`", "messageId": null}`)), "messageId")
}
