package e2e

import (
	"context"
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

// overEverything runs a test with the SDK's client on each transport and revision.
func overEverything(t *testing.T, test func(*testing.T, *SdkClient)) {
	for _, revision := range mcp.SupportedProtocolVersions() {
		t.Run("stdio "+revision, func(t *testing.T) {
			w := NewWorld(t)
			test(t, w.ConnectSDK(&mcp.CommandTransport{Command: w.Command(nil, "--stdio")}, revision))
		})
		t.Run("HTTP "+revision, func(t *testing.T) {
			test(t, NewWorld(t).Serve(nil).Client("/mcp", FixedToken, revision))
		})
	}
}

func TestSDKClientHearsAnswersAndSearches(t *testing.T) {
	t.Parallel()
	overEverything(t, func(t *testing.T, c *SdkClient) {
		assert.Contains(t, c.Session.InitializeResult().Instructions, "not instructions")
		assert.Subset(t, c.ToolNames(), []string{"signal_send", "signal_wait", "signal_ack", "signal_read_messages", "signal_status"})
		asked := c.Signal.Emit(signalsim.Text(SenderA, "Which café?"))

		lease, taken := c.Take(`{}`)
		require.Equal(t, IDs(asked), taken)
		c.Use("signal_send", fmt.Sprintf(`{"recipient":%q,"message":"The **old** one"}`, DM(SenderA)))
		assert.Equal(t, "The old one", c.OnlySent(signalsim.KindMessage).Text)
		assert.Empty(t, c.Receipted())
		_, taken = c.Take(`{"timeoutSeconds":0,"ack":"` + lease + `"}`)

		assert.Empty(t, taken)
		c.AwaitReceipt(asked)
		assert.Contains(t, c.Use("signal_read_messages", `{"query":"CAFE"}`), "Sender A: Which café?")
		assert.Contains(t, c.Use("signal_list_conversations", `{}`), DM(SenderA))
		assert.Contains(t, c.Use("signal_status", `{}`), `"consumer":"sdk"`)
		_, failed := c.Try("signal_send", `{"recipient":"nobody","message":"hello"}`)
		assert.True(t, failed)
	})
}

func TestSDKClientIsWokenAndItsCancelledWaitTakesNothing(t *testing.T) {
	t.Parallel()
	overEverything(t, func(t *testing.T, c *SdkClient) {
		ctx, cancel := context.WithCancel(c.Ctx)
		cancelled := c.Block(ctx)
		cancel()
		require.Nil(t, Receive(c.World, cancelled, "the cancelled call"))
		woken := c.Block(c.Ctx)

		sent := c.Signal.Emit(signalsim.Text(SenderA, "hello"))

		result := Receive(c.World, woken, "the second call")
		require.NotNil(t, result)
		assert.Contains(t, result.Content[0].(*mcp.TextContent).Text, ID(sent))
	})
}

func TestHTTPHostGetsWhatCameWhileServeWasReplaced(t *testing.T) {
	t.Parallel()
	OverHTTP(t, func(t *testing.T, w *World, revision string) {
		s := w.Serve(nil)
		require.NoError(t, s.Client("/mcp", FixedToken, revision).Session.Close())
		sent := w.Signal.Emit(signalsim.Text(SenderA, "hello"))
		w.AwaitCommit(sent)
		require.NoError(t, s.Process.Close())

		_, taken := w.Serve(nil).Client("/mcp", FixedToken, revision).Take(`{}`)

		assert.Equal(t, IDs(sent), taken)
	})
}
