package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestUnusableDatabaseIsNamedAndLeftUntouched(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		spoil func(*World)
		want  string
	}{
		"not a database":    {func(w *World) { w.RewriteLog(func([]byte) []byte { return []byte("a shopping list\n") }) }, "damaged"},
		"cut short":         {func(w *World) { w.RewriteLog(func(all []byte) []byte { return all[:len(all)/2] }) }, "damaged"},
		"a spoilt page":     {func(w *World) { w.CorruptTable("entries") }, "damaged"},
		"a newer version":   {func(w *World) { w.EditLog("PRAGMA user_version = 999") }, "newer version"},
		"another program's": {func(w *World) { w.EditLog("PRAGMA application_id = 1") }, "another program"},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.LeaveQueued(nil, signalsim.Text(SenderA, "hello"), (*Bridge).Stop)
			tc.spoil(w)
			before := w.ReadFile(w.LogPath())

			got := w.Run(nil, "--stdio")

			assert.Equal(t, 1, got.ExitCode)
			assert.Contains(t, got.Stderr, w.LogPath())
			assert.Contains(t, got.Stderr, tc.want)
			assert.True(t, before == w.ReadFile(w.LogPath()), "the file changed")
			assert.Len(t, w.Signal.Streams(), 1, "it took messages that it could not keep")
		})
	}
}
