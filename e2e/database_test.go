package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

const logPageBytes = 4096

// rewriteLog changes the bytes of the database file.
func (w *world) rewriteLog(change func(content []byte) []byte) {
	w.t.Helper()
	require.NoError(w.t, os.WriteFile(w.logPath(), change([]byte(w.readFile(w.logPath()))), 0o600))
}

// spoilTable overwrites the first page of a table.
func (w *world) spoilTable(name string) {
	w.t.Helper()
	page := w.queryLog("SELECT rootpage FROM sqlite_schema WHERE name = ?", name)[0]
	w.rewriteLog(func(content []byte) []byte {
		copy(content[(page-1)*logPageBytes:], strings.Repeat("x", logPageBytes))
		return content
	})
}

func TestUnusableDatabaseIsNamedAndLeftUntouched(t *testing.T) {
	for name, tc := range map[string]struct {
		spoil func(*world)
		want  string
	}{
		"not a database":    {func(w *world) { w.rewriteLog(func([]byte) []byte { return []byte("a shopping list\n") }) }, "damaged"},
		"cut short":         {func(w *world) { w.rewriteLog(func(all []byte) []byte { return all[:len(all)/2] }) }, "damaged"},
		"a spoilt page":     {func(w *world) { w.spoilTable("entries") }, "damaged"},
		"a newer version":   {func(w *world) { w.editLog("PRAGMA user_version = 999") }, "newer version"},
		"another program's": {func(w *world) { w.editLog("PRAGMA application_id = 1") }, "another program"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.leaveQueued(nil, signalsim.Text(senderA, "hello"), (*bridge).stop)
			tc.spoil(w)
			before := w.readFile(w.logPath())

			got := w.run(nil, "--stdio")

			assert.Equal(t, 1, got.exitCode)
			assert.Contains(t, got.stderr, w.logPath())
			assert.Contains(t, got.stderr, tc.want)
			assert.True(t, before == w.readFile(w.logPath()), "the file changed")
			assert.Len(t, w.signal.Streams(), 1, "it took messages that it could not keep")
		})
	}
}

// A large database isn't checked whole at the start.
func TestDamageFoundLaterIsNamedAndDeliveryGoesOn(t *testing.T) {
	for _, table := range []string{"accounts", "chats", "consumers", "entries", "queue"} {
		t.Run(table, func(t *testing.T) {
			w := newWorld(t)
			first := w.start(setup{})
			w.awaitReceipt(w.signal.Emit(signalsim.Text(senderA, "hello")))
			first.stop()
			w.editLog("CREATE TABLE ballast AS SELECT zeroblob(3000000)")
			w.spoilTable(table)
			before := w.readFile(w.logPath())

			b := w.start(setup{})

			b.await(w.signal.Emit(signalsim.Text(senderB, "from memory")))
			b.awaitLog(w.logPath() + ": the database is damaged")
			b.stop()
			assert.True(t, before == w.readFile(w.logPath()), "the file changed")
		})
	}
}
