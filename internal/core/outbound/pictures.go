package outbound

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/markdown"
)

// prepare makes an agent's action into what is checked, shown on a card and sent.
func (op *sendOp) prepare() error {
	forPhone := op.Role() == Assistant && op.service.options.Phone
	op.action.Phone = op.action.Phone || forPhone
	if !forPhone || (op.action.Verb != Send && op.action.Verb != Edit) {
		return nil
	}
	err := op.attachPictures()
	if op.action.Verb == Edit && (err != nil || len(op.pictures) > 0) {
		return errors.New("an edit changes only text, and can't add a Markdown image; send the picture as a new message")
	}
	return err
}

// attachPictures moves the text's images to the files, as far as they are data: URIs or
// pictures in an allowed folder. Any other stays a link, so a URL is never fetched.
func (op *sendOp) attachPictures() (err error) {
	a := &op.action
	a.Files = slices.Clip(a.Files)
	a.Text = markdown.CutImages(a.Text, func(target string) bool {
		if err != nil || CheckFiles(a.Files) != nil {
			return true // the action is refused anyway
		}
		file, readErr := openPicture(op.service.options.SendDirs, target)
		switch {
		case readErr == nil:
			a.Files, op.pictures = append(a.Files, file), append(op.pictures, file)
		case attachments.IsDataURI(target) || errors.Is(readErr, attachments.ErrTooLarge):
			err = fmt.Errorf("a Markdown image: %w", readErr)
		case !isWebAddress(target):
			op.unreadPictures = append(op.unreadPictures, readErr)
		}
		return readErr == nil
	})
	return err
}

func (op *sendOp) closePictures() {
	for _, file := range op.pictures {
		file.Close()
	}
}

// withUnreadPictures tells of images that went as text. Refusing them would lose a reply
// that nobody is there to mend. The sent log doesn't get this, since it quotes the text.
func (op *sendOp) withUnreadPictures(outcome Outcome) Outcome {
	if count := len(op.unreadPictures); count > 0 && outcome.Status != Failed {
		outcome.Reason = strings.TrimSpace(fmt.Sprintf("%s %d Markdown image(s) could not be attached, so the text has the path instead: %s.",
			outcome.Reason, count, channels.OneLine(op.unreadPictures[0].Error(), 200)))
	}
	return outcome
}

func isWebAddress(target string) bool {
	link, err := url.Parse(target)
	return err == nil && link.Host != "" && link.Scheme != "file"
}

// linkedPath reads a path as Markdown writes it: escaped, or as a file: URL. It is empty for any other link.
func linkedPath(target string) string {
	link, err := url.Parse(target)
	if err != nil || link.Host != "" || (link.Scheme != "" && link.Scheme != "file") {
		return ""
	}
	return link.Path
}

func openPicture(dirs []string, target string) (attachments.File, error) {
	file, err := attachments.OpenSource(dirs, target, signalcli.MaxFileBytes)
	if attachments.IsDataURI(target) {
		return file, err
	}
	if path := linkedPath(target); err != nil && path != "" {
		file, err = attachments.OpenWithin(dirs, path, signalcli.MaxFileBytes)
	}
	if err == nil && !strings.HasPrefix(file.Sniff(), "image/") {
		file.Close()
		err = fmt.Errorf("%q is not a picture", target)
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
