package interop

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReceiptsCrossBothWays(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		theirs := w.write(w.a, message{Text: "Seen this?"})
		w.await(w.a, "a read receipt", func(m message) bool { return slices.Contains(m.Read, theirs) })

		ours := agent.publish(dm(w.a), "Yes")
		awaitStatus := func(want string) {
			w.until("the status "+want, func() bool {
				var log struct{ Sends []struct{ Status string } }
				require.NoError(t, agent.call("signal_sent_log", arguments{"channelId": dm(w.a)}).Decode(&log))
				require.Len(t, log.Sends, 1)
				return log.Sends[0].Status == want
			})
		}
		awaitStatus("sent")
		w.write(w.a, message{Delivered: []int64{ours}})
		awaitStatus("delivered")
		w.write(w.a, message{Read: []int64{ours}})
		awaitStatus("read")
		assert.Len(t, agent.heard(), 1)
	})
}

func TestTypingShowsOnThePhoneAndWakesNoAgent(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		w.write(w.a, message{Typing: started})
		agent.hear(w.a, message{Text: "Hello"})
		agent.hear(w.a, message{Group: w.group, Text: "Hello all"})
		assert.Len(t, agent.heard(), 2)

		for channel, group := range map[string]string{dm(w.a): "", groupChannel(w.group): w.group} {
			require.NoError(t, agent.Typing(channel, "start"))
			w.await(w.a, "typing in "+channel, func(m message) bool { return m.Typing == started && m.Group == group })
			require.NoError(t, agent.Typing(channel, "stop"))
			w.await(w.a, "its end in "+channel, func(m message) bool { return m.Typing == stopped && m.Group == group })
		}
	})
}

func TestAChatsTimerBindsBothSides(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		const seconds = 2
		agent := w.startAgent(nil)
		w.write(w.a, message{SetsTimer: true, Timer: seconds})
		agent.hear(w.a, message{Text: "The code is 1234", Timer: seconds})
		assert.Len(t, agent.heard(), 1, "setting the timer is no message")

		w.requireShown(w.a, message{Timestamp: agent.publish(dm(w.a), "Got it"), Text: "Got it", Timer: seconds})
		w.until("both messages to disappear", func() bool { return len(agent.history(dm(w.a))) == 0 })
	})
}
