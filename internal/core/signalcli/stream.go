package signalcli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// framingBytes leaves room for field names around an event of the largest size.
const framingBytes = 64

var (
	// errOversized is reported for an event over maxEventBytes.
	errOversized = errors.New("event over 8 MiB")
	errEnded     = errors.New("the daemon ended the stream")
)

// A Subscriber hears from one connection to the event stream. The daemon stalls
// the whole account while it is slow.
type Subscriber struct {
	// After, unless empty, asks a daemon that numbers its events to replay those that follow.
	After     EventID
	Connected func()
	Event     func(Event)
	// Skipped is told of an event that is oversized or malformed.
	Skipped func(error)
}

// StreamState says whether messages are being received.
type StreamState struct {
	Live  bool      `json:"live"`
	Since time.Time `json:"since"`
	// Problem is why the stream is down. It is empty before the first attempt has ended.
	Problem string `json:"problem,omitempty"`
	// Connects counts the times that it came up.
	Connects int `json:"connects"`
}

// Subscribe reads the event stream until it breaks or falls silent, and returns
// why. When ctx ends, it still passes on what has arrived, then resets the
// connection so that the daemon stops writing messages into it.
func (c *Client) Subscribe(ctx context.Context, s Subscriber) error {
	address := c.url + "/api/v1/events"
	if c.account != "" {
		address += "?account=" + url.QueryEscape(c.account)
	}
	req, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodGet, address, nil)
	if err != nil {
		return withoutURL(err)
	}
	req.Header.Set("Accept", "text/event-stream")
	if s.After != "" {
		req.Header.Set("Last-Event-ID", string(s.After))
	}
	watched := httpClient(func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := c.dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watch(ctx, conn), nil
	})
	stream, err := do(watched, req)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	defer stream.Close()
	s.Connected()
	if err = s.readEvents(stream); errors.Is(err, io.EOF) {
		err = errEnded
	}
	return cmp.Or(ctx.Err(), err)
}

// readEvents passes on server-sent events until the stream ends. Libraries for
// those end it at an oversized event, and count keep-alives towards the size.
func (s Subscriber) readEvents(stream io.Reader) error {
	lines := bufio.NewReaderSize(stream, 32<<10)
	var id EventID
	for {
		text, err := s.readEvent(lines)
		var name, data []byte
		for line := range bytes.Lines(text) {
			field, value, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(":"))
			switch value = bytes.TrimPrefix(value, []byte(" ")); string(field) {
			case "event":
				name = value
			case "id":
				id = parseEventID(value)
			case "data":
				data = append(append(data, value...), '\n')
			}
		}
		if string(name) == "receive" {
			// An event that a failed read has cut off isn't malformed, and may be replayed.
			if why := s.receive(id, bytes.TrimSuffix(data, []byte("\n"))); why != nil && err == nil {
				s.Skipped(why)
			}
		}
		if err != nil {
			return err
		}
	}
}

// readEvent returns the lines up to a blank one, without keep-alives. It returns none of an oversized event.
func (s Subscriber) readEvent(lines *bufio.Reader) (text []byte, err error) {
	var oversized, comment bool
	for lineStart := true; ; lineStart = err == nil {
		var piece []byte
		if piece, err = lines.ReadSlice('\n'); lineStart {
			comment = bytes.HasPrefix(piece, []byte(":"))
		}
		if !oversized && len(text)+len(piece) > maxEventBytes+framingBytes {
			oversized, text = true, nil
			s.Skipped(errOversized)
		}
		if !comment && !oversized {
			text = append(text, piece...)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return text, err
		}
		if lineStart && len(bytes.TrimRight(piece, "\r\n")) == 0 {
			return text, nil
		}
	}
}

// receive passes on an event, or returns why it can't.
func (s Subscriber) receive(id EventID, data []byte) error {
	if len(data) > maxEventBytes {
		return errOversized
	}
	event, err := parseEvent(data)
	if err == nil {
		event.ID = id
		s.Event(event)
	}
	return err
}
