package attachments

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"path/filepath"
)

// ErrChanged is for a file of [OpenWithin] or [File.WithContent] that no longer gives the bytes that it had when it was opened.
var ErrChanged = errors.New("a file was changed, or became unreadable, while it waited to be sent")

// sniffBytes is more than [Sniff] looks at.
const sniffBytes = 8 << 10

// An openFile is content that stays on the disk.
type openFile struct {
	content io.ReaderAt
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
	file, err := File{Name: filepath.Base(path)}.WithContent(handle, size)
	if err != nil {
		return File{}, errors.Join(fmt.Errorf("can't send %q: %w", path, err), handle.Close())
	}
	file.MIME = file.Sniff()
	return file, nil
}

// WithContent returns the file with the first size bytes of content in place of Data. It reads
// them once now, and again for each use, which fails with [ErrChanged] unless they are the same.
func (f File) WithContent(content io.ReaderAt, size int64) (File, error) {
	open := &openFile{content: content, size: max(size, 0), seed: maphash.MakeSeed()}
	head := make([]byte, min(open.size, sniffBytes))
	_, err := open.ReadAt(head, 0)
	if err == nil {
		_, open.sum, err = open.copyTo(io.Discard)
	}
	if err != nil {
		return File{}, err
	}
	open.sniffed = Sniff(head)
	f.Data, f.open = nil, open
	return f, nil
}

// ReadAt fills piece, or fails with [ErrChanged].
func (o *openFile) ReadAt(piece []byte, offset int64) (int, error) {
	n, err := o.content.ReadAt(piece, offset)
	if n == len(piece) {
		return n, nil
	}
	// The error may be stored, so it must not have a path.
	if _, hasPath := errors.AsType[*fs.PathError](err); hasPath || errors.Is(err, io.EOF) {
		return 0, ErrChanged
	}
	return 0, fmt.Errorf("%w (%w)", ErrChanged, err)
}

// copyTo also returns a checksum. It ignores what has been appended, so a growing log can be sent.
func (o *openFile) copyTo(w io.Writer) (written int64, sum uint64, err error) {
	var hash maphash.Hash
	hash.SetSeed(o.seed)
	written, err = io.Copy(io.MultiWriter(&hash, w), io.NewSectionReader(o, 0, o.size))
	return written, hash.Sum64(), err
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

// WriteTo writes the content. It fails with w's error, or with [ErrChanged]. A change shows
// only at the end, so after an error what was written must not be used.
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

// Close closes a file of [OpenWithin], or content that is an [io.Closer]. It does nothing to any other.
func (f File) Close() {
	if f.open == nil {
		return
	}
	if closer, ok := f.open.content.(io.Closer); ok {
		_ = closer.Close() // it was only read
	}
}
