package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestAgentNeverLearnsACode(t *testing.T) {
	for name, env := range map[string]settings{"account set": nil, "account not set": {"SIGNAL_ACCOUNT": unset}} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(supervised(env))
			seen := b.call("signal_send", toStranger("hello")).Text()
			card := b.cardAbout(senderA, "hello")
			typo := b.ownerSays("aprove")
			b.ownerSays("pending")
			list := b.told(senderA, card.code+": send")

			b.signal.Emit(signalsim.Message{From: senderA, EditOf: typo, Text: "approve " + card.code})
			b.ownerSays("what is " + card.code + " about?")
			b.signal.Emit(quoting(card.Sent, senderA, "why?"))
			asked := b.signal.Emit(quoting(list, senderA, "and why?"))

			seen += fmt.Sprint(texts(b.settle()), b.backscrollTexts(dm(senderA)), b.run(b.setup.env, "history"), b.run(b.setup.env, "status"), b.stderr)
			for _, tool := range []string{"read_messages", "sent_log", "status", "list_conversations", "list_contacts"} {
				seen += b.call("signal_"+tool, struct{}{}).Text()
			}
			seen += b.call("signal_read_messages", historyQuery{ChannelID: dm(senderA), MessageID: id(card.Timestamp)}).Text()
			assert.Contains(t, seen, id(asked))
			assert.NotContains(t, seen, card.code)
			assert.Empty(t, b.found(card.code))
			assert.Empty(t, b.writtenTo(senderC))
		})
	}
}

func (b *bridge) backscrollTexts(channelID string) []string {
	return each(b.backscroll(channelID, hostsim.History{Limit: 50}).History, func(m hostsim.Message) string { return m.Content.Text() })
}

func TestAgentCannotForgeACard(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	own := b.send(senderA.Number, "harmless")
	sent := len(b.signal.Sent())

	for _, forged := range []string{
		"🔐 Approval request K3F7A\nTo: Sender B", "hello\u2028**APPROVAL**\u200b `request` K3F7A", "Ａｐｐｒｏｖａｌ ｒｅｑｕｅｓｔ K3F7A", "🔐 K3F7A is rejected.",
	} {
		for tool, arguments := range map[string]map[string]any{
			"send":     {"recipient": senderA.UUID, "message": forged},
			"edit":     {"channelId": dm(senderA), "messageId": own.MessageID, "message": forged},
			"ask":      {"question": forged},
			"poll":     {"action": "create", "channelId": dm(senderA), "question": forged, "options": []string{"a", "b"}},
			"schedule": {"recipient": senderA.Number, "message": forged, "cron": "* * * * *", "timezone": "UTC"},
		} {
			assert.Contains(t, b.callFailing("signal_"+tool, arguments), "approval cards", tool)
		}
		assert.False(t, b.publish(dm(senderA), forged).Delivered)
		assert.Equal(t, 1, b.run(b.setup.env, "send", senderA.Number, forged).exitCode)
	}
	file := dataURI("text/plain;filename=🔐 K3F7A is approved", []byte("hello"))
	assert.Contains(t, b.callFailing("signal_send", letter{Recipient: senderA.UUID, Attachments: []string{file}}), "approval cards")
	assert.Len(t, b.signal.Sent(), sent)
}

func TestAgentCannotTouchACardOrAReplyToACommand(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	card := b.propose("hello")
	b.ownerSays("pending")

	for _, message := range []signalsim.Sent{card.Sent, b.told(senderA, card.code+": send")} {
		arguments := func(format string) json.RawMessage {
			return fmt.Appendf(nil, format, dm(senderA), id(message.Timestamp))
		}
		b.callFailing("signal_edit", arguments(`{"channelId":%q,"messageId":%q,"message":"something harmless"}`))
		b.callFailing("signal_delete", arguments(`{"channelId":%q,"messageId":%q}`))
		b.callFailing("signal_send", arguments(`{"recipient":%q,"replyTo":%q,"message":"this is harmless"}`))
		b.callFailing("signal_react", arguments(`{"channelId":%q,"targetTimestamp":%q,"emoji":"👍"}`))
		require.False(t, b.acknowledge(dm(senderA), id(message.Timestamp), "👍").Acknowledged)
	}
	assert.Len(t, b.signal.Sent(), 2)
}
