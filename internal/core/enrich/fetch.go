package enrich

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/signalcli"
)

const (
	// maxSourceBytes is for a file that is scaled, read or copied, and not handed over whole.
	maxSourceBytes  = 32 << 20
	maxStickerBytes = 2 << 20
	fetchTimeout    = 45 * time.Second
	// memoryTimeout ends the wait for memory, which a host that doesn't answer may be holding.
	memoryTimeout = 2 * time.Minute
)

// A note must not reveal paths or the daemon's words, so the causes are few.
var (
	errNoFile          = errors.New("the file is missing")
	errIncomplete      = errors.New("the daemon's download is incomplete")
	errUnfetchableName = errors.New("the daemon can't hand over a file with such a name; the operator must set SIGNAL_ATTACH_DIR to its folder")
	errNoAnswer        = temporaryError{errors.New("the daemon did not hand it over; signal_get_attachment tries again")}
	errBusy            = temporaryError{errors.New("too many files are being handled; signal_get_attachment tries again")}
)

func overLimit(limit int64) error { return fmt.Errorf("the file is over the limit of %d bytes", limit) }

// fetch reads a received file from the daemon's folder or, failing that, from the
// daemon. The share is the memory that it takes, and is to be released even after an error.
func (e *Enricher) fetch(ctx context.Context, view access.View, file channels.Attachment, limit int64) ([]byte, *async.Share, error) {
	if file.Sticker {
		limit = maxStickerBytes
	}
	if file.Size > limit {
		return nil, nil, overLimit(limit)
	}
	data, memory, err := e.readLocal(ctx, file, limit)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		memory.Release()
		data, memory, err = e.download(ctx, view, file, limit)
	}
	memory.Resize(costOf(file, int64(len(data))))
	switch {
	case errors.Is(err, attachments.ErrTooLarge) || int64(len(data)) > limit:
		err = overLimit(limit)
	case errors.Is(err, errBusy), errors.Is(err, errNoAnswer), errors.Is(err, errUnfetchableName):
	case err != nil:
		err = errNoFile
	case len(data) == 0:
		err = errIncomplete
	}
	return data, memory, err
}

// fetchWhole is fetch for a file that is useless in part. It describes the file by its bytes.
func (e *Enricher) fetchWhole(ctx context.Context, view access.View, file *channels.Attachment) ([]byte, *async.Share, error) {
	data, memory, err := e.fetch(ctx, view, *file, maxSourceBytes)
	if err != nil {
		return nil, memory, err
	}
	if int64(len(data)) < file.Size {
		return nil, memory, errIncomplete
	}
	file.MIME, file.Size = trueType(data, file.MIME), int64(len(data))
	return data, memory, nil
}

// costOf is a file's share of the budget. A picture is scaled elsewhere, but any other file is
// copied here, to be decoded or written to a host. One file always leaves room for small ones.
func costOf(file channels.Attachment, size int64) int64 {
	const copies, room = 4, 8 << 20
	if file.IsImage() {
		return size
	}
	return min(copies*size, fileBudget-room)
}

// reserve takes the memory for a file. The daemon cuts a file to its declared size.
func (e *Enricher) reserve(ctx context.Context, file channels.Attachment, limit int64) (*async.Share, error) {
	ctx, cancel := context.WithTimeout(ctx, memoryTimeout)
	defer cancel()
	memory, err := e.fileBytes.Take(ctx, costOf(file, cmp.Or(max(file.Size, 0), limit)))
	if err != nil {
		return nil, errBusy
	}
	return memory, nil
}

func (e *Enricher) readLocal(ctx context.Context, file channels.Attachment, limit int64) ([]byte, *async.Share, error) {
	if file.Sticker {
		return nil, nil, fs.ErrNotExist
	}
	memory, err := e.reserve(ctx, file, limit)
	if err != nil {
		return nil, nil, err
	}
	data, err := attachments.Dir(e.options.AttachDir).Read(file.ID, limit)
	return data, memory, err
}

// download takes memory only once the daemon answers, so that a wait for it costs other chats nothing.
func (e *Enricher) download(ctx context.Context, view access.View, file channels.Attachment, limit int64) ([]byte, *async.Share, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timeout := time.AfterFunc(fetchTimeout, cancel)
	defer timeout.Stop()
	source, err := view.Daemon().OpenFile(ctx, file)
	switch _, refused := errors.AsType[*signalcli.RPCError](err); {
	case refused && !file.Sticker && !signalcli.CanFetch(file.ID):
		return nil, nil, errUnfetchableName
	case refused:
		return nil, nil, errNoFile
	case err != nil:
		return nil, nil, errNoAnswer
	}
	defer source.Close()

	timeout.Stop()
	memory, err := e.reserve(ctx, file, limit)
	if err != nil {
		return nil, nil, err
	}
	timeout.Reset(fetchTimeout)
	data := bytes.NewBuffer(make([]byte, 0, max(file.Size, 0)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(source, limit+1)); err != nil {
		return nil, memory, errNoAnswer
	}
	return data.Bytes(), memory, nil
}

// trueType takes a file's type from its bytes, and from its sender only where
// the bytes say less.
func trueType(data []byte, declared string) string {
	sniffed := attachments.Sniff(data)
	switch {
	case declared == "" || strings.HasPrefix(declared, "image/"):
		return sniffed
	case sniffed == "application/octet-stream", sniffed == "text/plain" && !strings.HasPrefix(declared, "application/octet"):
		return declared
	case strings.HasPrefix(sniffed, "video/") && isRecording(declared):
		return declared // containers don't say whether they hold pictures
	}
	return sniffed
}
