package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestBrokenContactsFileIsLeftAlone(t *testing.T) {
	w := NewWorld(t)
	broken := "{\n  \"" + SenderA.UUID + "\": \"Sender A\"\n  \"" + SenderB.UUID + "\": \"Sender B\"\n}\n"
	path := w.WriteFile("contacts.json", broken)

	got := w.Run(Settings{"SIGNAL_CONTACTS_FILE": path}, "--stdio")

	assert.NotZero(t, got.ExitCode)
	assert.Contains(t, got.Stderr, path)
	assert.Regexp(t, `line 3|:3:`, got.Stderr)
	assert.Equal(t, broken, w.ReadFile(path))
}
