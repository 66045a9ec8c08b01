package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Version is the schema's version. Version n is reached by running schema/n.sql
// on version n-1, so a file that has been released never changes.
const Version = 2

//go:embed schema/*.sql
var migrations embed.FS

// applicationID is "Smcp", and marks the file as this program's.
const applicationID = 0x536d6370

// Checking every page of a larger database would delay the start, by about 8 ms
// a MiB. Damage there is found when the page is read.
const maxCheckedBytes = 512 << 10

var (
	// errDamaged is for a file that SQLite can't make sense of.
	errDamaged = errors.New("the database is damaged and was left untouched; restore it from a backup, or move it away to start afresh")
	// errNewer is for a database that a later release has written.
	errNewer = errors.New("the database is from a newer version of signal-mcpl and was left untouched; " +
		"upgrade, or use another SIGNAL_STATE_DIR")

	errForeign = errors.New("the database belongs to another program and was left untouched; use another SIGNAL_STATE_DIR")
	errBadRow  = errors.New("a stored row can't be read")
)

// inspect checks an existing database without writing to it.
func inspect(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return err
	}
	return checkFile(fileURI(path, "mode=ro"), info.Size() <= maxCheckedBytes)
}

// Inspect returns why the database in a state folder, if there is one, can't be
// used. It reads every page, and neither creates nor changes a file.
func Inspect(dir string) error {
	path := filepath.Join(dir, FileName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := checkFile(readOnlyURI(path), true); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// readOnlyURI opens a database without creating or changing a file. A plain
// read-only connection would make a write-ahead log and its index.
func readOnlyURI(path string) string {
	if _, err := os.Stat(path + "-shm"); err == nil {
		return fileURI(path, readWithWAL)
	}
	return fileURI(path, readWithoutWAL)
}

func checkFile(uri string, everyPage bool) error {
	err := readFile(uri, func(t *tx) {
		checkVersion(t)
		if everyPage && value[string](t, "PRAGMA quick_check(1)") != "ok" {
			t.fail(errDamaged)
		}
	})
	if isDamage(err) {
		return errDamaged
	}
	return err
}

func checkVersion(t *tx) {
	version := value[int](t, "PRAGMA user_version")
	switch {
	case value[int](t, "SELECT count(*) FROM sqlite_schema") > 0 && value[int](t, "PRAGMA application_id") != applicationID:
		t.fail(errForeign)
	case version > Version:
		t.fail(fmt.Errorf("%w (its schema is %d, this one's is %d)", errNewer, version, Version))
	}
}

func openMemory() (*conn, error) {
	// There is no file to keep clean, and overwriting would copy all that is erased to the journal.
	return openMigrated("file::memory:?cache=private", func(t *tx) {
		t.script("PRAGMA secure_delete = OFF; INSERT INTO search (search, rank) VALUES ('secure-delete', 0)")
	})
}

// openMigrated runs setUp once the schema is current, outside any transaction.
func openMigrated(uri string, setUp func(*tx)) (*conn, error) {
	c, err := connect(uri)
	if err != nil {
		return nil, err
	}
	err = c.transact("BEGIN IMMEDIATE", func(t *tx) {
		t.script(fmt.Sprint("PRAGMA max_page_count = ", maxPages))
		for version := value[int](t, "PRAGMA user_version") + 1; version <= Version; version++ {
			script, err := migrations.ReadFile(fmt.Sprintf("schema/%d.sql", version))
			t.fail(err)
			t.script(fmt.Sprintf("%s; PRAGMA user_version = %d; PRAGMA application_id = %d", script, version, applicationID))
		}
	})
	if err == nil {
		err = c.withoutTx(setUp)
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

// script runs several statements, once.
func (t *tx) script(statements string, args ...any) {
	if t.err == nil {
		_, t.err = t.conn.sql.ExecContext(context.Background(), statements, args...)
	}
}

func primaryCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}

func isDamage(err error) bool {
	return primaryCode(err) == sqlite3.SQLITE_CORRUPT || primaryCode(err) == sqlite3.SQLITE_NOTADB || errors.Is(err, errBadRow)
}
