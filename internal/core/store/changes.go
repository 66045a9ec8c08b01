package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"signal-mcpl/internal/core/async"
)

const (
	// watchDebounce lets the commits of another process's burst share one look at the log.
	watchDebounce = 5 * time.Millisecond
	watchRetry    = time.Second
)

// Changed returns a channel that is closed when any process next changes the
// database, or dies. Take it before reading.
func (db *DB) Changed() <-chan struct{} {
	db.startWatching.Do(func() {
		if db.options.Dir != "" {
			w := &watcher{db: db, awaited: map[string]bool{}}
			db.stopWatching = async.Start(context.Background(), w.run)
		}
	})
	return db.changed.Next()
}

// Changed is [DB.Changed].
func (l *Log) Changed() <-chan struct{} { return l.db.Changed() }

// notifyChanged wakes those who wait for a change, here and in other processes.
func (db *DB) notifyChanged(others []string) {
	for _, process := range others {
		db.options.Notifier.Notify(db.processLockPath(process))
	}
	db.changed.Notify()
}

func (db *DB) otherProcesses(t *tx) []string {
	return column[string](t, "SELECT id FROM processes WHERE id != ?", db.process)
}

// A watcher passes on the commits and the deaths of other processes.
type watcher struct {
	db          *DB
	dataVersion int64
	awaited     map[string]bool // the processes whose exit will wake it
}

func (w *watcher) run(ctx context.Context) {
	db := w.db
	for {
		watching, fail := context.WithCancelCause(ctx)
		fail(db.options.Notifier.Watch(watching, db.processLockPath(db.process), func() {
			if err := w.check(); err != nil {
				fail(err)
			}
			async.Sleep(watching, watchDebounce)
		}))
		if ctx.Err() == nil && db.options.OnWatchError != nil && db.Fault() == nil {
			db.options.OnWatchError(context.Cause(watching))
		}
		if !async.Sleep(ctx, watchRetry) {
			return
		}
		_ = w.check() // as long as nothing notifies, this is how changes are found
	}
}

// check looks for what other processes have done since the last time.
func (w *watcher) check() error {
	db := w.db
	var version int64
	others, err := read(db, func(t *tx) []string {
		version = value[int64](t, "PRAGMA data_version")
		return db.otherProcesses(t)
	})
	if err != nil {
		return err
	}
	if version != w.dataVersion {
		w.dataVersion = version
		if db.options.OnOthersChange != nil {
			db.options.OnOthersChange()
		}
		db.changed.Notify()
	}
	w.awaitExits(others)
	return db.removeDead(others)
}

func (w *watcher) awaitExits(processes []string) {
	maps.DeleteFunc(w.awaited, func(process string, _ bool) bool { return !slices.Contains(processes, process) })
	notifier, ours := w.db.options.Notifier, w.db.processLockPath(w.db.process)
	for _, process := range processes {
		if theirs := w.db.processLockPath(process); !w.awaited[process] {
			w.awaited[process] = true
			// A wait for a lock can't be interrupted, so this ends with that process, not with the DB.
			go func() { notifier.AwaitExit(theirs); notifier.Notify(ours) }()
		}
	}
}
