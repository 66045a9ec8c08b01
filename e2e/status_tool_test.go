package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestStatusToolShowsWhoIsListeningRightNow(t *testing.T) {
	w := NewWorld(t)
	b, pushed := w.StartPlainMCP(nil), w.Start(Setup{})
	pushed.Await(b.EmitAndAwaitCommit(FromA("one", "two")...)[1])

	status := b.StatusNow()

	assert.True(t, status.Daemon.Reachable)
	assert.Equal(t, "0.14.6", status.Daemon.Version)
	assert.True(t, status.Stream.Live)
	assert.Equal(t, Account.Number, status.Account.Number)
	assert.Equal(t, "plain-mcp", status.Consumer)
	assert.Equal(t, 2, status.Backlog)
	assert.Equal(t, 2, status.Receivers)
	assert.ElementsMatch(t, []StatusListener{{Consumer: "plain-mcp", Connections: 1, Pushed: false}, {Consumer: "agent-framework", Connections: 1, Pushed: true}}, status.Listening)

	pushed.Kill()
	assert.Equal(t, []StatusListener{{Consumer: "plain-mcp", Connections: 1, Pushed: false}}, b.StatusNow().Listening)
}
