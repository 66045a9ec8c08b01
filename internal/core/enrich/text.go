package enrich

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
)

const (
	// A message shows excerptChars of a document, and maxTranscriptChars of a recording.
	excerptChars       = 2000
	maxTranscriptChars = 16000
	// excerptBytes of a converter's output hold an excerpt, even after much white space.
	excerptBytes = 64 << 10

	pdfType = "application/pdf"
)

var errNoWords = errors.New("it is not a recording, a PDF or a text file")

func isRecording(mediaType string) bool { return strings.HasPrefix(mediaType, "audio/") }

func isDocument(mediaType string) bool { return mediaType == pdfType || isTextType(mediaType) }

// isUntyped is true of what a phone declares for a file that it doesn't know. Android gives a CSV Excel's type.
func isUntyped(mediaType string) bool {
	return mediaType == "" || mediaType == "application/octet-stream" || mediaType == "application/vnd.ms-excel" ||
		strings.HasPrefix(mediaType, "application/x-")
}

func isTextType(mediaType string) bool {
	endsIn := func(format string) bool { return strings.HasSuffix(mediaType, format) }
	return strings.HasPrefix(mediaType, "text/") ||
		(strings.HasPrefix(mediaType, "application/") && slices.ContainsFunc([]string{"json", "xml", "yaml", "csv"}, endsIn))
}

// IsText reports whether a file is text, in any encoding, by its type or its bytes.
func IsText(mediaType string, data []byte) bool {
	return isTextType(mediaType) || strings.HasSuffix(mediaType, "+xml") || strings.HasPrefix(attachments.Sniff(data), "text/")
}

// shownText makes what a message shows of a file's words, or of the failure to get them.
func shownText(file channels.Attachment, words []byte, err error) channels.FileText {
	switch {
	case errors.Is(err, errNoWords), err != nil && isUntyped(file.MIME) && !errors.Is(err, errNotUTF8) && !errors.Is(err, errAbandoned):
		return channels.FileText{}
	case err != nil:
		return channels.FileText{Spoken: isRecording(file.MIME), Problem: err.Error()}
	case isRecording(file.MIME):
		return channels.FileText{Spoken: true, Words: string(words)}
	}
	excerpt, more := firstChars(bytes.TrimSpace(words), excerptChars)
	return channels.FileText{Words: excerpt, More: more}
}

// ReadText returns all the words of one of m's files, in UTF-8, and describes the file by its
// bytes. A recording that has no transcript yet gets one. The encoding is for a text
// file, and may be empty. Errors are fit to be shown to an agent.
func (e *Enricher) ReadText(
	ctx context.Context, view access.View, m channels.Message, file channels.Attachment, encoding string,
) (channels.Attachment, []byte, error) {
	index := slices.IndexFunc(m.Attachments, func(a channels.Attachment) bool { return a.ID == file.ID })
	if index >= 0 && isRecording(file.MIME) && e.needsText(file) {
		e.deriveText(ctx, view, &m)
		if file = m.Attachments[index]; file.Text != nil && file.Text.Problem != "" {
			return file, nil, errors.New(file.Text.Problem)
		}
	}
	switch known := file.Text; {
	case known == nil:
	case known.Spoken && known.Words != "":
		return file, []byte(known.Words), nil
	case known.Problem == errAbandoned.Error():
		return file, nil, errAbandoned
	}
	words, err := e.words(ctx, view, &file, encoding, maxConverterText)
	if err == nil && index >= 0 && isRecording(file.MIME) {
		file.Text = &channels.FileText{Spoken: true, Words: string(words)}
		e.logger.LogIfError("storing a transcript", view.Log.SetFileTexts(m.Channel, m.Subject(), map[int]channels.FileText{index: *file.Text}))
	}
	return file, words, err
}

// words returns the words of a file; of a PDF, no more than limit bytes.
func (e *Enricher) words(ctx context.Context, view access.View, file *channels.Attachment, encoding string, limit int) ([]byte, error) {
	data, memory, err := e.fetchWhole(ctx, view, file)
	defer memory.Release()
	switch {
	case err != nil:
		return nil, err
	case isRecording(file.MIME) && !e.options.Transcriber.IsSet():
		return nil, errNoTranscriber
	case !isRecording(file.MIME) && file.MIME != pdfType:
		if encoding == "" && !IsText(file.MIME, data) {
			return nil, errNoWords
		}
		return decodeText(data, encoding)
	}

	// A program may be long in getting its turn, so the file waits on the disk.
	name, programs := "file"+extension(*file, data), &e.documents
	if isRecording(file.MIME) {
		name, data = e.options.Transcriber.prepare(name, data)
		programs = &e.transcripts
	}
	path, remove, err := e.folder.write(name, data)
	if err != nil {
		return nil, err
	}
	defer remove()
	memory.Release()
	slot, err := programs.Take(ctx, 1)
	if err != nil {
		return nil, err
	}
	defer slot.Release()
	if isRecording(file.MIME) {
		return e.options.Transcriber.transcribe(ctx, path, file.Size)
	}
	return readPDF(ctx, path, limit)
}

func readPDF(ctx context.Context, path string, limit int) ([]byte, error) {
	converter := PDFConverter.with("-enc", "UTF-8", path, "-")
	converter.maxOutput = limit
	text, err := converter.run(ctx)
	switch _, failed := errors.AsType[*exec.ExitError](err); {
	case errors.Is(err, errLongOutput):
		text = fmt.Appendf(text, "… (the rest is over the limit of %d bytes)", limit)
	case failed:
		return nil, fmt.Errorf("%w; the PDF may be damaged, or have a password", err)
	case err != nil:
		return nil, err
	}
	if text = bytes.TrimSpace(bytes.ToValidUTF8(text, nil)); len(text) == 0 {
		return nil, errors.New("the PDF has only pictures, as a scan does")
	}
	return text, nil
}

// firstChars returns up to n characters of text, and reports whether there are more.
func firstChars(text []byte, n int) (first string, more bool) {
	first = fmt.Sprintf("%.*s", n, text)
	return first, len(first) < len(text)
}
