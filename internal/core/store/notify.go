package store

import (
	"context"
	"errors"
	"os"

	"github.com/fsnotify/fsnotify"
	"github.com/gofrs/flock"
)

// A Notifier tells of a commit to the processes that share a state
// folder. Each process is known by the path of its lock file.
type Notifier interface {
	// Notify wakes a process, if it is watching. It doesn't wait.
	Notify(path string)
	// Watch calls notified once it is watching, and again after any Notify of
	// path. It returns nil when ctx ends, or else why it can't go on.
	Watch(ctx context.Context, path string, notified func()) error
	// AwaitExit returns once a process has let go of its lock.
	AwaitExit(path string)
}

// lockFileContent is written in advance, so that a notification needs no room on
// the disk. Windows locks the first byte, so the second is the one to overwrite.
const lockFileContent = "\n\n"

// A FileNotifier writes to a process's lock file, which that process watches. It
// never watches the folder: on macOS that opens each file, and closing the
// database's would drop SQLite's locks.
type FileNotifier struct{}

// Notify writes a byte of the lock file.
func (FileNotifier) Notify(path string) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return // the process has ended
	}
	defer file.Close()
	_, _ = file.WriteAt([]byte(lockFileContent[1:]), 1) // the commit stands, and the next one notifies again
}

// Watch fails if the lock file is removed.
func (FileNotifier) Watch(ctx context.Context, path string, notified func()) error {
	watcher, err := fsnotify.NewBufferedWatcher(64)
	if err != nil {
		return err
	}
	defer watcher.Close()
	if err := watcher.Add(path); err != nil {
		return err
	}
	for {
		notified()
		select {
		case event := <-watcher.Events:
			if event.Has(fsnotify.Remove | fsnotify.Rename) {
				return errors.New(path + " was removed")
			}
			for range len(watcher.Events) {
				<-watcher.Events
			}
		case err := <-watcher.Errors:
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

// AwaitExit waits for the lock.
func (FileNotifier) AwaitExit(path string) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	_ = lock.RLock() // it fails if the file has gone with its process
}
