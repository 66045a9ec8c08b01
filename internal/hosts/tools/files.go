package tools

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/enrich"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/hosts/mcpl"
)

func (s *Set) fileTools() []tool {
	return []tool{
		define(spec{
			name: "signal_get_attachment", title: "Fetch a file from a Signal message", effect: reads, files: true,
			description: `Fetch a message's file. Use as: "text" to read a PDF, text file or voice note, in pages. ` +
				"Otherwise an image comes as an image, and other files, up to 14 MB, as long base64." + untrusted,
		}, s.getAttachment),
	}
}

type attachmentArgs struct {
	messageArgs
	Index    int    `json:"index,omitempty" jsonschema:"Which file, from 0"`
	As       string `json:"as,omitempty" jsonschema:"text, or path for a local copy"`
	Encoding string `json:"encoding,omitempty" jsonschema:"Of a text file, such as windows-1252"`
	Offset   int    `json:"offset,omitempty" jsonschema:"For text: as the last page said"`
}

func (s *Set) getAttachment(ctx context.Context, _ *request, args attachmentArgs) (*result, error) {
	chat, err := channels.ParseID(args.ChannelID)
	if err != nil {
		return nil, err
	}
	id := channels.Timestamp(args.MessageID)
	switch as := strings.ToLower(strings.TrimSpace(args.As)); {
	case as == "text" || (as == "" && args.Encoding != ""):
		file, text, err := s.agent.AttachmentText(ctx, chat, id, args.Index, args.Encoding)
		if err != nil {
			return nil, err
		}
		return textPage(textHeading(file), text, args.Offset)
	case as == "path" && !s.Local:
		return nil, errors.New(`as: "path" is only for a host on stdio, which shares the bridge's disk; use as: "text", or leave it out`)
	case as == "path":
		file, path, err := s.agent.AttachmentPath(ctx, chat, id, args.Index)
		if err != nil {
			return nil, err
		}
		return textResult(fileHeading(file) + "\n[a copy, kept until the message is erased or the bridge stops]\n" + path), nil
	case as != "":
		return nil, fmt.Errorf(`as must be "text" or "path", or be left out, and not %q`, channels.OneLine(as, 20))
	}
	return s.wholeAttachment(ctx, chat, id, args)
}

// wholeAttachment returns a file as the kind of content that suits its type.
func (s *Set) wholeAttachment(ctx context.Context, chat channels.ID, id channels.Timestamp, args attachmentArgs) (*result, error) {
	file, data, release, err := s.agent.Attachment(ctx, chat, id, args.Index)
	size := len(data)
	context.AfterFunc(ctx, func() { // the SDK ends it once the result is written
		mcpl.FreeCopies(size)
		release()
	})
	if err != nil {
		return nil, err
	}
	heading := fileHeading(file)
	var content mcp.Content
	switch {
	case file.Shown:
		content = &mcp.ImageContent{Data: data, MIMEType: file.MIME}
	case strings.HasPrefix(file.MIME, "audio/"):
		content = &mcp.AudioContent{Data: data, MIMEType: file.MIME}
	case enrich.IsText(file.MIME, data) && utf8.Valid(data):
		return textPage(heading, data, args.Offset)
	default:
		if enrich.IsText(file.MIME, data) {
			heading += "\n[the text is not UTF-8, so it follows as a resource, byte for byte]" +
				"\n[to read it, call again with as: \"text\" and, unless it has a byte order mark, its encoding]"
		}
		uri := fmt.Sprintf("signal://attachment/%s/%s/%d", url.QueryEscape(string(chat)), id, args.Index)
		resource := &mcp.ResourceContents{URI: uri, MIMEType: file.MIME, Blob: data}
		if file.IsImage() {
			// A host may show it to the model, and one that is rejected breaks every later turn.
			resource.MIMEType = "application/octet-stream"
		}
		content = &mcp.EmbeddedResource{Resource: resource}
	}
	return &result{Content: []mcp.Content{&mcp.TextContent{Text: heading}, content}}, nil
}

func fileHeading(file channels.Attachment) string {
	heading := fmt.Sprintf("file: %s (%s, %db)", file.Label(), channels.OneLine(file.MIME, 80), file.Size)
	if file.Remark != "" {
		heading += "; " + file.Remark
	}
	return "[" + heading + "]"
}

func textHeading(file channels.Attachment) string {
	if file.Text != nil && file.Text.Spoken {
		return fileHeading(file) + "\n[transcript]"
	}
	return fileHeading(file)
}

// textPage indents a file as a message is, since it too is somebody else's text.
func textPage(heading string, data []byte, offset int) (*result, error) {
	if offset < 0 || offset >= max(len(data), 1) {
		return nil, fmt.Errorf("offset must be from 0 to %d", len(data)-1)
	}
	for splitsCharacter(data, offset) {
		offset--
	}
	for length := maxResultChars; ; length /= 2 {
		end := min(offset+length, len(data))
		for splitsCharacter(data, end) {
			end++
		}
		page := heading + "\n  " + channels.Indent(string(data[offset:end]))
		if end < len(data) {
			page += fmt.Sprintf("\n[more follows: call again with offset %d]", end)
		}
		if len(page) <= maxResultChars+500 {
			return textResult(page), nil
		}
	}
}

// splitsCharacter reports whether a cut before text[at] falls inside a character or a CRLF.
func splitsCharacter(text []byte, at int) bool {
	return at > 0 && at < len(text) && (!utf8.RuneStart(text[at]) || (text[at-1] == '\r' && text[at] == '\n'))
}

// openFiles decodes a send's attachments, or opens them. Close the files even after an error.
func (s *Set) openFiles(sources []string) (files []attachments.File, err error) {
	for i, source := range sources {
		file, err := attachments.OpenSource(s.SendDirs, source, signalcli.MaxFileBytes)
		if err != nil {
			return files, fmt.Errorf("attachment %d: %w", i+1, err)
		}
		files = append(files, file)
		if err := outbound.CheckFiles(files); err != nil {
			return files, err
		}
	}
	return files, nil
}
