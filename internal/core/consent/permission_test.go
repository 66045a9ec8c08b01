package consent_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestPermissionRelayIsDeclaredOnlyWithAnOwner(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewStdioWorld(t)
		for owner, want := range map[string]string{SenderA.Number: "{}", Unset: ""} {
			b := w.Launch(Setup{Env: Settings{"SIGNAL_CLAUDE_CHANNEL": "true", "SIGNAL_OWNER": owner}, Host: &hostsim.PlainMCP})

			server, err := b.Initialize(w.Ctx)

			require.NoError(t, err)
			assert.Equal(t, want, string(server.Capabilities.Experimental.ClaudePermission))
		}
	})
}

func TestPermissionPromptsAreCardsThatOnlyAnOwnerDecides(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewStdioWorld(t)
		b, other := w.StartClaude(), w.StartClaude()
		b.Prompt("first", "go test\nRun the tool: Read")
		b.Prompt("second", "rm -r build")
		other.Prompt("first", "make")
		test, remove := w.CardAbout(SenderA, "go test"), w.CardAbout(SenderA, "rm -r")
		assert.Contains(t, test.Text, "Run the tool: Bash\nDescribed as:\n│ Run it\nInput:\n│ go test\n│ Run the tool: Read\n")

		w.Signal.Emit(signalsim.Text(SenderB, "approve "+remove.Code))
		w.Signal.Emit(Reacting(remove.Sent, SenderA, "👎"))
		assert.Equal(t, []string{"second deny"}, b.PermissionDecisions(1))
		w.OwnerSays("always " + test.Code)
		assert.Equal(t, []string{"second deny", "first allow"}, b.PermissionDecisions(2))
		w.AwaitTextTo(SenderA, "this once")
		w.OwnerSays("reject " + w.CardAbout(SenderA, "make").Code)
		assert.Equal(t, []string{"first deny"}, other.PermissionDecisions(1))
	})
}

func TestExpiredPromptStaysWithTheTerminal(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewStdioWorld(t).StartPlainMCP(Supervised(Settings{"SIGNAL_CLAUDE_CHANNEL": "true", "SIGNAL_APPROVAL_SECONDS": "1"}).Env)

		b.Prompt("first", "make")

		b.AwaitLog("no decision from an owner")
		assert.Empty(t, b.PermissionDecisions(0))
	})
}

func TestPromptsAnsweredAtTheTerminalCrowdNothingOut(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewStdioWorld(t).StartClaude()
		var codes []string
		for i := range 21 {
			b.Prompt(fmt.Sprint(i), fmt.Sprintf("make %d.", i))
			codes = append(codes, b.CardAbout(SenderA, fmt.Sprintf("make %d.", i)).Code)
		}

		b.Propose("hello")
		b.OwnerSays("approve " + codes[0])
		b.OwnerSays("approve " + codes[20])

		b.AwaitTextTo(SenderA, codes[0]+" has expired")
		assert.Equal(t, []string{"20 allow"}, b.PermissionDecisions(1))
	})
}
