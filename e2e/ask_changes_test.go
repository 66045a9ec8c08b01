package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestDeletingAQuestionWithdrawsIt(t *testing.T) {
	b := NewWorld(t).Start(Supervised(nil))
	call, question := b.BeginAskAndAwait(DeployQuestion)
	b.CallAsk(DeployQuestion) // returns once the question is on record

	b.Call("signal_delete", EditRequest{ChannelID: DM(SenderA), MessageID: ID(question.Timestamp)})

	result, err := call.Result(b.Ctx)
	require.NoError(t, err)
	assert.True(t, result.IsError)
	assert.Contains(t, result.Text(), "no decision was made")
	assert.Contains(t, b.Hear(signalsim.Text(SenderA, "yes")).Text(), "Sender A: yes\n[id ", "an ordinary message")
}
