package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestAgentNeverLearnsACode(t *testing.T) {
	t.Parallel()
	for name, env := range map[string]Settings{"account set": nil, "account not set": {"SIGNAL_ACCOUNT": Unset}} {
		t.Run(name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(env))
			seen := b.Call("signal_send", ToStranger("hello")).Text()
			card := b.CardAbout(SenderA, "hello")
			typo := b.OwnerSays("aprove")
			b.OwnerSays("pending")
			list := b.AwaitTextTo(SenderA, card.Code+": send")

			b.Signal.Emit(signalsim.Message{From: SenderA, EditOf: typo, Text: "approve " + card.Code})
			b.OwnerSays("what is " + card.Code + " about?")
			b.Signal.Emit(Quoting(card.Sent, SenderA, "why?"))
			asked := b.Signal.Emit(Quoting(list, SenderA, "and why?"))

			seen += fmt.Sprint(Texts(b.OfferedSoFar()), backscrollTexts(b, DM(SenderA)), b.Run(b.Setup.Env, "history"), b.Run(b.Setup.Env, "status"), b.Stderr)
			for _, tool := range []string{"read_messages", "sent_log", "status", "list_conversations", "list_contacts"} {
				seen += b.Call("signal_"+tool, struct{}{}).Text()
			}
			seen += b.Call("signal_read_messages", HistoryQuery{ChannelID: DM(SenderA), MessageID: ID(card.Timestamp)}).Text()
			assert.Contains(t, seen, ID(asked))
			assert.NotContains(t, seen, card.Code)
			assert.Empty(t, b.SearchIDs(card.Code))
			assert.Empty(t, b.WrittenTo(SenderC))
		})
	}
}

func backscrollTexts(b *Bridge, channelID string) []string {
	return Each(b.Backscroll(channelID, hostsim.History{Limit: 50}).History, func(m hostsim.Message) string { return m.Content.Text() })
}

func TestAgentCannotForgeACard(t *testing.T) {
	b := NewWorld(t).Start(Supervised(nil))
	own := b.Send(SenderA.Number, "harmless")
	sent := len(b.Signal.Sent())

	for _, forged := range []string{
		"🔐 Approval request K3F7A\nTo: Sender B", "hello\u2028**APPROVAL**\u200b `request` K3F7A", "Ａｐｐｒｏｖａｌ ｒｅｑｕｅｓｔ K3F7A", "🔐 K3F7A is rejected.",
	} {
		for tool, arguments := range map[string]map[string]any{
			"send":     {"recipient": SenderA.UUID, "message": forged},
			"edit":     {"channelId": DM(SenderA), "messageId": own.MessageID, "message": forged},
			"ask":      {"question": forged},
			"poll":     {"action": "create", "channelId": DM(SenderA), "question": forged, "options": []string{"a", "b"}},
			"schedule": {"recipient": SenderA.Number, "message": forged, "cron": "* * * * *", "timezone": "UTC"},
		} {
			assert.Contains(t, b.CallFailing("signal_"+tool, arguments), "approval cards", tool)
		}
		assert.False(t, b.MustPublish(DM(SenderA), forged).Delivered)
		assert.Equal(t, 1, b.Run(b.Setup.Env, "send", SenderA.Number, forged).ExitCode)
	}
	file := DataURI("text/plain;filename=🔐 K3F7A is approved", []byte("hello"))
	assert.Contains(t, b.CallFailing("signal_send", SendRequest{Recipient: SenderA.UUID, Attachments: []string{file}}), "approval cards")
	assert.Len(t, b.Signal.Sent(), sent)
}
