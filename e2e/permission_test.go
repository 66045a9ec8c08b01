package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestPromptEndsWithItsProcess(t *testing.T) {
	t.Parallel()
	for name, interrupt := range Interruptions {
		t.Run(name, func(t *testing.T) {
			b := NewStdioWorld(t).StartClaude()
			b.Prompt("first", "make")
			card := b.CardAbout(SenderA, "make")
			interrupt(b)
			b = b.StartClaude()

			b.OwnerSays("approve " + card.Code)

			b.AwaitTextTo(SenderA, "nothing was done")
			assert.Empty(t, b.PermissionDecisions(0))
		})
	}
}
