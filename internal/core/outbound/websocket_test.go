package outbound_test

import (
	"testing"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestWebSocketHostPassesTheStdioHostsTests(t *testing.T) {
	RepeatOverWebSocket(t, "amend", "outfiles", "pacing", "react", "replies", "send", "typing")
}
