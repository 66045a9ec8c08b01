package signalcli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/r3labs/sse/v2"
	"gopkg.in/cenkalti/backoff.v1"
)

// maxEventBytes is the largest event that is read.
const maxEventBytes = 8 << 20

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
	// Skipped is told of an event that is oversized or malformed. It may be
	// called concurrently with Event.
	Skipped func(error)
}

// Subscribe reads the event stream until it breaks or falls silent, and returns
// why. When ctx ends, it still passes on what has arrived, then resets the
// connection so that the daemon stops writing messages into it.
func (c *Client) Subscribe(ctx context.Context, s Subscriber) error {
	address := c.url + "/api/v1/events"
	if c.account != "" {
		address += "?account=" + url.QueryEscape(c.account)
	}
	client := sse.NewClient(address, sse.ClientMaxBufferSize(maxEventBytes+2*framingBytes))
	// The library's own retries end after 15 minutes and ignore the context.
	client.ReconnectStrategy = &backoff.StopBackOff{}
	if s.After != "" {
		client.Headers["Last-Event-ID"] = string(s.After)
	}
	client.Connection = httpClient(func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := c.dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watch(ctx, conn), nil
	})
	client.ResponseValidator = func(_ *sse.Client, resp *http.Response) error {
		if resp.StatusCode != http.StatusOK {
			resp.Body.Close()
			return StatusError(resp.StatusCode)
		}
		resp.Body = &eventFilter{Closer: resp.Body, lines: bufio.NewReaderSize(resp.Body, 32<<10), skipped: s.Skipped}
		s.Connected()
		return nil
	}
	err := client.SubscribeRawWithContext(context.WithoutCancel(ctx), func(raw *sse.Event) {
		if string(raw.Event) != "receive" {
			return
		}
		if len(raw.Data) > maxEventBytes {
			s.Skipped(errOversized)
		} else if event, err := parseEvent(raw.Data); err != nil {
			s.Skipped(err)
		} else {
			event.ID = parseEventID(raw.ID)
			s.Event(event)
		}
	})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		return errEnded
	}
	return withoutURL(err)
}

// An eventFilter hands the SSE library one event at a time. It drops the two
// things that would fill the library's buffer and break the stream: keep-alives,
// which no blank line ends, and oversized events.
type eventFilter struct {
	io.Closer
	lines   *bufio.Reader
	skipped func(error)
	event   bytes.Buffer
	err     error
}

func (f *eventFilter) Read(p []byte) (int, error) {
	for f.event.Len() == 0 && f.err == nil {
		f.err = f.readEvent()
	}
	if f.event.Len() == 0 {
		return 0, f.err
	}
	return f.event.Read(p)
}

func (f *eventFilter) readEvent() error {
	var oversized, comment bool
	for lineStart := true; ; {
		piece, err := f.lines.ReadSlice('\n')
		if lineStart {
			comment = bytes.HasPrefix(piece, []byte(":"))
		}
		if !oversized && f.event.Len()+len(piece) > maxEventBytes+framingBytes {
			oversized, f.event = true, bytes.Buffer{}
			f.skipped(errOversized)
		}
		if !comment && !oversized {
			f.event.Write(piece)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if lineStart && len(bytes.TrimRight(piece, "\r\n")) == 0 {
			return nil
		}
		lineStart = err == nil
	}
}
