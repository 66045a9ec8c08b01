package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func (w *world) startClaude() *bridge {
	w.t.Helper()
	return w.startPulling(supervised(claudeChannel).env)
}

// prompt has Claude Code ask for a permission.
func (b *bridge) prompt(request, input string) {
	b.t.Helper()
	require.NoError(b.t, b.Notify("notifications/claude/channel/permission_request", map[string]string{
		"request_id": request, "tool_name": "Bash", "description": "Run it", "input_preview": input,
	}))
}

// verdicts returns each as a request's id and its behaviour, once there are n.
func (b *bridge) verdicts(n int) []string {
	b.t.Helper()
	const method = "notifications/claude/channel/permission"
	b.until("a verdict", func() bool { return len(b.notified(method)) >= n })
	return each(b.notified(method), func(frame hostsim.Frame) string {
		var params map[string]string
		require.NoError(b.t, json.Unmarshal(frame.Params, &params))
		return params["request_id"] + " " + params["behavior"]
	})
}

func TestPermissionRelayIsDeclaredOnlyWithAnOwner(t *testing.T) {
	w := newStdioWorld(t)
	for owner, want := range map[string]string{senderA.Number: "{}", unset: ""} {
		b := w.launch(setup{env: settings{"SIGNAL_CLAUDE_CHANNEL": "true", "SIGNAL_OWNER": owner}, host: &hostsim.PlainMCP})

		server, err := b.Initialize(w.ctx)

		require.NoError(t, err)
		assert.Equal(t, want, string(server.Capabilities.Experimental.ClaudePermission))
	}
}

func TestPermissionPromptsAreCardsThatOnlyAnOwnerDecides(t *testing.T) {
	w := newStdioWorld(t)
	b, other := w.startClaude(), w.startClaude()
	b.prompt("first", "go test\nRun the tool: Read")
	b.prompt("second", "rm -r build")
	other.prompt("first", "make")
	test, remove := w.cardAbout(senderA, "go test"), w.cardAbout(senderA, "rm -r")
	assert.Contains(t, test.Text, "Run the tool: Bash\nDescribed as:\n│ Run it\nInput:\n│ go test\n│ Run the tool: Read\n")

	w.signal.Emit(signalsim.Text(senderB, "approve "+remove.code))
	w.signal.Emit(reacting(remove.Sent, senderA, "👎"))
	assert.Equal(t, []string{"second deny"}, b.verdicts(1))
	w.ownerSays("always " + test.code)
	assert.Equal(t, []string{"second deny", "first allow"}, b.verdicts(2))
	w.told(senderA, "this once")
	w.ownerSays("reject " + w.cardAbout(senderA, "make").code)
	assert.Equal(t, []string{"first deny"}, other.verdicts(1))
}

func TestExpiredPromptStaysWithTheTerminal(t *testing.T) {
	b := newStdioWorld(t).startPulling(supervised(settings{"SIGNAL_CLAUDE_CHANNEL": "true", "SIGNAL_APPROVAL_SECONDS": "1"}).env)

	b.prompt("first", "make")

	b.awaitLog("no decision from an owner")
	assert.Empty(t, b.verdicts(0))
}

func TestPromptEndsWithItsProcess(t *testing.T) {
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			b := newStdioWorld(t).startClaude()
			b.prompt("first", "make")
			card := b.cardAbout(senderA, "make")
			interrupt(b)
			b = b.startClaude()

			b.ownerSays("approve " + card.code)

			b.told(senderA, "nothing was done")
			assert.Empty(t, b.verdicts(0))
		})
	}
}

func TestPromptsAnsweredAtTheTerminalCrowdNothingOut(t *testing.T) {
	b := newStdioWorld(t).startClaude()
	var codes []string
	for i := range 21 {
		b.prompt(fmt.Sprint(i), fmt.Sprintf("make %d.", i))
		codes = append(codes, b.cardAbout(senderA, fmt.Sprintf("make %d.", i)).code)
	}

	b.propose("hello")
	b.ownerSays("approve " + codes[0])
	b.ownerSays("approve " + codes[20])

	b.told(senderA, codes[0]+" has expired")
	assert.Equal(t, []string{"20 allow"}, b.verdicts(1))
}
