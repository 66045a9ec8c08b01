package delivery

import (
	"context"
	"errors"
	"fmt"

	"signal-mcpl/channels"
)

// Attachment returns the description and the bytes of a file of a message that
// the agent can see. The index starts at 0. Only a file that is Shown is safe to
// give to a model as an image. It fails, in words for a model, if there is no such
// message or file, or the file can't be fetched.
func (s *Session) Attachment(
	ctx context.Context, chat channels.ID, id channels.Timestamp, index int,
) (file channels.Attachment, data []byte, err error) {
	view := s.View()
	found, err := view.Find(chat, id)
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
	if file, data, err = s.service.enricher.LoadFile(ctx, view, files[index]); err == nil {
		s.logger.LogIfError("marking a message seen", view.Log.MarkSeen(seqs))
	}
	return file, data, err
}
