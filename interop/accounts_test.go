package interop

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTwoAccountsOnOneDaemonStayApart(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		second := w.addPerson("Second Assistant")
		w.link(second, addressBook{contacts: []person{w.a}})
		firstAgent, secondAgent := w.startAgent(nil), w.startAgent(settings{"SIGNAL_ACCOUNT": second.Number})

		secondAgent.await(w.writeTo(second, w.a, message{Text: "To the second"}))
		firstAgent.hear(w.a, message{Text: "To the first"})
		secondAgent.await(w.writeTo(second, w.a, message{Text: "To the second again"}))
		firstAgent.publish(dm(w.a), "From the first")
		secondAgent.publish(dm(w.a), "From the second")

		assert.Equal(t, w.account.UUID, w.awaitText(w.a, "From the first").From)
		assert.Equal(t, second.UUID, w.awaitText(w.a, "From the second").From)
		assert.Len(t, firstAgent.heard(), 1)
		assert.Len(t, secondAgent.heard(), 2)
		assert.Len(t, firstAgent.history(dm(w.a)), 2)
	})
}
