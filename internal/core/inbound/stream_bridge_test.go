package inbound_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestLargestEventPassesAndALargerOneIsSkipped(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		b.Signal.EmitJSON(EventOfSize(1790000010000, LargestEvent+1))
		largest := b.Signal.EmitJSON(EventOfSize(1790000020000, LargestEvent))

		assert.Equal(t, IDs(largest), MessageIDs(b.OfferedSoFar()))
		assert.Len(t, b.Signal.Streams(), 1)
		b.AwaitLog("event over 8 MiB")
	})
}

func TestHugeTextArrivesCutWithANote(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		got := b.Hear(signalsim.Text(SenderB, strings.Repeat("€", LargestEvent/4))).Text()

		assert.Equal(t, (256<<10)/len("€"), strings.Count(got, "€"))
		assert.Contains(t, strings.ReplaceAll(got, "€", ""), "…\n[the rest of this long text")
	})
}

func TestSilentStreamIsReplacedThoughTheDaemonAnswers(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t).WithTimeout(2 * time.Minute)
		b := w.Start(Setup{})

		w.Signal.CutStreams(signalsim.Silence)

		b.Send(SenderA.UUID, "calls still work")
		b.AwaitLog("missed three keep-alives")
		_, err := w.Signal.WaitStream(w.Ctx, 1, nil)
		require.NoError(t, err)
		b.Await(w.Signal.Emit(signalsim.Text(SenderA, "hello")))
	})
}
