package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

var mcplHosts = map[string]*hostsim.Profile{
	"agent-framework":     &hostsim.AgentFramework,
	"plugin":              &hostsim.Plugin,
	"old agent-framework": &hostsim.OldAgentFramework,
	"harness":             &hostsim.Harness,
}

func TestEveryMCPLHostHearsAndAnswers(t *testing.T) {
	for name, host := range mcplHosts {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			backlog := w.signal.Emit(signalsim.Text(senderA, "sent before the start"))
			// serve keeps a backlog only for a consumer that it knows of at its start.
			b := w.start(setup{host: host, env: settings{"SIGNAL_CONSUMER": "agent"}})

			assert.Equal(t, host.Coalesces, b.await(backlog).Coalesce != nil)
			w.awaitReceipt(backlog)
			channel := b.hear(signalsim.GroupText(senderB, groupOne, "hello")).ChannelID
			opened, err := b.OpenChannel(w.ctx, channel, hostsim.History{})
			require.NoError(t, err)
			assert.Equal(t, "Signal group: Group One", opened.Channel.Label)

			assert.True(t, b.publish(channel, "hello yourself").Delivered)
			assert.Equal(t, groupOne.ID, w.onlySent(signalsim.KindMessage).Group)
		})
	}
}

func TestPlainMCPHostGetsToolsOnly(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{host: &hostsim.PlainMCP})

	w.signal.Emit(signalsim.Text(senderA, "nobody reads this"))
	w.eventually("the message to be stored", func() bool { return w.stored("nobody reads this") })
	b.send(senderA.UUID, "hello")
	b.stop()

	assert.Empty(t, b.Channels())
	assert.Empty(t, b.Offered())
	assert.Empty(t, w.receipted())
}

func TestManifestDeclaresTheFeatureSets(t *testing.T) {
	b := newWorld(t).launch(setup{})

	server, err := b.Initialize(b.ctx)

	require.NoError(t, err)
	assert.Equal(t, "signal-mcpl", server.Info.Name)
	assert.NotNil(t, server.Capabilities.Tools)
	assert.Equal(t, "0.5", server.Capabilities.Experimental.MCPL.Version)
	sets := b.FeatureSets()
	assert.ElementsMatch(t,
		[]string{"tools", "channels.register", "channels.lifecycle", "channels.incoming", "channels.publish"},
		sets["signal.messaging"].Uses)
	assert.Equal(t, []string{"pushEvents"}, sets["signal.invitations"].Uses)
	assert.Equal(t, []string{"channels.typing"}, sets["signal.typing"].Uses)
	assert.Equal(t, []string{"channels.acknowledge"}, sets["signal.acknowledge"].Uses)
}

func TestReceiptNamesWhatAGrantLeavesOut(t *testing.T) {
	b := newWorld(t).start(setup{})
	assert.Equal(t, hostsim.Receipt{Accepted: true}, b.Receipt())

	receipt, err := b.Grant(b.ctx, b.GrantOf(hostsim.Plugin.Capabilities))

	require.NoError(t, err)
	assert.Equal(t, hostsim.Receipt{Accepted: true, Mode: "degraded", Unavailable: []hostsim.UnavailableFeature{
		{FeatureSet: "signal.typing", MissingCapabilities: []string{"channels.typing"}, Effect: "disabled"},
	}}, receipt)
}

func TestMessagesWaitForAGrant(t *testing.T) {
	for name, first := range map[string]*hostsim.Grant{
		"no grant yet":         nil,
		"an empty grant":       {},
		"bare channels":        {Capabilities: []string{"tools", "channels"}},
		"no channels.incoming": {Capabilities: hostsim.AgentFramework.Without("channels.incoming").Capabilities},
		"messaging disabled":   {Capabilities: hostsim.AgentFramework.Capabilities, Disabled: []string{"signal.messaging"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			b := w.launch(setup{})
			_, err := b.Initialize(w.ctx)
			require.NoError(t, err)
			if first != nil {
				_, err = b.Grant(w.ctx, *first)
				require.NoError(t, err)
			}
			message := w.signal.Emit(signalsim.Text(senderA, "kept for later"))
			w.eventually("the message to be stored", func() bool { return w.stored("kept for later") })
			require.NoError(t, b.Request(w.ctx, "ping", nil, nil))
			assert.Empty(t, b.Offered())
			assert.Empty(t, w.receipted())

			_, err = b.Grant(w.ctx, hostsim.Grant{Capabilities: []string{"tools", "pushEvents", "channels.*"}})

			require.NoError(t, err)
			assert.Equal(t, ids(message), messageIDs(b.settle()))
		})
	}
}

func TestPublishingNeedsItsCapability(t *testing.T) {
	host := hostsim.AgentFramework.Without("channels.publish")
	b := newWorld(t).start(setup{host: &host})

	published, _ := b.Publish(b.ctx, hostsim.Publication{ChannelID: dm(senderA), Content: hostsim.Text("hello")})

	assert.False(t, published.Delivered)
	assert.Empty(t, b.signal.Calls("send"))
}

func TestOldHostCanDisableMessaging(t *testing.T) {
	b := newWorld(t).start(setup{host: &hostsim.OldAgentFramework})
	require.NoError(t, b.NotifyGrant(hostsim.Grant{Disabled: []string{"signal.messaging"}}))
	require.NoError(t, b.Request(b.ctx, "ping", nil, nil))

	message := b.signal.Emit(signalsim.Text(senderA, "kept for later"))
	b.eventually("the message to be stored", func() bool { return b.stored("kept for later") })
	require.NoError(t, b.Request(b.ctx, "ping", nil, nil))
	assert.Empty(t, b.Offered())

	require.NoError(t, b.NotifyGrant(hostsim.Grant{Enabled: []string{"signal.messaging"}}))
	b.await(message)
}

func TestRequestsAreServedConcurrently(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.hear(signalsim.Text(senderA, "hello"))
	slow := b.signal.Inject(signalsim.Fault{Method: "send", Hold: true})
	send := b.BeginTool("signal_send", sendArgs{senderA.UUID, "slow"})
	require.NoError(t, slow.Wait(b.ctx))

	assert.Equal(t, []string{dm(senderA)}, b.listed())
	_, err := b.ListTools(b.ctx)
	require.NoError(t, err)
	b.hear(signalsim.Text(senderB, "meanwhile"))
	assert.False(t, send.Answered())

	slow.Release()
	result, err := send.Result(b.ctx)
	require.NoError(t, err)
	assert.False(t, result.IsError, result.Text())
}

func TestEveryRequestIsAnswered(t *testing.T) {
	b := newWorld(t).start(setup{})

	requireCode(t, hostsim.CodeMethodNotFound, b.Request(b.ctx, "no/such-method", nil, nil))
	requireCode(t, hostsim.CodeInvalidParams, b.Request(b.ctx, "channels/open", []int{1}, nil))
	require.NoError(t, b.SendRaw([]byte(`{"jsonrpc":`)))

	b.until("an answer to the broken line", func() bool { return len(b.RawAnswers()) == 1 })
	requireCode(t, hostsim.CodeParseError, b.RawAnswers()[0].Error)
	assert.NoError(t, b.Request(b.ctx, "ping", nil, nil))
}

func requireCode(t *testing.T, code int, err error) {
	t.Helper()
	var answer *hostsim.Error
	require.ErrorAs(t, err, &answer)
	require.NotNil(t, answer)
	require.Equal(t, code, answer.Code, answer.Message)
}
