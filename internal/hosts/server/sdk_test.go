package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestHTTPHostsShareAConsumerUnlessTheURLNamesAnother(t *testing.T) {
	t.Parallel()
	OverHTTP(t, func(t *testing.T, w *World, revision string) {
		s := w.Serve(nil)
		w.AwaitCommit(w.Signal.Emit(signalsim.Text(SenderA, "before anybody connected")))
		first, second := s.Client("/mcp", FixedToken, revision), s.Client("/mcp", FixedToken, revision)
		other := s.Client("/mcp?consumer=other", FixedToken, revision)

		sent := w.Signal.Emit(signalsim.Text(SenderA, "hello"))

		lease, taken := first.WaitForLease(`{}`)
		assert.Equal(t, IDs(sent), taken)
		_, taken = second.WaitForLease(`{"timeoutSeconds":0}`)
		assert.Empty(t, taken)
		assert.Contains(t, other.MustCallTool("signal_ack", `{"lease":"`+lease+`"}`), `"settled":0`)
		_, taken = other.WaitForLease(`{}`)
		assert.Equal(t, IDs(sent), taken)
		assert.Contains(t, second.MustCallTool("signal_ack", `{"lease":"`+lease+`"}`), `"settled":1`)
	})
}

func TestToolListIsNotForSharedCaches(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		c := NewWorld(t).Serve(nil).Client("/mcp", FixedToken, WithoutSessions)

		list, err := c.Session.ListTools(c.Ctx, nil)

		require.NoError(t, err)
		assert.Equal(t, "private", list.CacheScope, "the list depends on the token")
	})
}

func TestDroppedPOSTTakesNothing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		s := NewWorld(t).Serve(nil)
		session := s.RawSession(FixedToken)
		nextClient := s.Client("/mcp?consumer=by-hand", FixedToken, WithSessions)
		_, waiting := s.Open(session.NewSessionRequest(s.Ctx, http.MethodPost, WaitRequest)) // the headers come with the first progress

		require.NoError(t, waiting.Close())

		// The SDK refuses a request while another with its id is under way.
		s.Eventually("the call to end", func() bool { return session.Send(`{"jsonrpc":"2.0","id":1,"method":"ping"}`).Status == http.StatusOK })
		sent := s.Signal.Emit(signalsim.Text(SenderA, "hello"))
		s.AwaitCommit(sent)
		_, taken := nextClient.WaitForLease(`{}`)
		assert.Equal(t, IDs(sent), taken)
	})
}

func TestLeaseIsFreedWhenItsHTTPHostLeaves(t *testing.T) {
	t.Parallel()
	for name, arrive := range map[string]func(RawSession) (leave func()){
		"dropped stream": func(r RawSession) func() {
			reply, stream := r.Open(r.NewSessionRequest(r.Ctx, http.MethodGet, ""))
			require.Equal(r.T, http.StatusOK, reply.Status)
			return func() { stream.Close() }
		},
		"DELETE": func(r RawSession) func() {
			return func() {
				require.Equal(r.T, http.StatusNoContent, r.Do(r.NewSessionRequest(r.Ctx, http.MethodDelete, "")).Status)
				assert.Equal(r.T, http.StatusNotFound, r.Send(WaitRequest).Status)
			}
		},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			s := NewWorld(t).Serve(nil)
			session := s.RawSession(FixedToken)
			leave := arrive(session)
			nextClient := s.Client("/mcp?consumer=by-hand", FixedToken, WithSessions)
			sent := s.Signal.Emit(signalsim.Text(SenderA, "hello"))
			require.Contains(t, session.Send(WaitRequest).Body, ID(sent))
			_, taken := nextClient.WaitForLease(`{"timeoutSeconds":0}`)
			require.Empty(t, taken)

			leave()

			_, taken = nextClient.WaitForLease(`{}`)
			assert.Equal(t, IDs(sent), taken)
			assert.Empty(t, s.Receipted())
		})
	}
}
