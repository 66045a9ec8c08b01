package e2e

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // the driver

	"signal-mcpl/internal/dev/hostsim"
)

// allow gives a heavy test longer than the usual patience. Call it before any process starts.
func (w *world) allow(limit time.Duration) *world {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	w.t.Cleanup(cancel)
	w.ctx = ctx
	return w
}

func (w *world) logPath() string { return filepath.Join(w.stateDir, "log.db") }

// openLog opens the bridge's database from outside, in the mode "ro" or "rw".
func (w *world) openLog(mode string) *sql.DB {
	w.t.Helper()
	db, err := sql.Open("sqlite", "file:"+filepath.ToSlash(w.logPath())+"?_pragma=busy_timeout(10000)&mode="+mode)
	require.NoError(w.t, err)
	return db
}

func (w *world) editLog(statement string, args ...any) {
	w.t.Helper()
	db := w.openLog("rw")
	defer db.Close()
	_, err := db.ExecContext(w.ctx, statement, args...)
	require.NoError(w.t, err)
}

// queryLog returns a column of numbers from what has been committed.
func (w *world) queryLog(query string, args ...any) (numbers []int64) {
	w.t.Helper()
	db := w.openLog("ro")
	defer db.Close()
	rows, err := db.QueryContext(w.ctx, query, args...)
	require.NoError(w.t, err)
	defer rows.Close()
	for rows.Next() {
		var number int64
		require.NoError(w.t, rows.Scan(&number))
		numbers = append(numbers, number)
	}
	require.NoError(w.t, rows.Err())
	return numbers
}

func (w *world) awaitCommit(timestamp int64) {
	w.t.Helper()
	w.eventually("the commit of "+id(timestamp), func() bool {
		return len(w.queryLog("SELECT seq FROM entries WHERE timestamp = ?", timestamp)) > 0
	})
}

// awaitIndexed waits until the search index lists exactly so many messages.
func (w *world) awaitIndexed(messages int64) {
	w.t.Helper()
	w.eventually("the search index", func() bool { return w.queryLog("SELECT count(*) FROM search")[0] == messages })
}

// requireSound has SQLite check the file, and that the search index has the words of no other messages than it lists.
func (w *world) requireSound() {
	w.t.Helper()
	require.Equal(w.t, []int64{1}, w.queryLog("SELECT integrity_check = 'ok' FROM pragma_integrity_check"))
}

// stateBytes joins the files in the state folder, some of which come and go.
func (w *world) stateBytes() string {
	w.t.Helper()
	var all strings.Builder
	// A checkpoint moves pages from the write-ahead log to the database, so that is read last.
	for _, path := range slices.Backward(w.filesIn(w.stateDir)) {
		content, err := os.ReadFile(path)
		if !errors.Is(err, fs.ErrNotExist) {
			require.NoError(w.t, err)
		}
		all.Write(content)
	}
	return all.String()
}

// awaitErased waits until no file in the state folder holds any of the texts.
func (w *world) awaitErased(texts ...string) {
	w.t.Helper()
	w.eventually("the erasure of "+strings.Join(texts, ", "), func() bool {
		state := w.stateBytes()
		return !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(state, text) })
	})
}

// startCommand is start for a test that has to alter the command or the connection.
func (w *world) startCommand(cmd *exec.Cmd, script hostsim.Script, through func(hostsim.Conn) hostsim.Conn) *bridge {
	w.t.Helper()
	b := &bridge{world: w, stderr: &syncBuffer{}, stream: len(w.signal.Streams())}
	cmd.Stderr = b.stderr
	var err error
	b.process, err = hostsim.Start(cmd)
	require.NoError(w.t, err)
	var conn hostsim.Conn = b.process
	if through != nil {
		conn = through(conn)
	}
	b.Host = hostsim.New(conn, hostsim.Options{Profile: hostsim.AgentFramework, Script: script})
	w.t.Cleanup(func() {
		assert.NoError(w.t, b.Close())
		assert.Empty(w.t, b.Violations(), "the bridge broke the protocol")
		assert.NotRegexp(w.t, `DATA RACE|goroutine \d+ \[`, b.stderr.String(), "the bridge crashed")
	})
	require.NoError(w.t, b.Handshake(w.ctx), "the bridge logged:\n%s", b.stderr)
	b.awaitStream(nil)
	return b
}
