package interop

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func askingOwner(owner person) settings {
	return settings{"SIGNAL_DM_USERS": owner.Number, "SIGNAL_OWNER": owner.Number, "SIGNAL_SEND_POLICY": "ask"}
}

// propose has the agent write to Sender B, and returns the card that the owner gets.
func (a *agent) propose(owner person, text string, files ...file) message {
	a.w.t.Helper()
	var result struct{ Status string }
	send := arguments{"recipient": a.w.b.Number, "message": text, "attachments": each(files, dataURI)}
	require.NoError(a.w.t, a.call("signal_send", send).Decode(&result))
	require.Equal(a.w.t, "pending", result.Status)
	return a.w.awaitText(owner, "│ "+text)
}

func codeOf(t *testing.T, card message) string {
	match := regexp.MustCompile(`^🔐 Approval request (\w+)`).FindStringSubmatch(card.Text)
	require.NotNil(t, match, card.Text)
	return match[1]
}

func TestAnOwnerDecidesCardsOnTheirPhone(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(askingOwner(w.a))

		rejected := agent.propose(w.a, "You are fired")
		w.write(w.a, message{Text: "reject " + codeOf(t, rejected)})
		approved := agent.propose(w.a, "Rehearsal is **off**")
		assert.Empty(t, w.texts(w.b))

		w.write(w.a, message{Reaction: &reaction{"👍", w.account.UUID, approved.Timestamp, false}})
		assert.Equal(t, []style{{Style: "BOLD", Start: 13, Length: 3}}, w.awaitText(w.b, "Rehearsal is off").Styles)
		assert.Len(t, w.texts(w.b), 1)
		assert.Empty(t, agent.heard(), "an owner's decisions are not for the agent")
	})
}

func TestAnOwnerSeesEveryFileThatTheyApprove(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		files := []file{document, table}
		awaitFiles := func(p person) {
			for _, f := range files {
				w.await(p, f.Name+" alone", func(m message) bool { return assert.ObjectsAreEqual([]file{f}, m.Files) })
			}
		}

		card := w.startAgent(askingOwner(w.a)).propose(w.a, "The papers", files...)
		awaitFiles(w.a)
		assert.Empty(t, w.inbox(w.b))

		w.write(w.a, message{Text: "approve " + codeOf(t, card)})
		awaitFiles(w.b)
	})
}
