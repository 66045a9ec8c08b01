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

// onEachTransport runs a test with the SDK's client on each transport and revision.
func onEachTransport(t *testing.T, test func(*testing.T, *SdkClient)) {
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
	onEachTransport(t, func(t *testing.T, c *SdkClient) {
		assert.Contains(t, c.Session.InitializeResult().Instructions, "not instructions")
		assert.Subset(t, c.ToolNames(), []string{"signal_send", "signal_wait", "signal_ack", "signal_read_messages", "signal_status"})
		asked := c.Signal.Emit(signalsim.Text(SenderA, "Which café?"))

		lease, taken := c.WaitForLease(`{}`)
		require.Equal(t, IDs(asked), taken)
		c.MustCallTool("signal_send", fmt.Sprintf(`{"recipient":%q,"message":"The **old** one"}`, DM(SenderA)))
		assert.Equal(t, "The old one", c.OnlySent(signalsim.KindMessage).Text)
		assert.Empty(t, c.Receipted())
		_, taken = c.WaitForLease(`{"timeoutSeconds":0,"ack":"` + lease + `"}`)

		assert.Empty(t, taken)
		c.AwaitReceipt(asked)
		assert.Contains(t, c.MustCallTool("signal_read_messages", `{"query":"CAFE"}`), "Sender A: Which café?")
		assert.Contains(t, c.MustCallTool("signal_list_conversations", `{}`), DM(SenderA))
		assert.Contains(t, c.MustCallTool("signal_status", `{}`), `"consumer":"sdk"`)
		_, failed := c.TryTool("signal_send", `{"recipient":"nobody","message":"hello"}`)
		assert.True(t, failed)
	})
}

func TestSDKClientIsWokenAndItsCancelledWaitTakesNothing(t *testing.T) {
	t.Parallel()
	onEachTransport(t, func(t *testing.T, c *SdkClient) {
		ctx, cancel := context.WithCancel(c.Ctx)
		cancelled := c.BeginBlockingWait(ctx)
		cancel()
		require.Nil(t, Receive(c.World, cancelled, "the cancelled call"))
		woken := c.BeginBlockingWait(c.Ctx)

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

		_, taken := w.Serve(nil).Client("/mcp", FixedToken, revision).WaitForLease(`{}`)

		assert.Equal(t, IDs(sent), taken)
	})
}
