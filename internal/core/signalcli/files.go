package signalcli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"signal-mcpl/channels"
)

func (a attachment) described() channels.Attachment {
	return channels.Attachment{ID: a.ID, Name: a.Filename, MIME: mediaType(a.ContentType), Size: a.Size, Caption: a.Caption}
}

// described gives the usual type, since an envelope names none.
func (s sticker) described() channels.Attachment {
	return channels.Attachment{ID: s.Pack + ":" + strconv.Itoa(s.Number), Name: "sticker", MIME: "image/webp", Sticker: true}
}

func (q quotedFile) thumbnail() *channels.Attachment {
	if q.Thumbnail == nil || q.Thumbnail.ID == "" {
		return nil
	}
	file := q.Thumbnail.described()
	file.Name = "thumbnail"
	return &file
}

// OpenFile starts to download a received file or a sticker's picture, and
// returns once its bytes begin to come. The error is an [RPCError] if the daemon doesn't have it.
func (c *Client) OpenFile(ctx context.Context, file channels.Attachment) (io.ReadCloser, error) {
	if !file.Sticker {
		return download(ctx, c, "getAttachment", struct {
			onAccount
			ID string `json:"id"`
		}{c.on(), file.ID})
	}
	pack, digits, _ := strings.Cut(file.ID, ":")
	number, err := strconv.Atoi(digits)
	if err != nil {
		return nil, err
	}
	params := struct {
		onAccount
		sticker
	}{c.on(), sticker{pack, number}}
	picture, err := download(ctx, c, "getSticker", params)
	if _, refused := errors.AsType[*RPCError](err); refused {
		// Asked for a sticker of a new pack, the daemon fetches the pack, and fails all the same.
		return download(ctx, c, "getSticker", params)
	}
	return picture, err
}

// download makes a call whose result is {"data": base64}, and decodes that as it
// is read. Decoding the whole answer would take five times the file's size.
func download[P any](ctx context.Context, c *Client, method string, params P) (io.ReadCloser, error) {
	answer, err := post(ctx, c, method, params)
	if err != nil {
		return nil, err
	}
	data, err := findData(answer)
	if err != nil {
		_ = answer.Close() // the first error says more
		return nil, fmt.Errorf("%s: %w", method, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{base64.NewDecoder(base64.StdEncoding, data), answer}, nil
}

// findData returns the contents of an answer's "data" string, or the error that it has instead.
func findData(answer io.Reader) (io.Reader, error) {
	decoder := json.NewDecoder(answer)
	for {
		switch token, err := decoder.Token(); {
		case err != nil:
			return nil, err
		case token == "error":
			var refusal *RPCError
			if err := decoder.Decode(&refusal); err != nil {
				return nil, err
			} else if refusal != nil {
				return nil, refusal
			}
		case token == "data":
			rest := bufio.NewReader(io.MultiReader(decoder.Buffered(), answer))
			_, err := rest.ReadSlice('"')
			return &stringReader{rest: rest}, err
		}
	}
}

// A stringReader reads the rest of a JSON string that has no escapes.
type stringReader struct {
	rest  io.Reader
	ended bool
}

func (s *stringReader) Read(p []byte) (int, error) {
	if s.ended {
		return 0, io.EOF
	}
	n, err := s.rest.Read(p)
	if end := bytes.IndexByte(p[:n], '"'); end >= 0 {
		s.ended = true
		return end, nil
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
