package interop

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withNewcomer runs a scenario for somebody whom the account has not met, with their number shown and hidden.
func withNewcomer(t *testing.T, scenario func(*testing.T, *world, person)) {
	t.Parallel()
	for name, hidden := range map[string]bool{"number shown": false, "number hidden": true} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, w *world) {
				scenario(t, w, w.addPhone(person{Name: "Newcomer", Number: newNumber(), NumberHidden: hidden}))
			})
		})
	}
}

func TestSomebodyListedByNumberWritesFirst(t *testing.T) {
	withNewcomer(t, func(t *testing.T, w *world, newcomer person) {
		agent := w.startAgent(settings{"SIGNAL_DM_USERS": newcomer.Number, "SIGNAL_SEND_POLICY": "allowlist"})

		w.write(w.addPerson("Stranger"), message{Text: "Let me in"})
		first := agent.hear(newcomer, message{Text: "Hello"})
		assert.Equal(t, dm(newcomer), first.ChannelID)
		w.requireShown(newcomer, message{Timestamp: agent.publish(first.ChannelID, "Welcome"), Text: "Welcome"})

		assert.Equal(t, dm(newcomer), agent.hear(newcomer, message{Text: "Thanks"}).ChannelID)
		assert.Len(t, agent.heard(), 2)
	})
}

func TestASendToANewNumberAndItsAnswerShareAChat(t *testing.T) {
	withNewcomer(t, func(t *testing.T, w *world, newcomer person) {
		agent := w.startAgent(nil)

		question := agent.act("signal_send", arguments{"recipient": newcomer.Number, "message": "Is this the choir?"})
		w.requireShown(newcomer, message{Timestamp: question, Text: "Is this the choir?"})
		assert.Equal(t, dm(newcomer), agent.hear(newcomer, message{Text: "It is"}).ChannelID)

		w.until("both messages in one chat", func() bool { return len(agent.history(dm(newcomer))) == 2 })
		agent.act("signal_edit", arguments{"channelId": dm(newcomer), "messageId": question, "message": "Is this the band?"})
		assert.Equal(t, question, w.awaitText(newcomer, "Is this the band?").EditOf)
	})
}

func TestAnOwnerWhomTheAccountNeverMetApproves(t *testing.T) {
	withNewcomer(t, func(t *testing.T, w *world, owner person) {
		agent := w.startAgent(askingOwner(owner))

		card := agent.propose(owner, "Rehearsal is off")
		w.write(owner, message{Reaction: &reaction{"👍", w.account.UUID, card.Timestamp, false}})

		w.awaitText(w.b, "Rehearsal is off")
		assert.Len(t, w.texts(w.b), 1)
	})
}

func TestAnOwnerWhomTheAccountNeverMetAnswersAQuestion(t *testing.T) {
	withNewcomer(t, func(t *testing.T, w *world, owner person) {
		agent := w.startAgent(askingOwner(owner))

		asking := agent.BeginTool("signal_ask", arguments{"question": "Soup or salad?", "timeoutSeconds": 3600})
		question := w.awaitText(owner, "Soup or salad?")
		w.write(owner, message{Text: "Soup", Quote: &quote{w.account.UUID, question.Timestamp, question.Text}})

		result, err := asking.Result(w.ctx)
		require.NoError(t, err)
		var outcome struct{ Status, Answer string }
		require.NoError(t, result.Decode(&outcome), result.Text())
		assert.Equal(t, "answered", outcome.Status)
		assert.Equal(t, "Soup", outcome.Answer)
	})
}
