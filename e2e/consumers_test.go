package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestConsumerUnseenFor30DaysIsForgotten(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		end  func(*Bridge)
		days int
		kept bool
	}{
		"stopped 29 days ago": {(*Bridge).Stop, 29, true},
		"stopped 31 days ago": {(*Bridge).Stop, 31, false},
		"killed 29 days ago":  {(*Bridge).Kill, 29, true},
		"killed 31 days ago":  {(*Bridge).Kill, 31, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			waiting := w.LeaveQueued(nil, signalsim.Text(SenderA, "waiting"), tc.end)
			w.EditLog("UPDATE consumers SET last_seen = ?", time.Now().AddDate(0, 0, -tc.days).UnixMilli())

			b := w.Start(Setup{})

			b.OfferedSoFar()
			assert.Equal(t, tc.kept, b.TimesOffered(waiting) == 1)
		})
	}
}

func TestSecondProcessUnderOneNameFollowsLiveTraffic(t *testing.T) {
	w := NewWorld(t)
	first := w.Start(Setup{Script: hostsim.Always(hostsim.Hold())})
	before := w.Signal.Emit(signalsim.Text(SenderB, "before"))
	first.Until("the delivery", func() bool { return len(first.Held()) == 1 })

	follower := w.Start(Setup{})
	live := w.Signal.Emit(signalsim.Text(SenderB, "live"))

	follower.AwaitLog(OtherPusherWarning)
	w.AwaitReceipt(live)
	assert.Equal(t, IDs(live), MessageIDs(follower.Offered()))
	follower.Stop()
	first.Kill()
	assert.Equal(t, IDs(before, live), MessageIDs(w.Start(Setup{}).OfferedSoFar()))
}

func TestSuccessorWaitsForItsPredecessorToLeave(t *testing.T) {
	w := NewWorld(t)
	first := w.Start(Setup{Script: hostsim.Always(hostsim.Hold())})
	waiting := w.Signal.Emit(signalsim.Text(SenderB, "waiting"))
	first.Until("the delivery", func() bool { return len(first.Held()) == 1 })
	second := w.Start(Setup{})

	first.Kill()

	assert.Equal(t, IDs(waiting), MessageIDs(second.OfferedSoFar()))
	assert.NotContains(t, second.Stderr.String(), OtherPusherWarning)
}

func TestCommandUnderAnotherAddressOpensNoEmptyAccount(t *testing.T) {
	w := NewWorld(t)
	w.Start(Setup{}).Hear(signalsim.Text(SenderA, "stored"))
	elsewhere := Settings{"SIGNAL_DAEMON_URL": w.Signal.URL() + "/moved"}

	refused := w.Run(elsewhere, "history")
	assert.Equal(t, 1, refused.ExitCode)
	assert.Contains(t, refused.Stderr, "SIGNAL_ACCOUNT")
	assert.Zero(t, w.Run(elsewhere, "token", "list").ExitCode, "tokens belong to no account")

	byName := w.Command(nil, "history")
	byName.Env = append(byName.Env, "SIGNAL_DAEMON_URL="+strings.Replace(w.Signal.URL(), "127.0.0.1", "localhost", 1))
	shown, err := byName.Output()
	require.NoError(t, err)
	assert.Contains(t, string(shown), "stored")
}

func TestConsumerFromBeforeTheAccountWasKnownMissesNothing(t *testing.T) {
	w := NewWorld(t)
	w.Run(nil, "wait", "--timeout", "0s")

	w.Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": Account.Number}}).Hear(signalsim.Text(SenderA, "in between"))

	assert.Contains(t, mustRun(w, "wait", "--timeout", "0"), "in between")
}
