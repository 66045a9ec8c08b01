package outbound

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"signal-mcpl/attachments"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/markdown"
)

// prepare makes an agent's action into what is checked, shown on a card and sent.
func (op *sendOp) prepare() error {
	if op.Role() != Assistant || !op.service.options.Phone {
		return nil
	}
	op.action.Phone = true
	if op.action.Verb != Send {
		return nil
	}
	return op.action.attachPictures(op.service.options.SendDirs)
}

// attachPictures moves the text's images to the files, as far as they are data:
// URIs or pictures in dirs. Any other stays a link, so a URL is never fetched.
func (a *Action) attachPictures(dirs []string) (err error) {
	total := 0
	a.Files = slices.Clip(a.Files)
	a.Text = markdown.CutImages(a.Text, func(target string) bool {
		if err != nil || len(a.Files) > maxFiles || total > MaxSendBytes {
			return true // the action is refused anyway
		}
		file, readErr := readPicture(dirs, target)
		if readErr != nil && (attachments.IsDataURI(target) || errors.Is(readErr, attachments.ErrTooLarge)) {
			err = fmt.Errorf("a Markdown image: %w", readErr)
		}
		if readErr == nil {
			a.Files, total = append(a.Files, file), total+len(file.Data)
		}
		return readErr == nil
	})
	return err
}

// readPicture also takes a path as Markdown writes it: escaped, or as a file: URL.
func readPicture(dirs []string, target string) (attachments.File, error) {
	file, err := attachments.ReadSource(dirs, target, signalcli.MaxFileBytes)
	if attachments.IsDataURI(target) {
		return file, err
	}
	if link, notURL := url.Parse(target); err != nil && notURL == nil && link.Host == "" && (link.Scheme == "" || link.Scheme == "file") {
		file, err = attachments.ReadWithin(dirs, link.Path, signalcli.MaxFileBytes)
	}
	if err == nil && !strings.HasPrefix(attachments.Sniff(file.Data), "image/") {
		err = errors.New("not a picture")
	}
	return file, err
}

// StyledText returns the action's text as Signal would carry it, without mentions.
func (a Action) StyledText() markdown.Text {
	source := strings.TrimRight(strings.TrimLeft(a.Text, "\r\n"), " \t\r\n")
	if a.Phone {
		return markdown.ParsePhone(source)
	}
	return markdown.Parse(source)
}
