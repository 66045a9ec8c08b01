package attachments

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"
)

// ErrTooLarge is matched by the error for a file or an image that is over its limit.
var ErrTooLarge = errors.New("too large")

func tooLarge(size, limit int64) error {
	return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, size, limit)
}

// maxIDBytes is the longest name that common file systems hold.
const maxIDBytes = 255

// validID reports whether id is a plain file name. It ends in an extension that the sender
// chose and the daemon doesn't clean, so it may hold whatever a file name can.
func validID(id string) bool {
	return len(id) <= maxIDBytes && id != "." && filepath.IsLocal(id) && filepath.Base(id) == id &&
		utf8.ValidString(id) && !strings.ContainsRune(id, 0)
}

// A Dir is the folder where the daemon keeps the files it has received.
type Dir string

// Read returns the regular file named id. It never leaves the folder, not even by a symlink.
// The error matches [fs.ErrNotExist] when the file or the folder is missing, [ErrTooLarge]
// when the file has more than limit bytes, and [fs.ErrInvalid] when id is not a plain file name.
func (d Dir) Read(id string, limit int64) ([]byte, error) {
	if !validID(id) {
		return nil, fmt.Errorf("attachment id %.80q: %w", id, fs.ErrInvalid)
	}
	var data []byte
	file, size, err := openInRoot(string(d), id, limit)
	if err == nil {
		data, err = readAndClose(file, size)
	}
	if err != nil {
		return nil, fmt.Errorf("attachment %q: %w", id, err)
	}
	return data, nil
}

// ReadWithin reads a file to be sent. The path must be absolute and, with its symlinks
// resolved, lie inside one of dirs. A missing file and one outside dirs get the same error,
// so a caller learns nothing about the rest of the disk. An empty file is refused, and one
// of more than limit bytes gives [ErrTooLarge].
func ReadWithin(dirs []string, path string, limit int64) (File, error) {
	file, size, err := openWithin(dirs, path, limit)
	if err != nil {
		return File{}, err
	}
	data, err := readAndClose(file, size)
	if err != nil {
		return File{}, fmt.Errorf("can't send %q: %w", path, err)
	}
	return File{Name: filepath.Base(path), MIME: Sniff(data), Data: data}, nil
}

func openWithin(dirs []string, path string, limit int64) (*os.File, int64, error) {
	if len(dirs) == 0 {
		return nil, 0, errors.New("files can't be sent by path: the operator has allowed no folder")
	}
	allowed := strings.Join(dirs, ", ")
	if !filepath.IsAbs(path) {
		return nil, 0, fmt.Errorf("%q is not an absolute path: give the full path of a file inside %s", path, allowed)
	}
	dir, name, ok := locate(dirs, path)
	if !ok {
		return nil, 0, fmt.Errorf("%q is not a file in an allowed folder: check the name, or copy the file into %s", path, allowed)
	}
	file, size, err := openInRoot(dir, name, limit)
	if err == nil && size == 0 {
		err = errors.Join(errors.New("the file is empty"), file.Close())
	}
	if err != nil {
		return nil, 0, fmt.Errorf("can't send %q: %w", path, err)
	}
	return file, size, nil
}

// locate finds the folder that holds path, and its name there. The answer may be stale by
// the time it is used; it is openInRoot that keeps the read inside the folder.
func locate(dirs []string, path string) (dir, name string, ok bool) {
	// Cleaned first, or "/elsewhere/x/../../allowed/file" would tell whether x exists.
	target, err := filepath.EvalSymlinks(filepath.Clean(path))
	if err != nil {
		return "", "", false
	}
	for _, dir := range dirs {
		if dir == "" {
			continue // not the working directory
		}
		if dir, err = filepath.Abs(dir); err != nil {
			continue
		}
		if dir, err = filepath.EvalSymlinks(dir); err != nil {
			continue
		}
		if name, err := filepath.Rel(dir, target); err == nil && filepath.IsLocal(name) {
			return dir, name, true
		}
	}
	return "", "", false
}

// openInRoot opens a regular file, and returns its size.
func openInRoot(dir, name string, limit int64) (*os.File, int64, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, 0, err
	}
	defer root.Close()

	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("not a regular file")
	case info.Size() > limit:
		err = tooLarge(info.Size(), limit)
	default:
		return file, info.Size(), nil
	}
	return nil, 0, errors.Join(err, file.Close())
}

func readAndClose(file *os.File, size int64) ([]byte, error) {
	defer file.Close()
	data := make([]byte, size)
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	return data, nil
}
