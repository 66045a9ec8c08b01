package bridgetest

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // the driver

	"signal-mcpl/internal/core/store"
	"signal-mcpl/internal/dev/signalsim"
)

const logPageBytes = 4096

// RewriteLog changes the bytes of the database file.
func (w *World) RewriteLog(change func(content []byte) []byte) {
	w.T.Helper()
	require.NoError(w.T, os.WriteFile(w.LogPath(), change([]byte(w.ReadFile(w.LogPath()))), 0o600))
}

// CorruptTable overwrites the first page of a table.
func (w *World) CorruptTable(name string) {
	w.T.Helper()
	page := w.QueryLog("SELECT rootpage FROM sqlite_schema WHERE name = ?", name)[0]
	w.RewriteLog(func(content []byte) []byte {
		copy(content[(page-1)*logPageBytes:], strings.Repeat("x", logPageBytes))
		return content
	})
}

const SecretWord = "zqxsecretword"

func WithNotes(m signalsim.Message) signalsim.Message {
	m.Attachments = []signalsim.Attachment{{ContentType: "text/plain", Filename: "private-notes.txt", Data: []byte("notes")}}
	return m
}

// WithTimeout gives a heavy test longer than [TestTimeout]. Call it before any process starts.
func (w *World) WithTimeout(limit time.Duration) *World {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	w.T.Cleanup(cancel)
	w.Ctx = ctx
	return w
}

func (w *World) LogPath() string { return filepath.Join(w.StateDir, "log.db") }

// openLog opens the bridge's database from outside, in the mode "ro" or "rw".
func (w *World) openLog(mode string) *sql.DB {
	w.T.Helper()
	db, err := sql.Open("sqlite", "file:"+filepath.ToSlash(w.LogPath())+"?_pragma=busy_timeout(10000)&mode="+mode)
	require.NoError(w.T, err)
	return db
}

func (w *World) EditLog(statement string, args ...any) {
	w.T.Helper()
	db := w.openLog("rw")
	defer db.Close()
	_, err := db.ExecContext(w.Ctx, statement, args...)
	require.NoError(w.T, err)
	w.announceEdit()
}

// announceEdit wakes the running bridges, as a commit of their own would.
func (w *World) announceEdit() {
	w.notifier.notifyAll()
	locks, err := filepath.Glob(filepath.Join(w.StateDir, "process-*.lock"))
	require.NoError(w.T, err)
	for _, lock := range locks {
		store.FileNotifier{}.Notify(lock)
	}
}

// QueryLog returns a column of numbers from what has been committed.
func (w *World) QueryLog(query string, args ...any) (numbers []int64) {
	w.T.Helper()
	db := w.openLog("ro")
	defer db.Close()
	rows, err := db.QueryContext(w.Ctx, query, args...)
	require.NoError(w.T, err)
	defer rows.Close()
	for rows.Next() {
		var number int64
		require.NoError(w.T, rows.Scan(&number))
		numbers = append(numbers, number)
	}
	require.NoError(w.T, rows.Err())
	return numbers
}

func (w *World) AwaitCommit(timestamp int64) {
	w.T.Helper()
	w.Eventually("the commit of "+ID(timestamp), func() bool {
		return len(w.QueryLog("SELECT seq FROM entries WHERE timestamp = ?", timestamp)) > 0
	})
}

// AwaitIndexed waits until the search index lists exactly so many messages.
func (w *World) AwaitIndexed(messages int64) {
	w.T.Helper()
	w.Eventually("the search index", func() bool { return w.QueryLog("SELECT count(*) FROM search")[0] == messages })
}

// RequireIntegrity has SQLite check the file, and that the search index has the words of no other messages than it lists.
func (w *World) RequireIntegrity() {
	w.T.Helper()
	require.Equal(w.T, []int64{1}, w.QueryLog("SELECT integrity_check = 'ok' FROM pragma_integrity_check"))
}

// StateBytes joins the files in the state folder, some of which come and go.
func (w *World) StateBytes() string {
	w.T.Helper()
	var all strings.Builder
	// A checkpoint moves pages from the write-ahead log to the database, so that is read last.
	for _, path := range slices.Backward(w.FilesIn(w.StateDir)) {
		content, err := os.ReadFile(path)
		if !errors.Is(err, fs.ErrNotExist) {
			require.NoError(w.T, err)
		}
		all.Write(content)
	}
	return all.String()
}

// AwaitErased waits until no file in the state folder holds any of the texts.
func (w *World) AwaitErased(texts ...string) {
	w.T.Helper()
	w.Eventually("the erasure of "+strings.Join(texts, ", "), func() bool {
		state := w.StateBytes()
		return !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(state, text) })
	})
}
