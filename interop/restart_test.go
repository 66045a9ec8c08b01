package interop

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARestartOfTheDaemonLosesNothing(t *testing.T) {
	onOwnDaemon(t, newPort(), func(t *testing.T, w *world) {
		w.addDefaultPeople()
		agent := w.startAgent(nil)
		agent.hear(w.a, message{Text: "Before"})

		var meanwhile int64
		w.restartDaemon(func() {
			meanwhile = w.write(w.a, message{Text: "Meanwhile"})
			assert.Contains(t, agent.sendFailing(arguments{"recipient": dm(w.a), "message": "Too early"}), "Nothing was sent")
		})

		agent.await(meanwhile)
		agent.hear(w.a, message{Text: "After"})
		w.requireShown(w.a, message{Timestamp: agent.publish(dm(w.a), "Back"), Text: "Back"})
		assert.Len(t, agent.heard(), 3)
		assert.Equal(t, []string{"Back"}, w.texts(w.a))
	})
}
