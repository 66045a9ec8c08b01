package enrich

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

const (
	// MaxImageBytes is the most bytes that a message's pictures may share. Writing them to a host takes about ten times as much memory.
	MaxImageBytes = 6 << 20
	// scalingBytes is what scaling takes beside the decoded picture.
	scalingBytes = 32 << 20
	// A picture under largeDecodeBytes can't be why a process ran out of memory.
	largeDecodeBytes = 16 << 20
)

var errAbandoned = errors.New("the bridge died while working on it, and won't try again")

// Images returns the pictures of m that a model can take, scaled to share room bytes, and notes
// in m what became of each file. It looks into all of them, since any may be an image or
// a voice note under another name. The pictures count against the budget for files until release is called.
func (e *Enricher) Images(ctx context.Context, view access.View, m *channels.Message, room int) (images []attachments.File, release func()) {
	var held []*async.Share
	files := m.Files()
	for i, file := range files {
		if file.IsImage() && e.options.ImageBytes == 0 {
			continue
		}
		data, memory, err := e.load(ctx, view, m.Channel, file, min(e.options.ImageBytes, room/(len(files)-i)))
		switch {
		case err != nil:
			file.Remark = err.Error()
		case file.Shown:
			room -= len(data)
			images, held = append(images, attachments.File{MIME: file.MIME, Data: data}), append(held, memory)
			continue
		}
		memory.Release()
	}
	return images, func() {
		for _, memory := range held {
			memory.Release()
		}
	}
}

// LoadFile returns a file of a chat as an agent may have it, and describes it by its
// bytes. An image is made fit for a model, or else the Remark says why not. Its
// errors are fit to be shown to an agent. Call release, even after an error, once the file is handed over.
func (e *Enricher) LoadFile(
	ctx context.Context, view access.View, chat channels.ID, file channels.Attachment,
) (_ channels.Attachment, data []byte, release func(), err error) {
	data, memory, err := e.load(ctx, view, chat, &file, e.options.ImageBytes)
	return file, data, memory.Release, err
}

func (e *Enricher) load(ctx context.Context, view access.View, chat channels.ID, file *channels.Attachment, imageBytes int) ([]byte, *async.Share, error) {
	limit := int64(signalcli.MaxFileBytes)
	if file.IsImage() {
		limit = maxSourceBytes
	}
	data, memory, err := e.fetch(ctx, view, *file, limit)
	if err != nil {
		return nil, memory, err
	}
	file.MIME = trueType(data, file.MIME)
	if file.IsImage() && e.options.ImageBytes > 0 {
		image, err := e.picture(ctx, view.Log, store.Job{Channel: chat, Name: "picture " + file.ID}, file.MIME, data, imageBytes)
		if err == nil {
			file.MIME, file.Size = image.MIME, int64(len(image.Data))
			file.Shown, file.Remark = true, changeRemark(image)
			memory.Resize(file.Size)
			return image.Data, memory, nil
		}
		file.Remark = err.Error()
	}
	switch {
	case int64(len(data)) < file.Size:
		return nil, memory, errIncomplete
	case len(data) > signalcli.MaxFileBytes:
		return nil, memory, overLimit(signalcli.MaxFileBytes)
	}
	file.Size = int64(len(data))
	return data, memory, nil
}

// picture makes a file fit for a model, within the budget for decoding.
func (e *Enricher) picture(
	ctx context.Context, log *store.Log, job store.Job, mediaType string, data []byte, maxBytes int,
) (image attachments.Image, err error) {
	isHEIC := strings.HasPrefix(mediaType, "image/hei")
	cost := int64(attachments.MaxDecodedBytes) // a HEIC file's header isn't read here
	if !isHEIC {
		if cost, err = attachments.DecodedBytes(data); err != nil {
			return image, err
		}
	}
	memory, err := e.decodedBytes.Take(ctx, cost+min(scalingBytes, 8*cost+scalingBytes/4))
	if err != nil {
		return image, err
	}
	defer memory.Release()

	// A container that runs out of memory may lose all of its processes.
	if cost > largeDecodeBytes {
		switch state, err := log.ClaimJob(job); {
		case e.logger.LogIfError("claiming a picture", err):
		case state == store.JobAbandoned:
			return image, errAbandoned
		case state == store.JobClaimed:
			defer func() { e.logger.LogIfError("releasing a picture", log.ReleaseJob(job)) }()
		}
	}
	if isHEIC {
		if data, err = e.convertHEIC(ctx, data); err != nil {
			return image, err
		}
	}
	return e.scale(ctx, data, maxBytes)
}

func changeRemark(image attachments.Image) string {
	var changes []string
	if image.FirstFrame {
		changes = append(changes, "first frame of an animation")
	}
	switch {
	case image.Width != image.OriginalWidth || image.Height != image.OriginalHeight:
		changes = append(changes, fmt.Sprintf("scaled from %dx%d to %dx%d", image.OriginalWidth, image.OriginalHeight, image.Width, image.Height))
	case image.Scaled && !image.Turned && !image.FirstFrame:
		changes = append(changes, fmt.Sprintf("scaled to fewer bytes, still %dx%d", image.Width, image.Height))
	}
	return strings.Join(changes, "; ")
}
