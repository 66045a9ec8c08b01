// Package store keeps the log, and everything else that outlives a process, in
// SQLite. All of the bridge's SQL is here.
//
// A [DB] is a state folder, which several processes may share. A [Log] is one
// account's part of it. Each method is one transaction: synced to disk when it
// returns, and safe to call from any goroutine. They take no context, since they
// wait for nothing but the disk and, briefly, each other. Unless a method says
// otherwise, an error means that the database could not be read or written, and
// that nothing changed.
package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/gofrs/flock"

	"signal-mcpl/internal/core/async"
)

// FileName is the database's name in the state folder.
const FileName = "log.db"

// Options say where and how a [DB] is kept.
type Options struct {
	// Dir is the state folder. Empty keeps everything in memory.
	Dir string
	// OnFault, if set, lets the DB go on in memory when the disk fails. It is
	// called with the cause, and with nil once the disk is back in use. It
	// must not call the DB.
	OnFault func(error)
	// OnOthersChange, if set, is called when another process has changed the
	// database, before [DB.Changed] tells anybody.
	OnOthersChange func()
	// OnWatchError, if set, is told why other processes' changes are noticed late.
	OnWatchError func(error)
	// Notifier reaches the other processes. Nil uses the file system.
	Notifier Notifier
}

// A DB is an open state folder.
type DB struct {
	options     Options
	process     string
	processLock *flock.Flock

	changed       async.Signal
	startWatching sync.Once
	stopWatching  func() // nil unless it has started

	mu        sync.Mutex
	conn      *conn
	fault     *fault // set while the database is in memory because the disk fails
	listeners map[*Listener]bool
}

// Open opens a state folder, creating it if need be. A database that is damaged
// or from a newer version is named in the error and left as it is.
func Open(options Options) (*DB, error) {
	if options.Notifier == nil {
		options.Notifier = FileNotifier{}
	}
	db := &DB{options: options, process: rand.Text(), listeners: map[*Listener]bool{}}
	var err error
	if options.Dir == "" {
		db.conn, err = openMemory()
		return db, err
	}
	db.conn, err = db.openDisk()
	if IsDiskFault(err) && options.OnFault != nil {
		err = db.useMemory(err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", db.path(), explainFault(err))
	}
	return db, nil
}

func (db *DB) path() string { return filepath.Join(db.options.Dir, FileName) }

func (db *DB) openDisk() (*conn, error) {
	if err := makePrivateDir(db.options.Dir); err != nil {
		return nil, err
	}
	// Switching a new database to WAL fails, without waiting, if another process is doing so too.
	opening := flock.New(filepath.Join(db.options.Dir, "open.lock"))
	if err := opening.Lock(); err != nil {
		return nil, err
	}
	defer opening.Close()

	// SQLite gives the WAL and shared-memory files this file's mode.
	file, err := os.OpenFile(db.path(), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	switch {
	case err == nil:
		err = file.Close()
	case errors.Is(err, fs.ErrExist):
		err = inspect(db.path())
	}
	if err != nil {
		return nil, err
	}
	if err := db.lockProcess(); err != nil {
		return nil, err
	}
	// SQLite syncs at checkpoints. Commits are synced by write, once it has let go of the database.
	return openMigrated(fileURI(db.path(), "_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)"), (*tx).openWAL)
}

func makePrivateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil || info.Mode().Perm()&0o077 == 0 || info.Mode()&fs.ModeSticky != 0 {
		return err // a sticky folder, such as /tmp, isn't ours to close
	}
	return os.Chmod(dir, 0o700)
}

// Close unregisters this process and closes the database.
func (db *DB) Close() error {
	db.startWatching.Do(func() {})
	if db.stopWatching != nil {
		db.stopWatching()
	}
	db.Recover()
	err := db.update(func(t *tx) { t.removeProcess(db.process) })
	db.mu.Lock()
	defer db.mu.Unlock()
	return errors.Join(err, db.conn.close(), db.unlockProcess())
}

// read runs queries that change nothing.
func read[T any](db *DB, queries func(*tx) T) (T, error) {
	return run(db, "BEGIN", queries)
}

// readValue is [read] for a single [value].
func readValue[T any](db *DB, query string, args ...any) (T, error) {
	return read(db, func(t *tx) T { return value[T](t, query, args...) })
}

// write runs a transaction. After a disk fault it runs it again, in memory.
// What it has changed is safe from the process's death when others are told of
// it, and from a power cut when it returns, so their work overlaps the sync.
func write[T any](db *DB, changes func(*tx) T) (T, error) {
	var changed *conn
	var others []string
	result, err := run(db, "BEGIN IMMEDIATE", func(t *tx) T {
		before := t.totalChanges()
		result := changes(t)
		if changed, others = nil, nil; t.totalChanges() != before {
			changed, others = t.conn, db.otherProcesses(t)
		}
		return result
	})
	if err != nil || changed == nil {
		return result, err
	}
	db.notifyChanged(others)
	runtime.Gosched() // those who were woken go on here, where the processor's caches have the database
	if err := db.sync(changed); err != nil {
		var none T
		return none, err
	}
	return result, nil
}

// sync makes every process's commits so far durable. If the disk fails at that,
// the last one stands, though a power cut may undo it.
func (db *DB) sync(c *conn) error {
	err := c.syncWAL()
	if err == nil {
		return nil
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	switch {
	case db.options.OnFault == nil:
		return fmt.Errorf("the state folder's disk failed to sync: %w", err)
	case !db.onDisk():
		return nil // another write has met the fault
	}
	return db.useMemory(err)
}

func (db *DB) update(changes func(*tx)) error {
	_, err := write(db, func(t *tx) bool { changes(t); return true })
	return err
}

// writeIf makes changes if a condition holds, and reports false if it doesn't.
// It reads first, so that a call with nothing to do keeps no other process waiting.
func (db *DB) writeIf(holds, changes func(*tx) bool) (bool, error) {
	if held, err := read(db, holds); !held {
		return false, err
	}
	return write(db, func(t *tx) bool { return holds(t) && changes(t) })
}

func run[T any](db *DB, begin string, body func(*tx) T) (T, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	var result T
	attempt := func(t *tx) { result = body(t) }
	err := db.conn.transact(begin, attempt)
	if (IsDiskFault(err) || isDamage(err)) && db.options.OnFault != nil && db.onDisk() {
		if err = db.useMemory(err); err == nil {
			err = db.conn.transact(begin, attempt)
		}
	}
	if err != nil {
		var none T
		return none, explainFault(err)
	}
	return result, nil
}

func (db *DB) onDisk() bool { return db.options.Dir != "" && db.fault == nil }
