package tools_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// raw is a call's arguments, written out.
func raw(format string, args ...any) json.RawMessage { return fmt.Appendf(nil, format, args...) }

func TestListIsShortAndDeclaresEachTypeSingly(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		var list json.RawMessage

		require.NoError(t, b.Request(b.Ctx, "tools/list", struct{}{}, &list))

		assert.LessOrEqual(t, len(list), 14000)
		assert.NotContains(t, string(list), `"type":[`)
		assert.NotContains(t, string(list), "send_message")
	})
}

func TestArgumentsWithOneReadingAreTaken(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		sent := b.EmitAndAwaitCommit(FromA("one", "two", "three")...)
		for _, arguments := range []string{
			`{"limit":"1"}`, `{"limit":1.0}`, `{"Limit":[" 1 "]}`, `"{\"limit\": 1}"`,
			`{"limit":1,"channelId":"","sender":null,"before":0,"after":"null","messageId":"","offset":"","query":[],"other":null}`,
			fmt.Sprintf(`{"message_id":%d.0}`, sent[2]), fmt.Sprintf(`{"messageId":"[id %d]"}`, sent[2]),
			fmt.Sprintf(`{"chat_id":%q,"after":%d}`, SenderA.Number, sent[1]),
		} {
			page := ResultOf[HistoryPage](b, b.BeginTool("signal_read_messages", json.RawMessage(arguments)))
			assert.Equal(t, IDs(sent[2]), page.Messages.IDs(), arguments)
		}

		b.Call("signal_send", raw(`{"channelId":%q,"text":42,"recipients":[""],"attachments":"[]","replyTo":0,"idempotencyKey":"null"}`, DM(SenderA)))
		b.Call("signal_send", raw(`{"recipients":"[\"%s\"]","message":"None","idempotencyKey":"null"}`, SenderA.UUID))
		assert.Equal(t, []string{"42", "None"}, b.SentTexts())

		b.Call("signal_react", raw(`{"channelId":%q,"messageId":%d,"emoji":"👍","remove":"false"}`, DM(SenderA), sent[0]))
		assert.Contains(t, b.History(HistoryQuery{MessageID: ID(sent[0])}).Messages[0].Text, "[reactions: 👍 You]")

		b.Call("signal_send", raw(`{"recipient":%q,"attachments":%q}`, SenderA.UUID, DataURI("application/pdf", make([]byte, 300_000))))
		assert.Len(t, b.LastSent(signalsim.KindMessage).Files, 1)
	})
}

func TestRecipientMayAlsoStandInRecipients(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		b.EmitAndAwaitCommit(FromA("hello")...)

		for _, list := range [][]string{{SenderA.Number}, {DM(SenderA), SenderA.UUID}, {SenderA.UUID, SenderB.UUID}} {
			b.Call("signal_send", raw(`{"recipient":%q,"recipients":["%s"],"message":"a"}`, SenderA.Number, strings.Join(list, `","`)))
		}

		assert.Equal(t, []string{SenderA.UUID, SenderA.UUID, SenderA.UUID, SenderB.UUID}, b.ChatsWrittenTo())
	})
}

func TestDummyArgumentIsIgnored(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)

		assert.Contains(t, b.Call("signal_status", raw(`{"reason":"to check"}`)).Text(), `"daemon"`)
		assert.Contains(t, b.Call("signal_list_conversations", raw(`{"random_string":"x","_":true}`)).Text(), `"total"`)
	})
}

func TestWordsMayComeAsContentBlocks(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		const image = `{"type":"image","mimeType":"image/png","data":"aW1hZ2U="}`

		sent := ResultOf[SendResult](b, b.BeginTool("send_message",
			raw(`{"channelId":%q,"content":[{"type":"text","text":"a"},{"type":"text","text":"b"},%s]}`, DM(SenderA), image)))
		edit := func(message string) json.RawMessage {
			return raw(`{"channelId":%q,"messageId":%q,"message":%s}`, DM(SenderA), sent.MessageID, message)
		}
		b.Call("signal_edit", edit(`{"type":"text","text":"c"}`))

		assert.Equal(t, "a\nb", b.OnlySent(signalsim.KindMessage).Text)
		assert.Len(t, b.OnlySent(signalsim.KindMessage).Files, 1)
		assert.Equal(t, "c", b.OnlySent(signalsim.KindEdit).Text)
		assert.Contains(t, b.CallFailing("signal_edit", edit(image)), "only text")
		assert.Contains(t, b.CallFailing("send_message", raw(`{"channelId":%q,"content":[{"type":"resource"}]}`, DM(SenderA))), "use text, image or audio")
	})
}

func TestErrorsAreShortAndSayWhatToSend(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		long := strings.Repeat("x", 400_000)
		for _, tc := range []struct{ tool, arguments, advice string }{
			{"read_messages", `{"limit":"%s"}`, "limit must be a whole number"},
			{"read_messages", `{"%s":1}`, "this tool takes channelId"},
			{"read_messages", `{"channelId":"signal:%s"}`, "give a channel id"},
			{"read_messages", `{"format":"%s"}`, "json or transcript"},
			{"ack", `{"lease":"a","release":"%s"}`, "true or false"},
			{"send", `{"recipient":"+12025550101","channelId":"%s"}`, "give only recipient"},
			{"send", `{"recipient":["a","%s"]}`, "one value"},
			{"send", `{"recipient":"+12025550101","attachments":[{"data":"%s"}]}`, "a list of strings"},
			{"send", `{"recipient":"+12025550101","attachments":"/%s"}`, "attachment 1"},
			{"send", `{"recipient":"+12025550101","attachments":["data:;base64,%s",""]}`, "attachment 2"},
		} {
			text := b.CallFailing("signal_"+tc.tool, raw(tc.arguments, long))
			assert.Contains(t, text, tc.advice, tc.arguments)
			assert.Less(t, len(text), 500, tc.arguments)
		}
		assert.Empty(t, b.SentTexts())
	})
}

func TestCallWithTooManyValuesIsRefusedUndecoded(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		many := strings.Repeat("1,", 30_000)

		_, err := b.CallTool(b.Ctx, "signal_send", raw(`{"message":"hello","recipients":[%s1]}`, many))

		RequireCode(t, hostsim.CodeInvalidParams, err)
		assert.Contains(t, b.CallFailing("signal_send", raw(`{"message":"hello","recipients":"[%s1]"}`, many)), "over 20,000 values")
		b.Send(SenderA.UUID, many) // commas in a text are no values
	})
}

func TestSendMessageIsForHostsWithChannels(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_TOOLS": "send"}})

		sent := ResultOf[SendResult](b, b.BeginTool("send_message", raw(`{"channelId":%q,"content":"hello"}`, DM(SenderA))))

		assert.Equal(t, DM(SenderA), sent.ChannelID)
		assert.Equal(t, []string{"hello"}, b.WrittenTo(SenderA))
	})
}
