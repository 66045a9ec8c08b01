package outbound

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/markdown"
)

// This file has the rules by which Signal's apps drop or cut what they receive.
// The daemon checks none of them and reports success, so each is met here, by
// reshaping a send or by refusing it. docs/tools.md lists them with their sources.

const (
	longTextBytes   = 64000 // of the file that holds a body over [signalcli.MaxInlineBytes]
	maxRanges       = 250   // styles and mentions together
	filesPerMessage = 32    // a long text's file included
	maxPollQuestion = 200   // UTF-16 code units
	maxEdits        = 100
	// changeWindow leaves an hour of the apps' 48 for clocks that disagree.
	changeWindow = 47 * time.Hour
)

// These keep one send from flooding a chat.
const (
	maxShortParts = 5
	maxTextParts  = 32
	maxQuoteBytes = 1000
)

var errEmpty = errors.New("the message is empty")

// splitMessage divides a text and its files, in order, among messages that a
// phone shows whole. With textLast, the text ends in the last message, so that
// whoever has it has all the files. It fails if there is nothing to send, or if
// the text would take too many messages.
func splitMessage(text markdown.Text, files []attachments.File, splitBytes int, textLast bool) ([]step, error) {
	bodies, albums := splitText(text, splitBytes), splitFiles(files)
	if len(bodies) > maxTextParts {
		return nil, fmt.Errorf("a phone shows %d styles and mentions in a message, so this text would take %d messages; "+
			"use less formatting, or send it as a file", maxRanges, len(bodies))
	}
	// The text shares its messages with the files, unless it needs a file's place in a full album.
	shared := min(len(bodies), len(albums))
	isLong := func(body markdown.Text) bool { return len(body.Plain) > signalcli.MaxInlineBytes }
	isFull := func(album []attachments.File) bool { return len(album) == filesPerMessage }
	if slices.ContainsFunc(bodies, isLong) && slices.ContainsFunc(albums, isFull) {
		shared = 0
	}
	parts := make([]step, len(bodies)+len(albums)-shared)
	if len(parts) == 0 {
		return nil, errEmpty
	}
	firstBody, firstAlbum := 0, 0
	if textLast {
		firstBody = len(parts) - len(bodies)
	} else if shared == 0 {
		firstAlbum = len(bodies)
	}
	for i, body := range bodies {
		parts[firstBody+i].Body = body
	}
	for i, album := range albums {
		parts[firstAlbum+i].Files = album
	}
	return parts, nil
}

// splitText prefers a few parts of splitBytes, and else long ones.
func splitText(text markdown.Text, splitBytes int) []markdown.Text {
	parts := text.Split(min(cmp.Or(max(splitBytes, 0), longTextBytes), longTextBytes))
	if len(parts) > maxShortParts {
		parts = text.Split(longTextBytes)
	}
	return splitByRanges(parts)
}

func splitByRanges(texts []markdown.Text) (parts []markdown.Text) {
	for _, text := range texts {
		if ranges := countRanges(text); ranges > maxRanges && utf8.RuneCountInString(text.Plain) > 1 {
			parts = append(parts, splitByRanges(text.Split(max(1, len(text.Plain)*maxRanges/ranges)))...)
		} else {
			parts = append(parts, text)
		}
	}
	return parts
}

func countRanges(text markdown.Text) int { return len(text.Ranges) + len(text.Mentions) }

// splitFiles groups pictures and videos that follow each other. Any other file
// goes alone, since a phone shows only one file of such a message.
func splitFiles(files []attachments.File) (albums [][]attachments.File) {
	for _, file := range files {
		file.MIME = sendableType(file)
		last := len(albums) - 1
		if last >= 0 && len(albums[last]) < filesPerMessage && fitsAlbum(file.MIME) && fitsAlbum(albums[last][0].MIME) {
			albums[last] = append(albums[last], file)
		} else {
			albums = append(albums, []attachments.File{file})
		}
	}
	return albums
}

func fitsAlbum(mediaType string) bool {
	switch mediaType {
	case "image/jpeg", "image/jpg", "image/png", "image/gif", "image/webp", "image/heic", "image/heif", "image/avif":
		return true
	}
	return strings.HasPrefix(mediaType, "video/")
}

// sendableType returns a file's media type, but none that a phone would act on
// instead of showing the file. That of a long text would replace the message's own.
func sendableType(file attachments.File) string {
	mediaType, _, _ := mime.ParseMediaType(file.MIME)
	if !strings.Contains(mediaType, "/") || slices.Contains(reservedTypes, mediaType) {
		return file.Sniff()
	}
	return mediaType
}

var reservedTypes = []string{"text/x-signal-plain", "application/x-signal-view-once", "application/mms"}

// quoteOf quotes the beginning of a message. A phone shows that only if it lacks the message itself.
func quoteOf(m channels.Message) *channels.Quote {
	quote := &channels.Quote{Ref: m.Subject()}
	// Dropping only some styles could uncover a spoiler.
	if parts := m.Body.Clamp().Split(maxQuoteBytes); len(parts) > 0 && countRanges(parts[0]) <= maxRanges {
		quote.Body = parts[0]
	}
	return quote
}

// checkAge returns why phones would ignore an edit or a delete of a message. In Note to Self they never do.
func checkAge(sent channels.Timestamp, now time.Time, noteToSelf bool) error {
	if !noteToSelf && now.Sub(sent.Time()) > changeWindow {
		return fmt.Errorf("that message is over %.0f hours old, and phones ignore an edit or a delete so late; "+
			"send a correction instead", changeWindow.Hours())
	}
	return nil
}

// checkEdit returns why phones would not show body in place of a message that has had some edits.
func checkEdit(old channels.Content, edits int, body markdown.Text) error {
	isAudio := func(file channels.Attachment) bool { return strings.HasPrefix(strings.ToLower(file.MIME), "audio/") }
	switch {
	case old.Poll != nil:
		return errors.New("a poll can't be edited; close or delete it, and create another")
	case slices.ContainsFunc(old.Attachments, isAudio):
		return errors.New("phones ignore an edit of a message with audio; send a new message")
	case edits >= maxEdits:
		return fmt.Errorf("phones take at most %d edits of a message; send a new one", maxEdits)
	case strings.TrimSpace(body.Plain) == "":
		return errEmpty
	case len(body.Plain) > longTextBytes:
		return fmt.Errorf("an edit is one message, of at most %d bytes", longTextBytes)
	case countRanges(body) > maxRanges:
		return fmt.Errorf("an edit is one message, in which a phone shows at most %d styles and mentions", maxRanges)
	}
	return nil
}

// plainPoll takes the Markdown out of a poll, which has no styles. It fails if phones would discard the poll.
func plainPoll(question string, options []string, multiple bool) (channels.Poll, error) {
	poll := channels.Poll{Question: strings.TrimSpace(markdown.Parse(question).Plain), Multiple: multiple}
	if length := len(utf16.Encode([]rune(poll.Question))); length > maxPollQuestion {
		return poll, fmt.Errorf("phones discard a poll whose question has over %d characters, and this has %d; "+
			"send the details as a message first, and then a short question", maxPollQuestion, length)
	}
	for _, option := range options {
		poll.Options = append(poll.Options, plainOption(option))
	}
	return poll, poll.Check()
}

// plainOption leaves an option without styles as it is, since "1." or "-" is no list there.
func plainOption(option string) string {
	if parsed := markdown.Parse(option); len(parsed.Ranges) > 0 {
		return parsed.Plain
	}
	return option
}

var flagOrKeycap = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([\x{1F1E6}-\x{1F1FF}]{2}|[0-9#*]\x{FE0F}?\x{20E3})$`)
})

// isEmoji reports whether s is one emoji. Phones ignore any other reaction.
func isEmoji(s string) bool {
	if len(s) > 64 || uniseg.GraphemeClusterCount(s) != 1 {
		return false
	}
	// Go has no table of pictographs, but only one of those joins up with another.
	first, _ := utf8.DecodeRuneInString(s)
	return uniseg.GraphemeClusterCount(string(first)+"\u200d👍") == 1 || flagOrKeycap().MatchString(s)
}

// checkReaction returns why phones would find no message by author to put a reaction on.
// An empty UUID is one that is unknown.
func checkReaction(chat channels.ID, self, author channels.UUID, erased bool) error {
	switch other := chat.Person(); {
	case erased:
		return errors.New("that message was deleted or has expired, so phones would ignore a reaction")
	case other != "" && self != "" && author != "" && author != other && author != self:
		return errors.New("the targetAuthor is not in that chat")
	}
	return nil
}
