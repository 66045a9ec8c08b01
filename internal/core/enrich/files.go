package enrich

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/signalcli"
)

const (
	maxImageFileBytes = 32 << 20 // before scaling
	fetchTimeout      = 45 * time.Second
)

// A note must not reveal paths or the daemon's words, so the causes are few.
var (
	errNoFile     = errors.New("the file is missing")
	errIncomplete = errors.New("the daemon's download is incomplete")
	errOddName    = errors.New("the daemon can't hand over a file with such a name; the operator must set SIGNAL_ATTACH_DIR to its folder")
	errNoAnswer   = errors.New("the daemon did not hand it over; signal_get_attachment tries again")
)

func overLimit(limit int64) error { return fmt.Errorf("the file is over the limit of %d bytes", limit) }

// fetch reads a received file from the daemon's folder or, failing that, from the daemon.
func (e *Enricher) fetch(ctx context.Context, view access.View, file channels.Attachment, limit int64) ([]byte, error) {
	if file.Size > limit {
		return nil, overLimit(limit)
	}
	data, err := attachments.Dir(e.options.AttachDir).Read(file.ID, limit)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		data, err = view.Daemon().Attachment(ctx, file.ID)
		if _, refused := errors.AsType[*signalcli.RPCError](err); err != nil && !refused {
			return nil, errNoAnswer
		}
		if err != nil && !signalcli.CanFetch(file.ID) {
			return nil, errOddName
		}
	}
	switch {
	case errors.Is(err, attachments.ErrTooLarge) || int64(len(data)) > limit:
		return nil, overLimit(limit)
	case err != nil:
		return nil, errNoFile
	case len(data) == 0:
		return nil, errIncomplete
	}
	return data, nil
}

// LoadFile returns a file as an agent may have it, and describes it by its
// bytes. An image is made fit for a model, or else the Remark says why not. Its
// errors are fit to be shown to an agent.
func (e *Enricher) LoadFile(ctx context.Context, view access.View, file channels.Attachment) (channels.Attachment, []byte, error) {
	limit := int64(signalcli.MaxFileBytes)
	if file.IsImage() {
		limit = maxImageFileBytes
	}
	data, err := e.fetch(ctx, view, file, limit)
	if err != nil {
		return file, nil, err
	}
	file.MIME = trueType(data, file.MIME)
	if file.IsImage() && e.options.ImageBytes > 0 {
		image, err := attachments.FitImage(data, e.options.ImageBytes)
		if err == nil {
			file.MIME, file.Size = image.MIME, int64(len(image.Data))
			file.Shown, file.Remark = true, scalingRemark(image)
			return file, image.Data, nil
		}
		file.Remark = err.Error()
	}
	switch {
	case int64(len(data)) < file.Size:
		return file, nil, errIncomplete
	case len(data) > signalcli.MaxFileBytes:
		return file, nil, overLimit(signalcli.MaxFileBytes)
	}
	file.Size = int64(len(data))
	return file, data, nil
}

func scalingRemark(image attachments.Image) string {
	switch {
	case !image.Scaled:
		return ""
	case image.Width == image.OriginalWidth && image.Height == image.OriginalHeight:
		return fmt.Sprintf("scaled to fewer bytes, still %dx%d", image.Width, image.Height)
	}
	return fmt.Sprintf("scaled from %dx%d to %dx%d", image.OriginalWidth, image.OriginalHeight, image.Width, image.Height)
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
	case strings.HasPrefix(sniffed, "video/") && strings.HasPrefix(declared, "audio/"):
		return declared // containers don't say whether they hold pictures
	}
	return sniffed
}
