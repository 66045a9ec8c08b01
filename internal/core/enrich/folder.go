package enrich

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

const (
	folderPrefix = "signal-mcpl-files-"
	lockSuffix   = ".lock"
)

// A workFolder holds this process's copies of files. It is made at the first
// need, beside a locked file by which other processes see that it is in use.
type workFolder struct {
	parent string

	mu   sync.Mutex
	path string
	lock *flock.Flock
}

// write puts a file in a new folder of its own, which remove deletes. The error is fit for a note.
func (f *workFolder) write(name string, data []byte) (path string, remove func(), err error) {
	dir, err := f.makeSubfolder()
	if err == nil {
		path, remove = filepath.Join(dir, name), func() { _ = os.RemoveAll(dir) } // else it goes with the whole folder
		if err = os.WriteFile(path, data, 0o600); err == nil {
			return path, remove, nil
		}
		remove()
	}
	return "", nil, temporaryError{fmt.Errorf("no copy of it can be written to the disk: %w", withoutPath(err))}
}

func (f *workFolder) makeSubfolder() (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lock == nil {
		path, err := filepath.Abs(filepath.Join(cmp.Or(f.parent, os.TempDir()), folderPrefix+rand.Text()))
		if err != nil {
			return "", err
		}
		lock := flock.New(path + lockSuffix)
		if err := lock.Lock(); err != nil {
			return "", err
		}
		if err := os.Mkdir(path, 0o700); err != nil {
			return "", errors.Join(withoutPath(err), withoutPath(lock.Close()), withoutPath(os.Remove(lock.Path())))
		}
		f.path, f.lock = path, lock
	}
	return os.MkdirTemp(f.path, "")
}

func (f *workFolder) remove() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lock == nil {
		return nil
	}
	lock := f.lock
	f.lock = nil
	return errors.Join(os.RemoveAll(f.path), lock.Close(), os.Remove(lock.Path()))
}

// removeAbandoned deletes the folders of processes that have died, as far as it may.
func (f *workFolder) removeAbandoned() {
	parent := cmp.Or(f.parent, os.TempDir())
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		probe := flock.New(path+lockSuffix, flock.SetFlag(os.O_RDONLY))
		if free, _ := probe.TryRLock(); free && os.RemoveAll(path) == nil {
			_ = os.Remove(probe.Path())
		}
		_ = probe.Close()
	}
}
