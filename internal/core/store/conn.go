package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver
)

// Erased text is overwritten, and none goes to temporary files.
const commonPragmas = "_pragma=busy_timeout(5000)&_pragma=secure_delete(ON)&_pragma=temp_store(MEMORY)"

func fileURI(path, query string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query}
	return uri.String()
}

// A conn is one SQLite connection with its prepared statements. A process has
// only one: SQLite takes one writer anyway, and each has a page cache.
type conn struct {
	pool       *sql.DB
	sql        *sql.Conn
	statements map[string]*sql.Stmt
	wal        *os.File // nil unless the database is on disk, for writing
	// walHasErased is set while erased text may still be in the write-ahead log.
	walHasErased bool
}

// connect takes a URI that has a query.
func connect(uri string) (*conn, error) {
	pool, err := sql.Open("sqlite", uri+"&vfs="+wipingVFS()+"&"+commonPragmas)
	if err != nil {
		return nil, err
	}
	one, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	// An earlier process may have died between erasing and truncating the WAL.
	return &conn{pool: pool, sql: one, statements: map[string]*sql.Stmt{}, walHasErased: true}, nil
}

// readFile runs queries through a connection of their own.
func readFile(uri string, queries func(*tx)) error {
	c, err := connect(uri)
	if err != nil {
		return err
	}
	defer c.close()
	return c.transact("BEGIN", queries)
}

// openWAL opens the write-ahead log, which stays the same file while any connection is open.
func (t *tx) openWAL() {
	if path := value[string](t, "SELECT file FROM pragma_database_list WHERE name = 'main'"); t.err == nil {
		t.conn.wal, t.err = os.OpenFile(path+"-wal", os.O_WRONLY, 0)
	}
}

// syncWAL may be called while the connection is in use, or after it is closed.
func (c *conn) syncWAL() error {
	if c.wal == nil {
		return nil
	}
	if err := c.wal.Sync(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil // close has synced it
}

func (c *conn) close() error {
	var errs []error
	if c.wal != nil {
		errs = append(errs, c.wal.Sync(), c.wal.Close())
	}
	for _, statement := range c.statements {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, c.sql.Close(), c.pool.Close())...)
}

// closeWithoutCheckpoint lets go of all but SQLite's own handle. Closing that would checkpoint,
// which a damaged file must be spared.
func (c *conn) closeWithoutCheckpoint() {
	_ = c.wal.Close()
	_ = c.pool.Close() // it leaves a connection that is in use
}

// withoutTx runs statements that can't be part of a transaction.
func (c *conn) withoutTx(body func(*tx)) error {
	t := &tx{conn: c, now: time.Now()}
	body(t)
	return t.err
}

func (c *conn) transact(begin string, body func(*tx)) error {
	err := c.withoutTx(func(t *tx) {
		t.exec(begin)
		if t.err == nil {
			t.now = time.Now() // the lock may have taken a while
			body(t)
		}
		t.exec("COMMIT")
	})
	if err != nil {
		// This fails if SQLite has rolled back already.
		_ = c.withoutTx(func(t *tx) { t.exec("ROLLBACK") })
	}
	return err
}

// A tx is a transaction. It keeps its first error, and does nothing after that,
// so that a run of statements needs one check.
type tx struct {
	conn    *conn
	now     time.Time
	err     error
	lastSeq int64
}

func (t *tx) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *tx) millis() int64 { return t.now.UnixMilli() }

func (t *tx) totalChanges() int64 { return value[int64](t, "SELECT total_changes()") }

func (t *tx) prepare(query string) *sql.Stmt {
	statement := t.conn.statements[query]
	if statement == nil && t.err == nil {
		if statement, t.err = t.conn.sql.PrepareContext(context.Background(), query); t.err == nil {
			t.conn.statements[query] = statement
		}
	}
	return statement
}

// exec returns the number of rows changed.
func (t *tx) exec(query string, args ...any) int {
	statement := t.prepare(query)
	if t.err != nil {
		return 0
	}
	result, err := statement.Exec(args...)
	if err != nil {
		t.err = err
		return 0
	}
	changed, err := result.RowsAffected()
	t.fail(err)
	return int(changed)
}

// execErasing is [tx.exec] for a statement that removes text, which [DB.TruncateWAL] then has to clear.
func (t *tx) execErasing(query string, args ...any) int {
	changed := t.exec(query, args...)
	t.conn.walHasErased = t.conn.walHasErased || changed > 0
	return changed
}

// A row is a result row, or the lack of one.
type row func(columns ...any) bool

// scan reports whether there was a row to read.
func (r row) scan(columns ...any) bool { return r(columns...) }

func (t *tx) rows(query string, args ...any) iter.Seq[row] {
	return func(yield func(row) bool) {
		statement := t.prepare(query)
		if t.err != nil {
			return
		}
		rows, err := statement.Query(args...)
		if err != nil {
			t.err = err
			return
		}
		defer rows.Close()
		current := func(columns ...any) bool {
			t.fail(rows.Scan(columns...))
			return t.err == nil
		}
		for t.err == nil && rows.Next() {
			if !yield(current) {
				break
			}
		}
		t.fail(rows.Err())
	}
}

// row is the first row of a query, which runs when it is scanned.
func (t *tx) row(query string, args ...any) row {
	return func(columns ...any) bool {
		for first := range t.rows(query, args...) {
			return first.scan(columns...)
		}
		return false
	}
}

// value returns a query's single value, or zero if there is no row.
func value[T any](t *tx, query string, args ...any) T {
	var v T
	t.row(query, args...).scan(&v)
	return v
}

// column returns the values of a query with one column.
func column[T any](t *tx, query string, args ...any) []T {
	return collect(t.rows(query, args...), func(r row) (v T) { r.scan(&v); return v })
}

// pairs maps the first column of a query to the second. The last row with a key counts.
func pairs[K comparable, V any](t *tx, query string, args ...any) map[K]V {
	all := map[K]V{}
	for r := range t.rows(query, args...) {
		var key K
		var v V
		if r.scan(&key, &v) {
			all[key] = v
		}
	}
	return all
}

// collect returns what read makes of each row.
func collect[T any](rows iter.Seq[row], read func(row) T) []T {
	all := []T{} // a list in JSON, too
	for r := range rows {
		all = append(all, read(r))
	}
	return all
}

// list writes values for json_each, which lets one statement take any number.
func list[T ~string | ~int64](values []T) string {
	if len(values) == 0 {
		return "[]"
	}
	text, _ := json.Marshal(values) // strings and numbers always encode
	return string(text)
}

func encode[T any](t *tx, v T) string {
	text, err := json.Marshal(v)
	t.fail(err)
	return string(text)
}

func decode[T any](t *tx, text []byte) T {
	var v T
	if len(text) > 0 && json.Unmarshal(text, &v) != nil {
		t.fail(errBadRow) // the decoder's error might quote a message
	}
	return v
}
