package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// consumerTTL is how long a consumer's progress is kept after it was last seen.
const consumerTTL = 30 * 24 * time.Hour

func (db *DB) processLockPath(process string) string {
	return filepath.Join(db.options.Dir, "process-"+filepath.Base(process)+".lock")
}

// lockProcess takes the lock by which others see that this process is running. The
// system drops it however the process ends.
func (db *DB) lockProcess() error {
	if db.processLock != nil {
		return nil
	}
	processLock := flock.New(db.processLockPath(db.process))
	if err := os.WriteFile(processLock.Path(), []byte(lockFileContent), 0o600); err != nil {
		_ = os.Remove(processLock.Path()) // a full disk leaves it empty
		return err
	}
	if err := processLock.Lock(); err != nil {
		return err
	}
	db.processLock = processLock
	return nil
}

func (db *DB) unlockProcess() error {
	if db.processLock == nil {
		return nil
	}
	err := db.processLock.Close()
	_ = os.Remove(db.processLock.Path()) // another process may have been quicker
	return err
}

func (db *DB) alive(process string) bool {
	if process == db.process {
		return true
	}
	probe := flock.New(db.processLockPath(process), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// removeDeadProcesses clears up after processes that have died.
func (db *DB) removeDeadProcesses() error {
	others, err := read(db, db.otherProcesses)
	if err != nil {
		return err
	}
	return db.removeDead(others)
}

func (db *DB) removeDead(processes []string) error {
	dead := slices.DeleteFunc(processes, db.alive)
	if len(dead) == 0 {
		return nil
	}
	err := db.update(func(t *tx) {
		for _, process := range dead {
			t.removeProcess(process)
		}
		t.conn.walHasErased = true // one may have died between erasing and truncating the WAL
	})
	for _, process := range dead {
		_ = os.Remove(db.processLockPath(process)) // another process may have been quicker
	}
	return err
}

func (t *tx) removeProcess(process string) {
	t.exec("UPDATE sends SET status = 'unknown' WHERE process = ? AND status = 'pending'", process)
	t.exec("DELETE FROM listeners WHERE process = ?", process)
	t.exec("DELETE FROM processes WHERE id = ?", process)
	t.dropConsumers(column[int64](t, "SELECT id FROM consumers WHERE process = ?", process))
}

func (t *tx) dropConsumers(ids []int64) {
	for _, id := range ids {
		t.exec("DELETE FROM queue WHERE consumer = ?", id)
		t.exec("DELETE FROM consumers WHERE id = ?", id)
	}
}

// DropStale drops the consumers that nobody has connected to for 30 days, and old sends and decisions.
func (db *DB) DropStale() error {
	return db.update(func(t *tx) {
		t.correctFutureTimes()
		t.dropStaleConsumers()
		t.dropStaleSends()
		t.dropStaleDecisions()
	})
}

func (t *tx) dropStaleConsumers() {
	t.exec("UPDATE consumers SET last_seen = ? WHERE id IN (SELECT consumer FROM listeners)", t.millis())
	t.dropConsumers(column[int64](t, "SELECT id FROM consumers WHERE last_seen < ?", t.now.Add(-consumerTTL).UnixMilli()))
}
