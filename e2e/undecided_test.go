package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestMessagesBehindASlowQuestionSurviveTheProcess(t *testing.T) {
	t.Parallel()
	for name, interrupt := range Interruptions {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			b := w.Start(Setup{})
			slow := w.Signal.Inject(signalsim.Fault{Method: "send", Hold: true, AfterEffect: true})
			defer slow.Release()
			b.BeginAsk(LunchQuestion.To(SenderA.UUID))
			require.NoError(t, slow.Wait(w.Ctx))
			var sent []int64
			for _, m := range ManyFromA(5, "meanwhile") {
				sent = append(sent, w.Signal.Emit(m))
			}
			awaitUndecided(w, 5)

			interrupt(b)

			w.Start(Setup{})
			for _, timestamp := range sent[1:] { // the first may count as the answer
				w.AwaitReceipt(timestamp)
			}
		})
	}
}

func TestMessageBehindASlowLookupSurvivesTheProcess(t *testing.T) {
	t.Parallel()
	for name, interrupt := range Interruptions {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			setup := Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.Number}}
			slow := w.Signal.Inject(signalsim.Fault{Method: "listContacts", Hold: true, Times: signalsim.Always})
			b := w.Start(setup)
			sent := w.Signal.Emit(signalsim.Text(WithHiddenNumber(SenderA), "let me in"))
			awaitUndecided(w, 1)

			interrupt(b)
			slow.Release()

			assert.Contains(t, w.Start(setup).Await(sent).Text(), "let me in")
		})
	}
}
