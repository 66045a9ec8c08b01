package server_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestPlainMCPHostGetsToolsOnly(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{Host: &hostsim.PlainMCP})

		w.Signal.Emit(signalsim.Text(SenderA, "nobody reads this"))
		w.Eventually("the message to be stored", func() bool { return w.Stored("nobody reads this") })
		b.Send(SenderA.UUID, "hello")
		b.Stop()

		assert.Empty(t, b.Channels())
		assert.Empty(t, b.Offered())
		assert.Empty(t, w.Receipted())
	})
}

func TestManifestDeclaresTheFeatureSets(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Launch(Setup{})

		server, err := b.Initialize(b.Ctx)

		require.NoError(t, err)
		assert.Equal(t, "signal-mcpl", server.Info.Name)
		assert.NotNil(t, server.Capabilities.Tools)
		assert.Equal(t, "0.5", server.Capabilities.Experimental.MCPL.Version)
		sets := b.FeatureSets()
		assert.ElementsMatch(t,
			[]string{"tools", "channels.register", "channels.incoming", "channels.publish"},
			sets["signal.messaging"].Uses)
		assert.Equal(t, []string{"pushEvents"}, sets["signal.invitations"].Uses)
		assert.Equal(t, []string{"channels.typing"}, sets["signal.typing"].Uses)
		assert.Equal(t, []string{"channels.acknowledge"}, sets["signal.acknowledge"].Uses)
	})
}

func TestReceiptNamesWhatAGrantLeavesOut(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		assert.Equal(t, hostsim.Receipt{Accepted: true}, b.Receipt())

		receipt, err := b.Grant(b.Ctx, b.GrantOf(hostsim.Plugin.Capabilities))

		require.NoError(t, err)
		assert.Equal(t, hostsim.Receipt{Accepted: true, Mode: "degraded", Unavailable: []hostsim.UnavailableFeature{
			{FeatureSet: "signal.typing", MissingCapabilities: []string{"channels.typing"}, Effect: "disabled"},
		}}, receipt)
	})
}

func TestMessagesWaitForAGrant(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, first := range map[string]*hostsim.Grant{
		"no grant yet":         nil,
		"an empty grant":       {},
		"bare channels":        {Capabilities: []string{"tools", "channels"}},
		"no channels.incoming": {Capabilities: hostsim.AgentFramework.Without("channels.incoming").Capabilities},
		"messaging disabled":   {Capabilities: hostsim.AgentFramework.Capabilities, Disabled: []string{"signal.messaging"}},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t)
			b := w.Launch(Setup{})
			_, err := b.Initialize(w.Ctx)
			require.NoError(t, err)
			if first != nil {
				_, err = b.Grant(w.Ctx, *first)
				require.NoError(t, err)
			}
			message := w.Signal.Emit(signalsim.Text(SenderA, "kept for later"))
			w.Eventually("the message to be stored", func() bool { return w.Stored("kept for later") })
			require.NoError(t, b.Request(w.Ctx, "ping", nil, nil))
			assert.Empty(t, b.Offered())
			assert.Empty(t, w.Receipted())

			_, err = b.Grant(w.Ctx, hostsim.Grant{Capabilities: []string{"tools", "pushEvents", "channels.*"}})

			require.NoError(t, err)
			assert.Equal(t, IDs(message), MessageIDs(b.OfferedSoFar()))
		})
	}
}

func TestPublishingNeedsItsCapability(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		host := hostsim.AgentFramework.Without("channels.publish")
		b := NewWorld(t).Start(Setup{Host: &host})

		published, _ := b.Publish(b.Ctx, hostsim.PublishParams{ChannelID: DM(SenderA), Content: hostsim.Text("hello")})

		assert.False(t, published.Delivered)
		assert.Empty(t, b.Signal.Calls("send"))
	})
}

func TestOldHostCanDisableMessaging(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Host: &hostsim.OldAgentFramework})
		require.NoError(t, b.NotifyGrant(hostsim.Grant{Disabled: []string{"signal.messaging"}}))
		require.NoError(t, b.Request(b.Ctx, "ping", nil, nil))

		message := b.Signal.Emit(signalsim.Text(SenderA, "kept for later"))
		b.Eventually("the message to be stored", func() bool { return b.Stored("kept for later") })
		require.NoError(t, b.Request(b.Ctx, "ping", nil, nil))
		assert.Empty(t, b.Offered())

		require.NoError(t, b.NotifyGrant(hostsim.Grant{Enabled: []string{"signal.messaging"}}))
		b.Await(message)
	})
}

func TestRequestsAreServedConcurrently(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(signalsim.Text(SenderA, "hello"))
		slow := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		send := b.BeginTool("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "slow"})
		require.NoError(t, slow.Wait(b.Ctx))

		assert.Equal(t, []string{DM(SenderA)}, b.Listed())
		_, err := b.ListTools(b.Ctx)
		require.NoError(t, err)
		b.Hear(signalsim.Text(SenderB, "meanwhile"))
		assert.False(t, send.Answered())

		slow.Release()
		result, err := send.Result(b.Ctx)
		require.NoError(t, err)
		assert.False(t, result.IsError, result.Text())
	})
}

func TestEveryRequestIsAnswered(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		RequireCode(t, hostsim.CodeMethodNotFound, b.Request(b.Ctx, "no/such-method", nil, nil))
		RequireCode(t, hostsim.CodeInvalidParams, b.Request(b.Ctx, "channels/open", []int{1}, nil))
		require.NoError(t, b.SendRaw([]byte(`{"jsonrpc":`)))

		b.Until("an answer to the broken line", func() bool { return len(b.RawAnswers()) == 1 })
		RequireCode(t, hostsim.CodeParseError, b.RawAnswers()[0].Error)
		assert.NoError(t, b.Request(b.Ctx, "ping", nil, nil))
	})
}

func TestTextTooLargeToCoalesceArrivesWithout(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Host: &hostsim.AgentFramework})
		text := strings.Repeat("&", 200_000) // six bytes each, as JSON

		got := b.Hear(signalsim.Text(SenderA, text))

		assert.Nil(t, got.Coalesce)
		assert.Equal(t, len(text), strings.Count(got.Text(), "&"))
	})
}

func TestDeletionRetractsASeparateEdit(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_WAKE_WORDS": "robot"}, Host: &hostsim.AgentFramework})
		sent := b.EmitAndAwait(signalsim.GroupText(SenderA, GroupOne, "what time is it"))
		for _, text := range []string{"robot, what time is it?", "robot, what day is it?", "robot, what year is it?"} {
			b.Hear(GroupEdit(SenderA, sent, text))
		}

		b.Signal.Emit(signalsim.Message{From: SenderA, Group: GroupOne.ID, Delete: sent})

		var got []hostsim.Coalesce
		events := map[string]bool{}
		for _, d := range b.AwaitCount(6) {
			got, events[d.EventID] = append(got, *d.Coalesce), true
		}
		key, edits := got[0].Key, got[0].Key+":edits"
		assert.Equal(t, []hostsim.Coalesce{
			{Key: key, Initial: true}, {Key: key}, {Key: edits, Initial: true}, {Key: edits}, {Key: edits, Retract: true}, {Key: key, Retract: true},
		}, got)
		assert.Len(t, events, 6)
	})
}
