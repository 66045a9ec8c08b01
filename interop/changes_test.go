package interop

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReactionsCrossBothWays(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		theirs := w.write(w.a, message{Text: "Done"})
		agent.await(theirs)

		for _, remove := range []bool{false, true} {
			agent.act("signal_react", arguments{"channelId": dm(w.a), "targetTimestamp": theirs, "emoji": "🎉", "remove": remove})
			shown := w.await(w.a, "the reaction", func(m message) bool { return m.Reaction != nil && m.Reaction.Remove == remove })
			assert.Equal(t, &reaction{"🎉", w.a.UUID, theirs, remove}, shown.Reaction)
		}

		ours := agent.publish(dm(w.a), "Well done")
		w.write(w.a, message{Reaction: &reaction{"👍", w.account.UUID, ours, false}})
		assert.Contains(t, agent.awaitTag("chat:reaction").Text(), "Sender A reacted 👍 on your message (ts "+id(ours)+")")
		w.write(w.a, message{Reaction: &reaction{"👍", w.account.UUID, ours, true}})
		assert.Contains(t, agent.awaitTag("chat:reaction-remove").Tags, "chat:to-self")
	})
}

func TestTheAgentEditsAndDeletes(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		agent.hear(w.a, message{Group: w.group, Text: "When?"})
		agent.hear(w.a, message{Text: "When?"})

		for channel, group := range map[string]string{dm(w.a): "", groupChannel(w.group): w.group} {
			original := agent.publish(channel, "At seven")

			agent.act("signal_edit", arguments{"channelId": channel, "messageId": original, "message": "At **eight**"})
			edit := w.await(w.a, "the edit", func(m message) bool { return m.EditOf == original })
			w.requireShown(w.a, message{
				Timestamp: edit.Timestamp, Group: group, EditOf: original,
				Text: "At eight", Styles: []style{{Style: "BOLD", Start: 3, Length: 5}},
			})

			agent.act("signal_delete", arguments{"channelId": channel, "messageId": original})
			// A phone finds a message by the timestamp of any of its revisions.
			deletion := w.await(w.a, "the delete", func(m message) bool { return m.Deletes == original || m.Deletes == edit.Timestamp })
			assert.Equal(t, group, deletion.Group)
		}
	})
}

func TestAPhoneEditsAndDeletes(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		original := w.write(w.a, message{Text: "At seven"})
		agent.await(original)

		w.write(w.a, message{EditOf: original, Text: "At eight"})
		assert.Equal(t, "[edited] Sender A: At eight\n[id "+id(original)+"]", agent.awaitTag("chat:edited").Text())
		assert.Len(t, agent.history(dm(w.a)), 1)

		w.write(w.a, message{Deletes: original})
		assert.Contains(t, agent.awaitTag("chat:deleted").Text(), id(original))
		assert.Empty(t, agent.history(dm(w.a)))
	})
}
