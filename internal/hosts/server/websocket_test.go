package server_test

import (
	"testing"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestWebSocketHostPassesTheStdioHostsTests(t *testing.T) {
	RepeatOverWebSocket(t, "channels", "closed", "frames", "grants", "hosts", "state")
}
