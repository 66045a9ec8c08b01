package delivery_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestProgressIsKeptUnderTheConsumersName(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	named := Settings{"SIGNAL_CONSUMER": "main"}
	for name, tc := range map[string]struct {
		before  Settings
		after   Setup
		resumes bool
	}{
		"the same client":              {nil, Setup{}, true},
		"another client":               {nil, Setup{Host: &hostsim.Plugin}, false},
		"another client, one name":     {named, Setup{Host: &hostsim.Plugin, Env: named}, true},
		"the same client, a new name":  {nil, Setup{Env: named}, false},
		"the same client, a whitelist": {nil, Setup{Env: Settings{"SIGNAL_GROUP_WHITELIST": GroupOne.ID}}, false},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t)
			waiting := w.LeaveQueued(tc.before, signalsim.GroupText(SenderB, GroupOne, "waiting"), (*Bridge).Stop)

			b := w.Start(tc.after)

			b.OfferedBefore(signalsim.GroupText(SenderA, GroupOne, ""))
			assert.Equal(t, tc.resumes, b.TimesOffered(waiting) == 1)
		})
	}
}

func TestATrialOnOneGroupLeavesProductionItsMessages(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		direct := w.LeaveQueued(nil, signalsim.Text(SenderB, "for production"), (*Bridge).Stop)
		trial := w.Start(Setup{Env: Settings{"SIGNAL_GROUP_WHITELIST": GroupOne.ID}})
		shared := w.Signal.Emit(signalsim.GroupText(SenderA, GroupOne, "for both"))
		trial.Await(shared)

		production := w.Start(Setup{})

		assert.Equal(t, IDs(direct, shared), MessageIDs(production.OfferedSoFar()))
		assert.Equal(t, IDs(shared), MessageIDs(trial.Offered()))
		assert.NotContains(t, production.Stderr.String(), OtherPusherWarning)
	})
}

func TestFirstRunDeliversTheDaemonsBacklog(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		if *OverWebSocket {
			t.Skip("serve stores the backlog before the host's first connection")
		}
		w := NewWorld(t)
		old := w.Signal.Emit(signalsim.Message{From: SenderB, Text: "from last week", Timestamp: time.Now().AddDate(0, 0, -7).UnixMilli()})
		b := w.Launch(Setup{})
		b.AwaitStream(nil)
		w.AwaitCommit(old) // before the host has said who it is

		require.NoError(t, b.Handshake(w.Ctx))

		assert.Equal(t, IDs(old), MessageIDs(b.OfferedSoFar()))
	})
}

func TestConnectedConsumerIsNeverForgotten(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{})
		w.EditLog("UPDATE consumers SET last_seen = ?", time.Now().AddDate(0, 0, -31).UnixMilli())

		w.Start(Setup{Host: &hostsim.Plugin}).OfferedSoFar()

		assert.Empty(t, b.OfferedSoFar())
	})
}

func TestTwoAccountsShareAFolderAndNothingElse(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t, func(o *signalsim.Options) {
			o.MultiAccount, o.Accounts = true, []signalsim.Person{Account, SecondAccount}
		})
		first := w.Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": Account.Number}})
		second := w.Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": SecondAccount.Number}})

		w.Signal.EmitTo(Account, signalsim.GroupText(SenderB, GroupOne, "only for the first"))
		forFirst := w.Signal.EmitTo(Account, signalsim.Text(SenderA, "for the first"))
		first.Await(forFirst)
		forSecond := w.Signal.EmitTo(SecondAccount, signalsim.Text(SenderA, "for the second"))
		second.Await(forSecond)

		assert.Equal(t, IDs(forSecond), MessageIDs(second.Offered()))
		assert.Equal(t, IDs(forSecond), second.HistoryIDs(DM(SenderA)))
		assert.Equal(t, []string{DM(SenderA)}, second.Listed())
		assert.Equal(t, IDs(forFirst), first.HistoryIDs(DM(SenderA)))
		assert.Len(t, first.OfferedSoFar(), 2)
	})
}

func TestStricterAllowlistShowsNothingThatALooserOneStored(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		strict := Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID, "SIGNAL_CONSUMER": "strict"}}
		w.Start(strict).Stop()
		loose := w.Start(Setup{})
		withFile := w.Signal.Emit(WithNotes(signalsim.GroupText(SenderB, GroupOne, "unlisted, in a group")))
		w.Signal.Emit(signalsim.Text(SenderB, "unlisted, directly"))
		listed := w.Signal.Emit(signalsim.GroupText(SenderA, GroupOne, "listed"))
		loose.Await(listed)

		b := w.Start(strict)

		assert.Equal(t, IDs(listed), MessageIDs(b.OfferedSoFar()))
		assert.Equal(t, IDs(listed), b.HistoryIDs(Group(GroupOne)))
		assert.NotContains(t, b.Listed(), DM(SenderB))
		b.CallFailing("signal_get_attachment", FileRequest{ChannelID: Group(GroupOne), MessageID: ID(withFile)})
	})
}

func TestStricterAllowlistLeavesWhatItPassesOverQueued(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		w.Start(Setup{}).Stop()
		receiver := w.Start(Setup{Env: Settings{"SIGNAL_CONSUMER": "receiver"}})
		passedOver := w.Signal.Emit(signalsim.Text(SenderB, "for the looser settings"))
		receiver.Await(passedOver)

		strict := w.Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})
		assert.Empty(t, strict.OfferedSoFar())
		strict.Stop()

		assert.Equal(t, IDs(passedOver), MessageIDs(w.Start(Setup{}).OfferedSoFar()))
	})
}
