package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

// A large database isn't checked whole at the start.
func TestDamageFoundLaterIsNamedAndDeliveryGoesOn(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for _, table := range []string{"accounts", "chats", "consumers", "entries", "queue"} {
		FakeClockRun(t, table, func(t *testing.T) {
			w := NewWorld(t)
			first := w.Start(Setup{})
			w.AwaitReceipt(w.Signal.Emit(signalsim.Text(SenderA, "hello")))
			first.Stop()
			w.EditLog("CREATE TABLE ballast AS SELECT zeroblob(3000000)")
			w.CorruptTable(table)
			before := w.ReadFile(w.LogPath())

			b := w.Start(Setup{})

			b.Await(w.Signal.Emit(signalsim.Text(SenderB, "from memory")))
			b.AwaitLog(w.LogPath() + ": the database is damaged")
			b.Stop()
			assert.True(t, before == w.ReadFile(w.LogPath()), "the file changed")
		})
	}
}
