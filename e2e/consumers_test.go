package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

const rivalWarning = "another live process is pushing"

// leaveQueued runs a bridge whose host never answers, until it has stored an event.
func (w *world) leaveQueued(env settings, event signalsim.Event, end func(*bridge)) int64 {
	w.t.Helper()
	b := w.start(setup{env: env, script: hostsim.Always(hostsim.Hold())})
	timestamp := w.signal.Emit(event)
	w.awaitCommit(timestamp)
	end(b)
	return timestamp
}

// historyIDs returns the ids of a chat's history, as a host gets it on opening the channel.
func (b *bridge) historyIDs(channelID string) []string {
	b.t.Helper()
	b.awaitChannel(channelID)
	opened, err := b.OpenChannel(b.ctx, channelID, hostsim.History{Limit: 50})
	require.NoError(b.t, err)
	return each(opened.History, func(m hostsim.Message) string { return m.MessageID })
}

func TestProgressIsKeptUnderTheConsumersName(t *testing.T) {
	named := settings{"SIGNAL_CONSUMER": "main"}
	for name, tc := range map[string]struct {
		before  settings
		after   setup
		resumes bool
	}{
		"the same client":              {nil, setup{}, true},
		"another client":               {nil, setup{host: &hostsim.Plugin}, false},
		"another client, one name":     {named, setup{host: &hostsim.Plugin, env: named}, true},
		"the same client, a new name":  {nil, setup{env: named}, false},
		"the same client, a whitelist": {nil, setup{env: settings{"SIGNAL_GROUP_WHITELIST": groupOne.ID}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			waiting := w.leaveQueued(tc.before, signalsim.GroupText(senderB, groupOne, "waiting"), (*bridge).stop)

			b := w.start(tc.after)

			b.settleWith(signalsim.GroupText(senderA, groupOne, ""))
			assert.Equal(t, tc.resumes, b.timesOffered(waiting) == 1)
		})
	}
}

func TestShadowInstanceLeavesProductionItsMessages(t *testing.T) {
	w := newWorld(t)
	direct := w.leaveQueued(nil, signalsim.Text(senderB, "for production"), (*bridge).stop)
	shadow := w.start(setup{env: settings{"SIGNAL_GROUP_WHITELIST": groupOne.ID}})
	shared := w.signal.Emit(signalsim.GroupText(senderA, groupOne, "for both"))
	shadow.await(shared)

	production := w.start(setup{})

	assert.Equal(t, ids(direct, shared), messageIDs(production.settle()))
	assert.Equal(t, ids(shared), messageIDs(shadow.Offered()))
	assert.NotContains(t, production.stderr.String(), rivalWarning)
}

func TestFirstRunDeliversTheDaemonsBacklog(t *testing.T) {
	if *overWebSocket {
		t.Skip("serve stores the backlog before the host's first connection")
	}
	w := newWorld(t)
	old := w.signal.Emit(signalsim.Message{From: senderB, Text: "from last week", Timestamp: time.Now().AddDate(0, 0, -7).UnixMilli()})
	b := w.launch(setup{})
	b.awaitStream(nil)
	w.awaitCommit(old) // before the host has said who it is

	require.NoError(t, b.Handshake(w.ctx))

	assert.Equal(t, ids(old), messageIDs(b.settle()))
}

func TestConsumerUnseenFor30DaysIsForgotten(t *testing.T) {
	for name, tc := range map[string]struct {
		end  func(*bridge)
		days int
		kept bool
	}{
		"stopped 29 days ago": {(*bridge).stop, 29, true},
		"stopped 31 days ago": {(*bridge).stop, 31, false},
		"killed 29 days ago":  {(*bridge).kill, 29, true},
		"killed 31 days ago":  {(*bridge).kill, 31, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			waiting := w.leaveQueued(nil, signalsim.Text(senderA, "waiting"), tc.end)
			w.editLog("UPDATE consumers SET last_seen = ?", time.Now().AddDate(0, 0, -tc.days).UnixMilli())

			b := w.start(setup{})

			b.settle()
			assert.Equal(t, tc.kept, b.timesOffered(waiting) == 1)
		})
	}
}

func TestConnectedConsumerIsNeverForgotten(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	w.editLog("UPDATE consumers SET last_seen = ?", time.Now().AddDate(0, 0, -31).UnixMilli())

	w.start(setup{host: &hostsim.Plugin}).settle()

	assert.Empty(t, b.settle())
}

func TestSecondProcessUnderOneNameFollowsLiveTraffic(t *testing.T) {
	w := newWorld(t)
	first := w.start(setup{script: hostsim.Always(hostsim.Hold())})
	before := w.signal.Emit(signalsim.Text(senderB, "before"))
	first.until("the delivery", func() bool { return len(first.Held()) == 1 })

	follower := w.start(setup{})
	live := w.signal.Emit(signalsim.Text(senderB, "live"))

	follower.awaitLog(rivalWarning)
	w.awaitReceipt(live)
	assert.Equal(t, ids(live), messageIDs(follower.Offered()))
	follower.stop()
	first.kill()
	assert.Equal(t, ids(before, live), messageIDs(w.start(setup{}).settle()))
}

func TestSuccessorWaitsForItsPredecessorToLeave(t *testing.T) {
	w := newWorld(t)
	first := w.start(setup{script: hostsim.Always(hostsim.Hold())})
	waiting := w.signal.Emit(signalsim.Text(senderB, "waiting"))
	first.until("the delivery", func() bool { return len(first.Held()) == 1 })
	second := w.start(setup{})

	first.kill()

	assert.Equal(t, ids(waiting), messageIDs(second.settle()))
	assert.NotContains(t, second.stderr.String(), rivalWarning)
}

func TestTwoAccountsShareAFolderAndNothingElse(t *testing.T) {
	w := newWorld(t, func(o *signalsim.Options) {
		o.MultiAccount, o.Accounts = true, []signalsim.Person{account, secondAccount}
	})
	first := w.start(setup{env: settings{"SIGNAL_ACCOUNT": account.Number}})
	second := w.start(setup{env: settings{"SIGNAL_ACCOUNT": secondAccount.Number}})

	w.signal.EmitTo(account, signalsim.GroupText(senderB, groupOne, "only for the first"))
	forFirst := w.signal.EmitTo(account, signalsim.Text(senderA, "for the first"))
	first.await(forFirst)
	forSecond := w.signal.EmitTo(secondAccount, signalsim.Text(senderA, "for the second"))
	second.await(forSecond)

	assert.Equal(t, ids(forSecond), messageIDs(second.Offered()))
	assert.Equal(t, ids(forSecond), second.historyIDs(dm(senderA)))
	assert.Equal(t, []string{dm(senderA)}, second.listed())
	assert.Equal(t, ids(forFirst), first.historyIDs(dm(senderA)))
	assert.Len(t, first.settle(), 2)
}

func TestStricterAllowlistShowsNothingThatALooserOneStored(t *testing.T) {
	w := newWorld(t)
	strict := setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID, "SIGNAL_CONSUMER": "strict"}}
	w.start(strict).stop()
	loose := w.start(setup{})
	withFile := w.signal.Emit(withNotes(signalsim.GroupText(senderB, groupOne, "unlisted, in a group")))
	w.signal.Emit(signalsim.Text(senderB, "unlisted, directly"))
	listed := w.signal.Emit(signalsim.GroupText(senderA, groupOne, "listed"))
	loose.await(listed)

	b := w.start(strict)

	assert.Equal(t, ids(listed), messageIDs(b.settle()))
	assert.Equal(t, ids(listed), b.historyIDs(group(groupOne)))
	assert.NotContains(t, b.listed(), dm(senderB))
	b.callFailing("signal_get_attachment", fileRequest{ChannelID: group(groupOne), MessageID: id(withFile)})
}

func TestStricterAllowlistLeavesWhatItPassesOverQueued(t *testing.T) {
	w := newWorld(t)
	w.start(setup{}).stop()
	receiver := w.start(setup{env: settings{"SIGNAL_CONSUMER": "receiver"}})
	passedOver := w.signal.Emit(signalsim.Text(senderB, "for the looser settings"))
	receiver.await(passedOver)

	strict := w.start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID}})
	assert.Empty(t, strict.settle())
	strict.stop()

	assert.Equal(t, ids(passedOver), messageIDs(w.start(setup{}).settle()))
}

func TestCommandUnderAnotherAddressOpensNoEmptyAccount(t *testing.T) {
	w := newWorld(t)
	w.start(setup{}).hear(signalsim.Text(senderA, "stored"))
	elsewhere := settings{"SIGNAL_DAEMON_URL": w.signal.URL() + "/moved"}

	refused := w.run(elsewhere, "history")
	assert.Equal(t, 1, refused.exitCode)
	assert.Contains(t, refused.stderr, "SIGNAL_ACCOUNT")
	assert.Zero(t, w.run(elsewhere, "token", "list").exitCode, "tokens belong to no account")

	byName := w.command(nil, "history")
	byName.Env = append(byName.Env, "SIGNAL_DAEMON_URL="+strings.Replace(w.signal.URL(), "127.0.0.1", "localhost", 1))
	shown, err := byName.Output()
	require.NoError(t, err)
	assert.Contains(t, string(shown), "stored")
}

func TestConsumerFromBeforeTheAccountWasKnownMissesNothing(t *testing.T) {
	w := newWorld(t)
	w.run(nil, "wait", "--timeout", "0s")

	w.start(setup{env: settings{"SIGNAL_ACCOUNT": account.Number}}).hear(signalsim.Text(senderA, "in between"))

	assert.Contains(t, w.operate("wait", "--timeout", "0"), "in between")
}
