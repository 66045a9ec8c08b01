package attachments

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
)

// ErrChanged is for a file of [OpenWithin] that no longer gives the bytes that it had when it was opened.
var ErrChanged = errors.New("a file was changed, or became unreadable, while it waited to be sent")

// sniffBytes is more than [Sniff] looks at.
const sniffBytes = 8 << 10

// An openFile is content that stays on the disk.
type openFile struct {
	handle  *os.File
	size    int64
	sniffed string
	seed    maphash.Seed
	sum     uint64
}

// OpenWithin is [ReadWithin] for a file that is not to be held in memory. Its Data is nil, and its
// methods give the bytes that it has now, or fail with [ErrChanged]. Close it, or one of its copies.
func OpenWithin(dirs []string, path string, limit int64) (File, error) {
	handle, size, err := openWithin(dirs, path, limit)
	if err != nil {
		return File{}, err
	}
	open := &openFile{handle: handle, size: size, seed: maphash.MakeSeed()}
	head := make([]byte, min(size, sniffBytes))
	if _, err = handle.ReadAt(head, 0); err == nil {
		_, open.sum, err = open.copyTo(io.Discard)
	}
	if err != nil {
		return File{}, errors.Join(fmt.Errorf("can't send %q: %w", path, err), handle.Close())
	}
	open.sniffed = Sniff(head)
	return File{Name: filepath.Base(path), MIME: open.sniffed, open: open}, nil
}

// copyTo also returns a checksum. It ignores what has been appended, so a growing log can be sent.
func (o *openFile) copyTo(w io.Writer) (written int64, sum uint64, err error) {
	var hash maphash.Hash
	hash.SetSeed(o.seed)
	for piece := make([]byte, min(o.size, 32<<10)); written < o.size; written += int64(len(piece)) {
		piece = piece[:min(int64(len(piece)), o.size-written)]
		if _, err := o.handle.ReadAt(piece, written); err != nil {
			return written, 0, ErrChanged // the cause has the path, and this may be stored
		}
		if n, err := io.MultiWriter(&hash, w).Write(piece); err != nil {
			return written + int64(n), 0, err
		}
	}
	return written, hash.Sum64(), nil
}

// Size returns the length of the content.
func (f File) Size() int64 {
	if f.open == nil {
		return int64(len(f.Data))
	}
	return f.open.size
}

// Sniff returns the MIME type of the content, as [Sniff] does.
func (f File) Sniff() string {
	if f.open == nil {
		return Sniff(f.Data)
	}
	return f.open.sniffed
}

// WriteTo writes the content. A change shows only at the end, so after an error what was written must not be used.
func (f File) WriteTo(w io.Writer) (int64, error) {
	if f.open == nil {
		return bytes.NewReader(f.Data).WriteTo(w)
	}
	written, sum, err := f.open.copyTo(w)
	if err == nil && sum != f.open.sum {
		err = ErrChanged
	}
	return written, err
}

// Load returns the file with its content in Data, which its JSON form needs.
func (f File) Load() (File, error) {
	if f.open == nil {
		return f, nil
	}
	data := bytes.NewBuffer(make([]byte, 0, f.open.size))
	if _, err := f.WriteTo(data); err != nil {
		return File{}, err
	}
	f.Data, f.open = data.Bytes(), nil
	return f, nil
}

// Close closes a file of [OpenWithin], and does nothing to any other.
func (f File) Close() {
	if f.open != nil {
		_ = f.open.handle.Close() // it was only read
	}
}
