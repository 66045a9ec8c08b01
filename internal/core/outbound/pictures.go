package outbound

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/markdown"
)

// prepare makes an agent's action into what is checked, shown on a card and sent.
func (op *sendOp) prepare() error {
	op.action.Phone = op.action.Phone || op.rendersForPhone()
	if !op.sendsPictures() {
		return nil
	}
	had := len(op.action.Files)
	err := op.attachPictures()
	if op.action.Verb == Edit && (err != nil || len(op.action.Files) > had) {
		return errors.New("an edit changes only text, and can't add a Markdown image; send the picture as a new message")
	}
	return err
}

func (op *sendOp) rendersForPhone() bool { return op.Role() == Assistant && op.service.options.Phone }

func (op *sendOp) sendsPictures() bool {
	return op.rendersForPhone() && (op.action.Verb == Send || op.action.Verb == Edit)
}

// attachPictures moves the text's images to the files, as far as they are data: URIs or
// pictures in an allowed folder. Any other stays a link, so a URL is never fetched.
func (op *sendOp) attachPictures() (err error) {
	a, total := &op.action, 0
	for _, file := range a.Files {
		total += len(file.Data)
	}
	a.Text = markdown.CutImages(a.Text, func(target string) bool {
		if err != nil || len(a.Files) > maxFiles || total > MaxSendBytes {
			return true // the action is refused anyway
		}
		file, readErr := readPicture(op.service.options.SendDirs, target)
		switch {
		case readErr == nil:
			a.Files, total = append(a.Files, file), total+len(file.Data)
		case attachments.IsDataURI(target) || errors.Is(readErr, attachments.ErrTooLarge):
			err = fmt.Errorf("a Markdown image: %w", readErr)
		case !isWebAddress(target):
			op.unreadPictures = append(op.unreadPictures, readErr)
		}
		return readErr == nil
	})
	return err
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

func readPicture(dirs []string, target string) (attachments.File, error) {
	file, err := attachments.ReadSource(dirs, target, signalcli.MaxFileBytes)
	if attachments.IsDataURI(target) {
		return file, err
	}
	if path := linkedPath(target); err != nil && path != "" {
		file, err = attachments.ReadWithin(dirs, path, signalcli.MaxFileBytes)
	}
	if err == nil && !strings.HasPrefix(attachments.Sniff(file.Data), "image/") {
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
