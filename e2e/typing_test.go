package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// typeIn sends typing notifications, then one to Group Two, and returns what went
// out before that. Indicators keep their order, so nothing else will.
func (b *bridge) typeIn(channelID string, ops ...string) []signalsim.Sent {
	b.t.Helper()
	before := len(b.signal.Sent(signalsim.KindTyping))
	for _, op := range ops {
		require.NoError(b.t, b.Typing(channelID, op))
	}
	require.NoError(b.t, b.Typing(group(groupTwo), "start"))
	var sent []signalsim.Sent
	b.eventually("the last typing indicator", func() bool {
		sent = b.signal.Sent(signalsim.KindTyping)[before:]
		return len(sent) > 0 && sent[len(sent)-1].Group == groupTwo.ID
	})
	return sent[:len(sent)-1]
}

// startTyping returns a bridge that has heard Sender A, directly and in Group Two.
func startTyping(t *testing.T, s setup) *bridge {
	t.Helper()
	b := newWorld(t).start(s)
	b.hear(signalsim.Text(senderA, "hello"))
	b.hear(signalsim.GroupText(senderA, groupTwo, "hello"))
	return b
}

func stops(sent []signalsim.Sent) []bool {
	return each(sent, func(s signalsim.Sent) bool { return s.Stop })
}

func TestTypingStartsAndStops(t *testing.T) {
	b := startTyping(t, setup{})

	sent := b.typeIn(dm(senderA), "start", "start", "stop")

	require.Equal(t, []bool{false, false, true}, stops(sent))
	assert.Equal(t, senderA.UUID, sent[2].To.UUID)
}

func TestTypingAsOldHostsSendIt(t *testing.T) {
	b := startTyping(t, setup{host: &hostsim.OldAgentFramework})

	assert.Equal(t, []bool{false}, stops(b.typeIn(dm(senderA), "")))

	require.NoError(t, b.Notify("notifications/typing", map[string]string{"channelId": dm(senderA), "op": "stop"}))
	b.awaitSent(func(s signalsim.Sent) bool { return s.Stop })
}

func TestTypingBacksOffWhereItFails(t *testing.T) {
	b := startTyping(t, setup{})
	b.signal.FailRecipient(senderB, signalsim.Failure{Type: signalsim.NetworkFailure, Times: signalsim.Always})

	b.typeIn(dm(senderB), slices.Repeat([]string{"start", "start", "stop"}, 10)...)

	assert.Len(t, b.signal.Calls("sendTyping"), 2, "one attempt, and the other chat")
	b.awaitLog("typing indicator failed")
	assert.Equal(t, 1, strings.Count(b.stderr.String(), "typing indicator failed"))
}

func TestTypingThatShowsIsStoppedDespiteAFailure(t *testing.T) {
	b := startTyping(t, setup{})
	b.signal.Inject(signalsim.Fault{Method: "sendTyping", Skip: 1, Status: http.StatusBadGateway})

	sent := b.typeIn(dm(senderA), "start", "start", "start", "stop")

	assert.Equal(t, []bool{false, true}, stops(sent))
}

func TestTypingNeverReachesAStranger(t *testing.T) {
	b := startTyping(t, setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID}})

	for _, channel := range []string{dm(senderB), group(groupOne), "nonsense"} {
		assert.Empty(t, b.typeIn(channel, "start"), channel)
	}
}

func TestSlowTypingHoldsUpNoSend(t *testing.T) {
	b := startTyping(t, setup{})
	slow := b.signal.Inject(signalsim.Fault{Method: "sendTyping", Hold: true})
	defer slow.Release()
	require.NoError(t, b.Typing(dm(senderA), "start"))
	require.NoError(t, slow.Wait(b.ctx))

	assert.True(t, b.publish(dm(senderA), "hello yourself").Delivered)
}
