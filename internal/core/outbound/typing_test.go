package outbound_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func stops(sent []signalsim.Sent) []bool {
	return Each(sent, func(s signalsim.Sent) bool { return s.Stop })
}

func TestTypingStartsAndStops(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := StartTyping(t, Setup{})

		sent := b.SendTyping(DM(SenderA), "start", "start", "stop")

		require.Equal(t, []bool{false, false, true}, stops(sent))
		assert.Equal(t, SenderA.UUID, sent[2].To.UUID)
	})
}

func TestTypingAsOldHostsSendIt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := StartTyping(t, Setup{Host: &hostsim.OldAgentFramework})

		assert.Equal(t, []bool{false}, stops(b.SendTyping(DM(SenderA), "")))

		require.NoError(t, b.Notify("notifications/typing", map[string]string{"channelId": DM(SenderA), "op": "stop"}))
		b.AwaitSent(func(s signalsim.Sent) bool { return s.Stop })
	})
}

func TestTypingThatShowsIsStoppedDespiteAFailure(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := StartTyping(t, Setup{})
		b.Signal.Inject(signalsim.Fault{Method: "sendTyping", Skip: 1, Status: http.StatusBadGateway})

		sent := b.SendTyping(DM(SenderA), "start", "start", "start", "stop")

		assert.Equal(t, []bool{false, true}, stops(sent))
	})
}

func TestTypingNeverReachesAStranger(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := StartTyping(t, Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})

		for _, channel := range []string{DM(SenderB), Group(GroupOne), "nonsense"} {
			assert.Empty(t, b.SendTyping(channel, "start"), channel)
		}
	})
}

func TestSlowTypingHoldsUpNoSend(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := StartTyping(t, Setup{})
		slow := b.Signal.Inject(signalsim.Fault{Method: "sendTyping", Hold: true})
		defer slow.Release()
		require.NoError(t, b.Typing(DM(SenderA), "start"))
		require.NoError(t, slow.Wait(b.Ctx))

		assert.True(t, b.MustPublish(DM(SenderA), "hello yourself").Delivered)
	})
}

func TestOnlyTheLatestTypingRequestCounts(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := StartTyping(t, Setup{})
		slow := b.Signal.Inject(signalsim.Fault{Method: "sendTyping", Hold: true, AfterEffect: true})

		// This returns once the indicator shows in another chat.
		b.SendTyping(DM(SenderA), "start", "start", "start", "start", "stop")
		slow.Release()
		time.Sleep(time.Second)

		assert.Equal(t, []bool{false, false, true}, stops(b.Signal.Sent(signalsim.KindTyping)))
	})
}
