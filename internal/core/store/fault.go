package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// While the disk fails, a database in memory replaces it, so that nothing
// else has to know. It starts with what delivery needs, and is merged back.
const (
	copiedQueued = 20000 // undelivered entries
	copiedRecent = 1000  // other entries and sends, for replies and edits
	// copiedBytes bounds each set of entries that is copied, to leave room for new ones.
	copiedBytes = 8 << 20
)

// A full disk has no room for the WAL's index. Where there is no WAL and none can
// be made, SQLite reads the database only as immutable.
const (
	readWithWAL    = "mode=ro&readonly_shm=1"
	readWithoutWAL = "immutable=1"
)

var (
	errNoDisk             = errors.New("the disk can't be written")
	errHistoryUnavailable = errors.New("the disk can't be written, and until it can, only the latest messages can be read")
	errKeysUnavailable    = errors.New("the disk can't be written, so an idempotency key can't be kept")
	errRecordsUnavailable = errors.New("the disk can't be written, so questions, approvals and schedules have to wait")
)

type fault struct {
	cause error
	// permanent is set if what is on disk is damaged or couldn't be read, and so
	// must not be merged into.
	permanent bool
	// lastSeq is the newest entry that came from the disk.
	lastSeq int64
	// missingUpTo is the newest entry that memory may lack, or zero if it has them all.
	missingUpTo int64
}

// IsDiskFault reports whether an error means that the state folder's disk is full or can't be written.
func IsDiskFault(err error) bool {
	switch primaryCode(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
		return true
	}
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// explainFault adds the usual causes to SQLite's terse word for a disk fault.
func explainFault(err error) error {
	if IsDiskFault(err) {
		return fmt.Errorf("the state folder can't be written; is its disk full or read-only? (%w)", err)
	}
	return err
}

// Fault returns why the database is in memory instead of on disk, or nil.
func (db *DB) Fault() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.fault == nil {
		return nil
	}
	return db.fault.cause
}

// requireDisk fails a transaction that would be lost, incomplete or wrong in memory.
func (db *DB) requireDisk(t *tx, failure error) {
	if db.fault != nil {
		t.fail(failure)
	}
}

// useMemory moves to memory. The caller holds the lock.
func (db *DB) useMemory(cause error) error {
	memory, err := openMemory()
	if err != nil {
		return errors.Join(cause, err)
	}
	f := &fault{cause: fmt.Errorf("%s: %w", db.path(), cause), permanent: isDamage(cause)}
	if f.permanent {
		f.cause = fmt.Errorf("%s: %w", db.path(), errDamaged)
	}
	if info, err := os.Stat(db.path()); err == nil && info.Size() > 0 {
		err = db.readDisk(memory, f.copyFromDisk)
		if errors.Is(err, errNewer) {
			return errors.Join(err, memory.close())
		}
		if err != nil {
			f.permanent, f.missingUpTo = true, time.Now().UnixMicro()
			for _, table := range tables { // each that can still be read
				_ = db.readDisk(memory, table.fill) // the fault is reported already
			}
		}
	}
	if err := memory.withoutTx(func(t *tx) {
		t.script(trackSettled)
		for listener := range db.listeners {
			listener.register(t) // its rows may not have been readable
		}
	}); err != nil {
		return errors.Join(cause, err, memory.close())
	}
	switch {
	case db.conn == nil:
	case isDamage(cause):
		db.conn.closeWithoutCheckpoint()
	default:
		_ = db.conn.close() // the disk is known to be failing
	}
	db.conn, db.fault = memory, f
	db.options.OnFault(f.cause)
	db.changed.Notify()
	return nil
}

func (f *fault) copyFromDisk(t *tx) {
	switch version := value[int](t, "PRAGMA disk.user_version"); {
	case version > Version:
		t.fail(errNewer)
	case version > 0:
		for _, table := range tables {
			table.fill(t)
		}
		f.lastSeq = value[int64](t, "SELECT coalesce(max(seq), 0) FROM disk.entries")
		f.missingUpTo = value[int64](t, "SELECT seq FROM disk.entries WHERE seq NOT IN (SELECT seq FROM main.entries) ORDER BY seq DESC LIMIT 1")
	}
}

// readDisk runs a transaction in memory, with the failing disk attached for reading.
func (db *DB) readDisk(memory *conn, body func(*tx)) error {
	err := attached(memory, fileURI(db.path(), readWithWAL), body)
	if err != nil && !isDamage(err) {
		err = attached(memory, fileURI(db.path(), readWithoutWAL), body)
	}
	return err
}

func attached(memory *conn, uri string, body func(*tx)) error {
	if err := memory.withoutTx(func(t *tx) { t.script("ATTACH ? AS disk", uri) }); err != nil {
		return err
	}
	err := memory.withoutTx(func(t *tx) { t.script("PRAGMA disk.secure_delete = ON") })
	if err == nil {
		err = memory.transact("BEGIN", body)
	}
	return errors.Join(err, memory.withoutTx(func(t *tx) { t.script("DETACH disk") }))
}

// Recover tries to go back to the disk after a fault, and reports whether it did.
func (db *DB) Recover() bool {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.fault == nil || db.fault.permanent {
		return false
	}
	disk, err := db.openDisk()
	if err != nil {
		return false
	}
	if attached(db.conn, fileURI(db.path(), "mode=rw"), db.mergeBack) != nil {
		_ = disk.close() // the disk is still failing
		return false
	}
	_ = db.conn.close() // everything in it is on disk
	db.conn, db.fault = disk, nil
	db.options.OnFault(nil)
	_ = disk.withoutTx(func(t *tx) { db.notifyChanged(db.otherProcesses(t)) }) // the next commit tells them too
	return true
}
