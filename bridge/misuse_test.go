package bridge_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/bridge"
	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

// A funcHost answers with a function.
type funcHost func([]bridge.Delivery) []bridge.Verdict

func (funcHost) Ready(context.Context) error { return nil }

func (funcHost) Coalesces() bool { return false }

func (h funcHost) Deliver(_ context.Context, messages []bridge.Delivery) ([]bridge.Verdict, error) {
	return h(messages), nil
}

// withMessage returns an agent of a running bridge, to which one message is on its way.
func withMessage(t *testing.T) (context.Context, *bridge.Agent) {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
	daemon, err := signalsim.Start(signalsim.Options{})
	require.NoError(t, err)
	b, err := bridge.Open(bridge.Options{DaemonURL: daemon.URL()})
	require.NoError(t, err)
	agent, err := b.Agent(bridge.AgentOptions{Consumer: "test"})
	require.NoError(t, err)
	var running sync.WaitGroup
	running.Go(func() { b.Run(ctx) })
	t.Cleanup(func() {
		stop()
		running.Wait()
		agent.Close()
		assert.NoError(t, b.Close())
		daemon.Close()
	})
	_, err = daemon.WaitStream(ctx, 0, nil)
	require.NoError(t, err)
	daemon.Emit(signalsim.Text(signalsim.SenderA, "hello"))
	return ctx, agent
}

func TestAnswerFromInsideAnnounceSettlesTheMessage(t *testing.T) {
	ctx, agent := withMessage(t)
	announcing, stop := context.WithCancel(ctx)
	defer stop()

	err := agent.Announce(announcing, func(d bridge.Delivery, _ int) error {
		defer stop()
		assert.Equal(t, bridge.Sent, agent.Do(ctx, string(d.Channel), bridge.Action{Verb: bridge.Send, Text: "hello yourself"}).Status)
		return nil
	})

	require.ErrorIs(t, err, context.Canceled)
	backlog, err := agent.Backlog()
	require.NoError(t, err)
	assert.Zero(t, backlog)
}

func TestHostThatTakesNothingGetsPauses(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, tc := range map[string]struct {
		verdicts []bridge.Verdict
		offers   int
	}{
		"no verdict":              {nil, 3},
		"no delay":                {[]bridge.Verdict{{Answer: bridge.Postponed}}, 3},
		"a tiny delay":            {[]bridge.Verdict{{Answer: bridge.Postponed, RetryAfter: 1}}, 10},
		"a negative delay":        {[]bridge.Verdict{{Answer: bridge.Postponed, RetryAfter: -1}}, 3},
		"too many, of no meaning": {[]bridge.Verdict{{Answer: 99}, {}, {}}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, agent := withMessage(t)
			var offers []time.Time

			err := agent.Push(ctx, funcHost(func([]bridge.Delivery) []bridge.Verdict {
				if offers = append(offers, time.Now()); len(offers) == tc.offers {
					agent.Close()
				}
				return tc.verdicts
			}))

			require.ErrorContains(t, err, "closed")
			assert.GreaterOrEqual(t, offers[tc.offers-1].Sub(offers[0]), 300*time.Millisecond)
		})
	}
}

func TestCloseEndsCallsThoughTheHostIgnoresItsContext(t *testing.T) {
	short.Skip(t)
	ctx, agent := withMessage(t)
	offered, ended := make(chan struct{}), make(chan error, 2)
	stuck := funcHost(func([]bridge.Delivery) []bridge.Verdict { close(offered); <-ctx.Done(); return nil })
	go func() { ended <- agent.Push(ctx, stuck) }()
	go func() {
		_, err := agent.Wait(ctx, bridge.WaitOptions{Timeout: time.Hour, Chats: channels.Patterns{"signal:group:*"}})
		ended <- err
	}()
	<-offered
	require.ErrorContains(t, agent.Push(ctx, stuck), "already pushing")

	agent.Close()

	require.ErrorContains(t, <-ended, "closed")
	require.ErrorContains(t, <-ended, "closed")
	require.ErrorContains(t, agent.Push(ctx, stuck), "closed")
	require.ErrorContains(t, agent.Announce(ctx, nil), "closed")
	assert.NoError(t, ctx.Err())
}

// A hookHost calls a function before it says that it doesn't coalesce.
type hookHost struct {
	funcHost
	hook func()
}

func (h hookHost) Coalesces() bool { h.hook(); return false }

func TestPushEndsThoughTheHostNeverSaysWhetherItCoalesces(t *testing.T) {
	short.Skip(t)
	ctx, agent := withMessage(t)
	pushing, cancel := context.WithCancel(ctx)
	defer cancel()

	_ = agent.Push(pushing, hookHost{
		funcHost: func([]bridge.Delivery) []bridge.Verdict { return nil },
		hook:     func() { cancel(); <-ctx.Done() },
	})

	assert.NoError(t, ctx.Err())
}
