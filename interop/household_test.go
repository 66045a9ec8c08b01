package interop

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
)

const addressed, ambient = "chat:addressed", "chat:ambient"

// sendOwnerCommand has an owner send a text, and returns the first new message on their phone that holds the reply.
func (w *world) sendOwnerCommand(owner person, text, reply string) message {
	w.t.Helper()
	before := w.texts(owner)
	w.write(owner, message{Text: text})
	return w.await(owner, reply, func(m message) bool { return strings.Contains(m.Text, reply) && !slices.Contains(before, m.Text) })
}

func TestADayInAHousehold(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		parent, teacher, school := w.a, w.b, groupChannel(w.group)
		babysitter, plumber, neighbour := w.addPerson("Babysitter"), w.addPerson("Plumber"), w.addPerson("Neighbour")
		household := askingOwner(parent)
		household["SIGNAL_STRANGERS"], household["SIGNAL_REPLY_HOURS"] = "ask", "24"
		household["SIGNAL_WAKE_WORDS"], household["SIGNAL_DEBOUNCE_MS"] = "assistant", "500"
		if _, isReal := w.network.(*realNetwork); isReal {
			household["SIGNAL_DEBOUNCE_MS"] = "2000" // a real phone takes longer between bubbles
		}
		bridge := w.command(household, "--stdio")
		agent := w.connect(bridge)

		// A thought in three bubbles wakes the agent once.
		var bubbles []int64
		for _, text := range []string{"The tap drips", "in the kitchen", "Find a plumber"} {
			bubbles = append(bubbles, w.write(parent, message{Text: text}))
		}
		assert.Equal(t, agent.await(bubbles[0]).Batch, agent.await(bubbles[2]).Batch)

		// The babysitter is let in from the phone.
		w.sendOwnerCommand(parent, "/Allow "+babysitter.Number+".", "Now on")
		assert.Contains(t, agent.hear(babysitter, message{Text: "When do I start?"}).Tags, addressed)
		agent.publish(dm(babysitter), "At six")
		w.awaitText(babysitter, "At six")

		// The school's group is read, and never answered.
		confirmation := w.sendOwnerCommand(parent, "/watch choir", school)
		w.sendOwnerCommand(parent, "yes "+codeOf(t, confirmation), "Now watch")
		assert.Contains(t, agent.hear(teacher, message{Group: w.group, Text: "Assistant, the trip is on Friday"}).Tags, ambient)
		agent.sendFailing(arguments{"recipient": school, "message": "Noted"})

		// A stranger makes a card, and the plumber gets an approved message.
		parcel := w.write(neighbour, message{Text: "I have your parcel"})
		strangersCard := w.awaitText(parent, "│ I have your parcel")
		agent.call("signal_send", arguments{"recipient": plumber.Number, "message": "Can you come today?"})
		card := w.awaitText(parent, "│ Can you come today?")
		w.write(parent, message{Text: "Yes", Quote: &quote{w.account.UUID, card.Timestamp, card.Text}})
		w.awaitText(parent, "approved, and done")
		w.sendOwnerCommand(parent, "/mute "+babysitter.Number+" 2h", "Muted until")
		morning := agent.heard()

		require.NoError(t, bridge.Process.Signal(os.Kill))
		<-agent.Disconnected()
		agent = w.startAgent(household)
		w.until("the stream", func() bool { return strings.Contains(agent.call("signal_status", nil).Text(), `"live":true`) })

		// All of it still holds.
		assert.Contains(t, agent.hear(plumber, message{Text: "At two"}).Text(), "[guest]")
		assert.Contains(t, agent.hear(babysitter, message{Text: "On my way"}).Tags, ambient)
		w.sendOwnerCommand(parent, "/unmute", "No longer muted")
		assert.Contains(t, agent.hear(babysitter, message{Text: "Where is the key?"}).Tags, addressed)
		assert.NotContains(t, strings.Join(append(morning, agent.heard()...), "\n"), "parcel")
		assert.Empty(t, w.texts(neighbour))
		w.sendOwnerCommand(parent, "yes "+codeOf(t, strangersCard), "Now on")
		assert.Contains(t, agent.await(parcel).Text(), "I have your parcel")

		// In the evening, the agent is woken for a digest of the school's group.
		evening := time.Now().Add(3 * time.Second).Format(time.RFC3339)
		agent.call("signal_schedule", arguments{"recipient": dm(parent), "message": "Sum up the school's day", "at": evening, "wake": true})
		reminder := agent.awaitMatch("the reminder", func(d hostsim.Delivery) bool { return strings.Contains(d.Text(), "Sum up") })
		assert.Contains(t, reminder.Tags, addressed)
		assert.Contains(t, strings.Join(agent.history(school), "\n"), "the trip is on Friday")
		agent.publish(reminder.ChannelID, "School: a trip on Friday")
		w.awaitText(parent, "School: a trip on Friday")

		assert.Equal(t, []string{"Can you come today?"}, w.texts(plumber))
		assert.Empty(t, w.texts(teacher))
		assert.NotContains(t, strings.Join(w.texts(parent), "\n"), "Sum up")
		for _, text := range append(morning, agent.heard()...) {
			assert.NotRegexp(t, `(?i)/(allow|watch|mute|unmute)|🔐|: yes`, text)
		}
	})
}
