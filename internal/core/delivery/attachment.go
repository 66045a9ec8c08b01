package delivery

import (
	"context"
	"errors"
	"fmt"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
)

// Attachment returns the description and the bytes of a file of a message that
// the agent can see. The index starts at 0. Only a file that is Shown is safe to
// give to a model as an image. It fails, in words for a model, if there is no such
// message or file, or the file can't be fetched. Call release, even after an error, once it is handed over.
func (s *Session) Attachment(
	ctx context.Context, chat channels.ID, id channels.Timestamp, index int,
) (file channels.Attachment, data []byte, release func(), err error) {
	release = func() {}
	err = s.withFile(chat, id, index, func(view access.View, _ channels.Message, found channels.Attachment) error {
		file, data, release, err = s.service.enricher.LoadFile(ctx, view, chat, found)
		return err
	})
	return file, data, release, err
}

// AttachmentText is [Session.Attachment] for the words of a recording, a PDF or a
// text file, in UTF-8. The encoding, which may be empty, is a text file's.
func (s *Session) AttachmentText(
	ctx context.Context, chat channels.ID, id channels.Timestamp, index int, encoding string,
) (file channels.Attachment, text []byte, err error) {
	err = s.withFile(chat, id, index, func(view access.View, m channels.Message, found channels.Attachment) error {
		file, text, err = s.service.enricher.ReadText(ctx, view, m, found, encoding)
		return err
	})
	return file, text, err
}

// AttachmentPath is [Session.Attachment] for the path of a copy, which is erased with its message.
func (s *Session) AttachmentPath(
	ctx context.Context, chat channels.ID, id channels.Timestamp, index int,
) (file channels.Attachment, path string, err error) {
	err = s.withFile(chat, id, index, func(view access.View, m channels.Message, found channels.Attachment) error {
		file, path, err = s.service.enricher.CopyFile(ctx, view, m, found)
		return err
	})
	return file, path, err
}

// withFile finds a file for use and, if that succeeds, marks its message seen.
func (s *Session) withFile(
	chat channels.ID, id channels.Timestamp, index int, use func(access.View, channels.Message, channels.Attachment) error,
) error {
	view := s.View()
	found, err := view.Find(chat, id)
	if err != nil {
		return err
	}
	count, viewOnce := 0, false
	for _, e := range found {
		files := e.Files()
		if i := index - count; i >= 0 && i < len(files) {
			if files[i].ID == "" {
				return errors.New("files that you sent are not kept")
			}
			if err = use(view, e.Message, *files[i]); err == nil {
				s.logger.LogIfError("marking a message seen", view.Log.MarkSeen([]int64{e.Seq}))
			}
			return err
		}
		count, viewOnce = count+len(files), viewOnce || e.ViewOnce
	}
	if viewOnce && count == 0 {
		return errors.New("view-once media is never bridged")
	}
	return fmt.Errorf("that message has %d attachment(s), and index counts from 0", count)
}
