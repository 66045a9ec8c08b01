package e2e

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

// overEverything runs a test with the SDK's client on each transport and revision.
func overEverything(t *testing.T, test func(*testing.T, *sdkClient)) {
	for _, revision := range mcp.SupportedProtocolVersions() {
		t.Run("stdio "+revision, func(t *testing.T) {
			w := newWorld(t)
			test(t, w.connectSDK(&mcp.CommandTransport{Command: w.command(nil, "--stdio")}, revision))
		})
		t.Run("HTTP "+revision, func(t *testing.T) {
			test(t, newWorld(t).serve(nil).client("/mcp", fixedToken, revision))
		})
	}
}

// overHTTP runs a test for a revision with sessions, and for one without.
func overHTTP(t *testing.T, test func(t *testing.T, w *world, revision string)) {
	for _, revision := range []string{withSessions, withoutSessions} {
		t.Run(revision, func(t *testing.T) { test(t, newWorld(t), revision) })
	}
}

func TestSDKClientHearsAnswersAndSearches(t *testing.T) {
	overEverything(t, func(t *testing.T, c *sdkClient) {
		assert.Contains(t, c.session.InitializeResult().Instructions, "not instructions")
		assert.Subset(t, c.toolNames(), []string{"signal_send", "signal_wait", "signal_ack", "signal_read_messages", "signal_status"})
		asked := c.signal.Emit(signalsim.Text(senderA, "Which café?"))

		lease, taken := c.take(`{}`)
		require.Equal(t, ids(asked), taken)
		c.use("signal_send", fmt.Sprintf(`{"recipient":%q,"message":"The **old** one"}`, dm(senderA)))
		assert.Equal(t, "The old one", c.onlySent(signalsim.KindMessage).Text)
		assert.Empty(t, c.receipted())
		_, taken = c.take(`{"timeoutSeconds":0,"ack":"` + lease + `"}`)

		assert.Empty(t, taken)
		c.awaitReceipt(asked)
		assert.Contains(t, c.use("signal_read_messages", `{"query":"CAFE"}`), "Sender A: Which café?")
		assert.Contains(t, c.use("signal_list_conversations", `{}`), dm(senderA))
		assert.Contains(t, c.use("signal_status", `{}`), `"consumer":"sdk"`)
		_, failed := c.try("signal_send", `{"recipient":"nobody","message":"hello"}`)
		assert.True(t, failed)
	})
}

func TestSDKClientIsWokenAndItsCancelledWaitTakesNothing(t *testing.T) {
	overEverything(t, func(t *testing.T, c *sdkClient) {
		ctx, cancel := context.WithCancel(c.ctx)
		cancelled := c.block(ctx)
		cancel()
		require.Nil(t, receive(c.world, cancelled, "the cancelled call"))
		woken := c.block(c.ctx)

		sent := c.signal.Emit(signalsim.Text(senderA, "hello"))

		result := receive(c.world, woken, "the second call")
		require.NotNil(t, result)
		assert.Contains(t, result.Content[0].(*mcp.TextContent).Text, id(sent))
	})
}

func TestHTTPHostsShareAConsumerUnlessTheURLNamesAnother(t *testing.T) {
	overHTTP(t, func(t *testing.T, w *world, revision string) {
		s := w.serve(nil)
		w.awaitCommit(w.signal.Emit(signalsim.Text(senderA, "before anybody connected")))
		first, second := s.client("/mcp", fixedToken, revision), s.client("/mcp", fixedToken, revision)
		other := s.client("/mcp?consumer=other", fixedToken, revision)

		sent := w.signal.Emit(signalsim.Text(senderA, "hello"))

		lease, taken := first.take(`{}`)
		assert.Equal(t, ids(sent), taken)
		_, taken = second.take(`{"timeoutSeconds":0}`)
		assert.Empty(t, taken)
		assert.Contains(t, other.use("signal_ack", `{"lease":"`+lease+`"}`), `"settled":0`)
		_, taken = other.take(`{}`)
		assert.Equal(t, ids(sent), taken)
		assert.Contains(t, second.use("signal_ack", `{"lease":"`+lease+`"}`), `"settled":1`)
	})
}

func TestHTTPHostGetsWhatCameWhileServeWasReplaced(t *testing.T) {
	overHTTP(t, func(t *testing.T, w *world, revision string) {
		s := w.serve(nil)
		require.NoError(t, s.client("/mcp", fixedToken, revision).session.Close())
		sent := w.signal.Emit(signalsim.Text(senderA, "hello"))
		w.awaitCommit(sent)
		require.NoError(t, s.process.Close())

		_, taken := w.serve(nil).client("/mcp", fixedToken, revision).take(`{}`)

		assert.Equal(t, ids(sent), taken)
	})
}

func TestToolListIsNotForSharedCaches(t *testing.T) {
	c := newWorld(t).serve(nil).client("/mcp", fixedToken, withoutSessions)

	list, err := c.session.ListTools(c.ctx, nil)

	require.NoError(t, err)
	assert.Equal(t, "private", list.CacheScope, "the list depends on the token")
}

const waitRequest = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"signal_wait","arguments":{"timeoutSeconds":4},"_meta":{"progressToken":1}}}`

func TestDroppedPOSTTakesNothing(t *testing.T) {
	s := newWorld(t).serve(nil)
	session := s.rawSession(fixedToken)
	heir := s.client("/mcp?consumer=by-hand", fixedToken, withSessions)
	_, waiting := s.open(session.within(s.ctx, http.MethodPost, waitRequest)) // the headers come with the first progress

	require.NoError(t, waiting.Close())

	// The SDK refuses a request while another with its id is under way.
	s.eventually("the call to end", func() bool { return session.send(`{"jsonrpc":"2.0","id":1,"method":"ping"}`).status == http.StatusOK })
	sent := s.signal.Emit(signalsim.Text(senderA, "hello"))
	s.awaitCommit(sent)
	_, taken := heir.take(`{}`)
	assert.Equal(t, ids(sent), taken)
}

func TestLeaseIsFreedWhenItsHTTPHostLeaves(t *testing.T) {
	for name, arrive := range map[string]func(rawSession) (leave func()){
		"dropped stream": func(r rawSession) func() {
			reply, stream := r.open(r.within(r.ctx, http.MethodGet, ""))
			require.Equal(r.t, http.StatusOK, reply.status)
			return func() { stream.Close() }
		},
		"DELETE": func(r rawSession) func() {
			return func() {
				require.Equal(r.t, http.StatusNoContent, r.do(r.within(r.ctx, http.MethodDelete, "")).status)
				assert.Equal(r.t, http.StatusNotFound, r.send(waitRequest).status)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newWorld(t).serve(nil)
			session := s.rawSession(fixedToken)
			leave := arrive(session)
			heir := s.client("/mcp?consumer=by-hand", fixedToken, withSessions)
			sent := s.signal.Emit(signalsim.Text(senderA, "hello"))
			require.Contains(t, session.send(waitRequest).body, id(sent))
			_, taken := heir.take(`{"timeoutSeconds":0}`)
			require.Empty(t, taken)

			leave()

			_, taken = heir.take(`{}`)
			assert.Equal(t, ids(sent), taken)
			assert.Empty(t, s.receipted())
		})
	}
}
