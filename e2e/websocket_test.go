package e2e

import (
	"testing"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestWebSocketHostPassesTheStdioHostsTests(t *testing.T) {
	RepeatOverWebSocket(t,
		"acknowledge", "edit_delete", "attachments", "backscroll", "channels", "closed", "consumers", "delivery", "edits", "envelopes", "files", "frames",
		"grants", "hosts", "incoming", "outfiles", "pacing", "react", "receipts", "replies", "send", "state", "typing",
	)
}
