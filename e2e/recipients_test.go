package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestListCutShortByAKillIsFinishedByTwoProcesses(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{})
	all := MultiSendRequest{Recipients: []string{SenderA.UUID, SenderB.UUID, SenderC.UUID, Group(GroupOne), Group(GroupTwo)}, Message: "hello", Key: "news"}
	hung := w.Signal.Inject(signalsim.Fault{Method: "send", Skip: 1, Hold: true, AfterEffect: true})
	b.BeginTool("signal_send", all)
	require.NoError(t, hung.Wait(w.Ctx))
	b.Kill()
	one, other := w.Start(Setup{}), w.StartPlainMCP(nil)

	mine, theirs := one.BeginTool("signal_send", all), other.BeginTool("signal_send", all)

	want := []string{"sent", "unknown", "sent", "sent", "sent"}
	assert.Equal(t, want, ResultOf[MultiSendResult](one, mine).Statuses())
	assert.Equal(t, want, ResultOf[MultiSendResult](other, theirs).Statuses())
	assert.Equal(t, []string{SenderA.UUID, SenderB.UUID, SenderC.UUID, GroupOne.ID, GroupTwo.ID}, w.ChatsWrittenTo())
}
