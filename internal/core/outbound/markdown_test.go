package outbound_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestMarkdownAtTheLimitIsAnsweredWhateverItsNesting(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, unit := range map[string]string{"quotes": "> ", "lists": "- ", "styles": "*a **b ", "links": "[a]("} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{})

			b.Send(SenderA.UUID, strings.Repeat(unit, (textLimit-3)/len(unit))+"end")

			assert.True(t, strings.HasSuffix(b.LastSent(signalsim.KindMessage).Text, "end"))
		})
	}
}
