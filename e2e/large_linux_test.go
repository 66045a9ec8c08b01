package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestLargeMessagesArriveUnderAMemoryCap(t *testing.T) {
	short.SkipVolume(t)
	t.Parallel()
	for name, tc := range map[string]struct {
		env          Settings
		count, bytes int
	}{
		"the largest events": {nil, 12, LargestEvent - 2000},
		"a log in memory":    {Settings{"SIGNAL_PERSIST": "false"}, 2000, 64_000},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t).WithTimeout(2 * time.Minute)
			b := w.Start(Setup{Env: tc.env})
			capData(t, b.Process.PID())
			text := strings.Repeat("x", tc.bytes)

			var sent []int64
			for range tc.count {
				sent = append(sent, w.Signal.Emit(signalsim.Text(SenderB, text)))
			}

			assert.Equal(t, IDs(sent...), MessageIDs(b.AwaitCount(len(sent))))
		})
	}
}
