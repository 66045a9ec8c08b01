package interop

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStylesCrossADirectChatBothWays(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		// The emoji takes two UTF-16 units.
		const markdown = "🎻 **bold** *italic* ~~struck~~ ||secret|| `code`"
		styled := message{Text: "🎻 bold italic struck secret code", Styles: []style{
			{Style: "BOLD", Start: 3, Length: 4},
			{Style: "ITALIC", Start: 8, Length: 6},
			{Style: "STRIKETHROUGH", Start: 15, Length: 6},
			{Style: "SPOILER", Start: 22, Length: 6},
			{Style: "MONOSPACE", Start: 29, Length: 4},
		}}

		heard := agent.hear(w.a, styled)
		assert.Equal(t, dm(w.a), heard.ChannelID)
		assert.Equal(t, "Sender A: "+markdown+"\n[id "+heard.MessageID+"]", heard.Text())
		assert.Subset(t, heard.Tags, []string{"chat:addressed", "chat:dm"})

		styled.Timestamp = agent.publish(dm(w.a), markdown)
		w.requireShown(w.a, styled)
		assert.Empty(t, w.texts(w.b))
	})
}

func TestMentionsCrossAGroupBothWays(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)

		chatter := agent.hear(w.a, message{Group: w.group, Text: "Who has the score?"})
		assert.Equal(t, groupChannel(w.group), chatter.ChannelID)
		assert.Contains(t, chatter.Text(), "[Choir] Sender A: Who has the score?")
		assert.Contains(t, chatter.Tags, "chat:ambient")

		call := agent.hear(w.b, message{Group: w.group, Text: "Ask " + mentionMark, Mentions: []mention{{w.account.UUID, 4, 1}}})
		assert.Contains(t, call.Text(), "[Choir] Sender B: Ask @Assistant")
		assert.Subset(t, call.Tags, []string{"chat:addressed", "chat:mention"})

		// signal-cli shares a sender key with the first message, and uses it alone for the second.
		for range 2 {
			want := message{
				Timestamp: agent.publish(groupChannel(w.group), "@Sender B has **it**"),
				Group:     w.group, Text: mentionMark + " has it",
				Mentions: []mention{{w.b.UUID, 0, 1}}, Styles: []style{{Style: "BOLD", Start: 6, Length: 2}},
			}
			w.requireShown(w.a, want)
			w.requireShown(w.b, want)
		}
	})
}

func TestQuotesCrossBothWays(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		question := w.write(w.a, message{Group: w.group, Text: "When do we start?"})
		agent.await(question)

		answer := agent.act("signal_send", arguments{"recipient": groupChannel(w.group), "message": "At eight", "replyTo": question})
		w.requireShown(w.b, message{
			Timestamp: answer, Group: w.group, Text: "At eight", Quote: &quote{w.a.UUID, question, "When do we start?"},
		})

		reply := agent.hear(w.b, message{Group: w.group, Text: "Sharp?", Quote: &quote{w.account.UUID, answer, "At eight"}})
		assert.Contains(t, reply.Text(), "(id "+id(answer)+"): At eight]")
		assert.Subset(t, reply.Tags, []string{"chat:addressed", "chat:reply"})
	})
}

func TestLongTextCrossesWholeBothWays(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		words := func(n int) string { return strings.Repeat("größer ", n) + "end" }

		heard := agent.hear(w.a, message{Text: words(1000)})
		assert.Equal(t, "Sender A: "+words(1000)+"\n[id "+heard.MessageID+"]", heard.Text())

		agent.publish(dm(w.a), words(500))
		w.awaitText(w.a, "end")
		parts := w.texts(w.a)
		require.Len(t, parts, 3)
		assert.Equal(t, words(500), strings.Join(parts, " "))

		w.requireShown(w.a, message{Timestamp: agent.publish(dm(w.a), words(3000)), Text: words(3000)})
	})
}

func TestNoteToSelfIsAChatWhoseAnswersRing(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(settings{"SIGNAL_DM_USERS": w.account.Number})

		note := agent.hear(w.account, message{Text: "Remind me"})
		assert.Equal(t, dm(w.account), note.ChannelID)
		assert.Contains(t, note.Tags, "chat:addressed")

		w.requireShown(w.account, message{Timestamp: agent.publish(note.ChannelID, "Noted"), Text: "Noted", Silent: false})
		agent.hear(w.account, message{Text: "Thanks"})
		assert.Len(t, agent.heard(), 2, "the agent doesn't hear its own answer")
	})
}
