package mcpl

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// MaxFrameBytes is the largest frame that a host may send.
const MaxFrameBytes = 32 << 20

// ErrFrameTooLong is for a frame that was skipped. Reading can go on after it.
var ErrFrameTooLong = errors.New("the message is over 32 MiB and was skipped")

// Frames carries one JSON-RPC message at a time. Neither method is called
// concurrently with itself.
type Frames interface {
	// ReadFrame calls onLarge, which may wait, before it reads on in a large frame.
	ReadFrame(onLarge func()) ([]byte, error)
	WriteFrame([]byte) error
	Close() error
}

// Lines returns frames that are lines, as on stdio.
func Lines(in io.ReadCloser, out io.Writer) Frames {
	return &lines{in, bufio.NewReaderSize(in, 32<<10), out}
}

type lines struct {
	io.Closer
	in  *bufio.Reader
	out io.Writer
}

func (l *lines) ReadFrame(onLarge func()) ([]byte, error) {
	// The pieces are joined once. Growing one slice would leave five times its size as garbage.
	var pieces [][]byte
	for size := 0; ; {
		piece, err := l.in.ReadSlice('\n')
		if size += len(bytes.TrimRight(piece, "\r\n")); size > MaxFrameBytes {
			pieces = nil
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			if size >= smallFrame {
				onLarge()
			}
			pieces = append(pieces, bytes.Clone(piece))
			continue
		}
		if size > MaxFrameBytes {
			return nil, ErrFrameTooLong
		}
		if line := bytes.Join(append(pieces, piece), nil); len(bytes.TrimSpace(line)) > 0 {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
		pieces, size = nil, 0
	}
}

func (l *lines) WriteFrame(frame []byte) error {
	_, err := l.out.Write(append(frame, '\n'))
	return err
}
