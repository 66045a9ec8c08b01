package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestQuestionOutlivesItsProcess(t *testing.T) {
	t.Parallel()
	for name, interrupt := range Interruptions {
		t.Run(name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(nil))
			b.BeginAskAndAwait(LunchQuestion)
			b.CallAsk(LunchQuestion)
			interrupt(b)
			b.Signal.Emit(signalsim.Text(SenderB, "2"))
			b.OwnerSays("1")

			b = b.Start(b.Setup)

			assert.Equal(t, "Soup", b.AnswerOf(b.BeginAsk(LunchQuestion)).Answer)
			assert.Len(t, b.SentTexts(), 1)
		})
	}
}

func TestKillWhileAskingRepeatsNothingAndHoldsUpNobody(t *testing.T) {
	b := NewWorld(t).Start(Supervised(nil))
	b.Signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	b.BeginAskAndAwait(DeployQuestion)
	b.Kill()

	b = b.Start(b.Setup)

	b.Await(b.OwnerSays("hello"))
	assert.Equal(t, "timeout", b.CallAsk(DeployQuestion).Status)
	call := b.BeginAsk(DeployQuestion)
	b.OwnerSays("yes")
	assert.Equal(t, "yes", b.AnswerOf(call).Answer)
	assert.Len(t, b.SentTexts(), 1)
}
