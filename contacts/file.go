package contacts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"signal-mcpl/channels"
)

const (
	lockTimeout = 5 * time.Second
	lockRetry   = 5 * time.Millisecond
)

// A File is a list of names that people may also edit, kept as one flat JSON object:
//
//	{"<uuid>": "name", "group:<id>": "name"}
//
// Keys may also be channel ids. It is safe for concurrent use, by several processes too:
// writers take turns by locking a file beside it, whose name ends in ".lock".
type File struct {
	path       string
	unreadable []string

	mu    sync.Mutex
	names map[channels.ID]string
}

// OpenFile reads the file at path. A missing or empty one holds no names.
// For one that doesn't parse, the error gives the path, line and column.
func OpenFile(path string) (*File, error) {
	current, err := readEntries(path)
	if err != nil {
		return nil, err
	}
	return &File{path: path, unreadable: current.unreadable(), names: current.names()}, nil
}

// Unreadable returns the keys, as of [OpenFile], that are no UUID, group or number, or that hold no string.
func (f *File) Unreadable() []string { return slices.Clone(f.unreadable) }

// Names returns a copy of the names as of [OpenFile] or the last successful [File.Update].
func (f *File) Names() map[channels.ID]string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.names)
}

// Update merges names into what the file holds now, skipping empty ones. It keeps entries that
// it doesn't understand, and leaves the file alone if nothing changed or it no longer parses.
// The write is atomic and keeps the file's mode and any symlink to it; a new file has mode 0600.
// It fails if the file can't be locked, read, parsed or written.
func (f *File) Update(names map[channels.ID]string) error {
	return f.change(func(e entries) bool { return e.merge(names) })
}

// Remove takes a chat out of the file, with the same care and errors as [File.Update].
func (f *File) Remove(chat channels.ID) error {
	return f.change(func(e entries) bool { return e.remove(chat) })
}

// change applies an edit, which reports whether it changed anything.
func (f *File) change(edit func(entries) bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()

	// Most updates change nothing. They need no lock, and so no writable folder.
	current, err := readEntries(f.path)
	if err != nil {
		return err
	}
	if edit(current) {
		if current, err = rewrite(f.path, edit); err != nil {
			return fmt.Errorf("updating %s: %w", f.path, err)
		}
	}
	f.names = current.names()
	return nil
}

// rewrite reads, edits and writes under the lock.
func rewrite(path string, edit func(entries) bool) (entries, error) {
	path, err := followLinks(path)
	if err != nil {
		return nil, err
	}
	// The file itself can't carry the lock, as every write replaces it.
	lock := flock.New(path + ".lock")
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	current, err := readEntries(path)
	if err != nil || !edit(current) {
		return current, err
	}
	text, err := marshal(current)
	if err != nil {
		return nil, err
	}
	return current, atomic.WriteFile(path, bytes.NewReader(text))
}

// followLinks returns where a write to path would land, and creates that folder.
// Unlike [filepath.EvalSymlinks] it follows a link to a file that doesn't exist yet.
func followLinks(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		if info, _ := os.Lstat(path); info == nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil
		}
		if path, err = os.Readlink(path); err != nil {
			return "", err
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
	}
	return "", errors.New("too many symlinks")
}
