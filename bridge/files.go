package bridge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/signalcli"
)

// MaxFileBytes is the largest file that is sent, or fetched for an agent. The
// daemon reads no string over 20,000,000 characters, which is 15 MB in base64.
const MaxFileBytes = 14_000_000

// MaxSendBytes is the most that the files of one send may hold together.
const MaxSendBytes = 64 << 20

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
func (b *Bridge) fetch(ctx context.Context, file channels.Attachment, limit int64) ([]byte, error) {
	if file.Size > limit {
		return nil, overLimit(limit)
	}
	data, err := attachments.Dir(b.options.AttachDir).Read(file.ID, limit)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		data, err = b.daemon.Load().Attachment(ctx, file.ID)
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

// loadFile returns a file as an agent may have it, and describes it by its
// bytes. An image is made fit for a model, or else the Remark says why not.
func (b *Bridge) loadFile(ctx context.Context, file channels.Attachment) (channels.Attachment, []byte, error) {
	limit := int64(MaxFileBytes)
	if file.IsImage() {
		limit = maxImageFileBytes
	}
	data, err := b.fetch(ctx, file, limit)
	if err != nil {
		return file, nil, err
	}
	file.MIME = trueType(data, file.MIME)
	if file.IsImage() && b.options.ImageBytes > 0 {
		image, err := attachments.FitImage(data, b.options.ImageBytes)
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
	case len(data) > MaxFileBytes:
		return file, nil, overLimit(MaxFileBytes)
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

// Attachment returns the description and the bytes of a file of a message that
// the agent can see. The index starts at 0. Only a file that is Shown is safe to
// give to a model as an image.
func (g *Agent) Attachment(
	ctx context.Context, chat channels.ID, id channels.Timestamp, index int,
) (file channels.Attachment, data []byte, err error) {
	b, a := g.bridge, g.bridge.account()
	found, err := g.find(a, chat, id)
	if err != nil {
		return file, nil, err
	}
	var files []channels.Attachment
	var seqs []int64
	viewOnce := false
	for _, e := range found {
		files = append(files, e.Attachments...)
		seqs = append(seqs, e.Seq)
		viewOnce = viewOnce || e.ViewOnce
	}
	switch {
	case viewOnce && len(files) == 0:
		return file, nil, errors.New("view-once media is never bridged")
	case index < 0 || index >= len(files):
		return file, nil, fmt.Errorf("that message has %d attachment(s), and index counts from 0", len(files))
	case files[index].ID == "":
		return file, nil, errors.New("files that you sent are not kept")
	}
	if file, data, err = b.loadFile(ctx, files[index]); err == nil {
		b.check("marking a message seen", a.log.MarkSeen(seqs))
	}
	return file, data, err
}
