package outbound_test

import (
	"testing"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestWebSocketHostPassesTheStdioHostsTests(t *testing.T) {
	RepeatOverWebSocket(t, "edit_delete", "outfiles", "pacing", "react", "replies", "send", "typing")
}
