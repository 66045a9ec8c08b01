package enrich_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestLongTextWhoseRestIsLostSaysSo(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t, BeforeInlining).Start(Setup{})
		long := strings.Repeat("a", 5000)

		for name, data := range map[string][]byte{"missing": nil, "empty": {}, "cut off": []byte(long[:3000])} {
			m := WithFile(signalsim.Attachment{ContentType: "text/x-signal-plain", Size: len(long), Data: data})
			m.Text = long

			got := b.Hear(m)

			assert.Equal(t, "Sender A: "+long[:2000]+"\n[the rest of this long text could not be fetched]\n[id "+got.MessageID+"]", got.Text(), name)
		}
	})
}
