package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestTextIsSplitAtTheBestBreak(t *testing.T) {
	t.Parallel()
	a, b, c := strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("c", 40)
	family := "👩‍👩‍👧‍👦" // 25 bytes
	for name, tc := range map[string]struct {
		text  string
		parts []string
	}{
		"paragraphs": {a + "\n\n" + b + "\n" + c, []string{a, b + "\n" + c}},
		"lines":      {a + "\n" + b + " " + c, []string{a, b + " " + c}},
		"words":      {a + " " + b + " " + c, []string{a + " " + b, c}},
		"clusters":   {"x" + strings.Repeat(family, 4), []string{"x" + strings.Repeat(family, 3), family}},
	} {
		t.Run(name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_SPLIT_BYTES": "100"}})

			report := b.SendWith(SendRequest{Recipient: SenderA.UUID, Message: tc.text})

			assert.Equal(t, tc.parts, b.SentTexts())
			assert.Equal(t, Each(b.Signal.Sent(signalsim.KindMessage), func(s signalsim.Sent) string { return ID(s.Timestamp) }), report.Parts)
			assert.Equal(t, report.Parts[0], report.MessageID)
		})
	}
}
