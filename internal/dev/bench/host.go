package bench

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	maxLineBytes = 32 << 20

	hello = `{"protocolVersion":"2024-11-05","clientInfo":{"name":"signal-bench","version":"1"},` +
		`"capabilities":{"experimental":{"mcpl":{"version":"0.5"}}}}`
	grant = `{"effectiveCapabilities":["tools","pushEvents","channels.register","channels.lifecycle",` +
		`"channels.incoming","channels.publish","channels.acknowledge","channels.typing"]}`
)

// A host accepts everything and keeps nothing. It shares the machine with what
// is measured, so it does without the checks and records of package hostsim.
type host struct {
	out       io.Writer // a pipe, whose writes don't interleave
	delivered *eventCounter
	answers   chan frame
	lastCall  int
	searches  bool // the bridge has searchTool
	// stall keeps the host from reading and answering while it is locked.
	stall sync.Mutex
}

// A frame is what the host needs of any line from the bridge.
type frame struct {
	ID     json.RawMessage
	Method string
	Params struct{ Messages, Channels []item }
	Result json.RawMessage
	Error  *struct{ Message string }
	read   time.Time
}

// An item is a message or a channel, both as offered and as accepted.
type item struct {
	ID        string `json:"id,omitempty"`
	MessageID string `json:"messageId,omitempty"`
	Accepted  bool   `json:"accepted"`
}

// serve returns why the bridge's output ended.
func (h *host) serve(in io.Reader) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	for lines.Scan() {
		f := frame{read: time.Now()}
		if err := json.Unmarshal(lines.Bytes(), &f); err != nil {
			return fmt.Errorf("the command wrote something other than JSON-RPC: %w", err)
		}
		switch {
		case f.ID == nil:
		case f.Method == "":
			h.answers <- f
		default:
			if err := h.accept(f); err != nil {
				return err
			}
		}
	}
	return cmp.Or(lines.Err(), errors.New("the command exited"))
}

func (h *host) accept(request frame) error {
	h.stall.Lock()
	defer h.stall.Unlock()
	items := slices.Concat(request.Params.Messages, request.Params.Channels)
	for i := range items {
		items[i].Accepted = true
	}
	results, _ := json.Marshal(items) // strings always encode
	_, err := fmt.Fprintf(h.out, `{"jsonrpc":"2.0","id":%s,"result":{"results":%s}}`+"\n", request.ID, results)
	if messages := len(request.Params.Messages); messages > 0 {
		h.delivered.add(messages, request.read)
	}
	return err
}

// call makes one request at a time, and also returns when its answer was read.
func call[R any](ctx context.Context, h *host, method, params string) (result R, read time.Time, err error) {
	h.lastCall++
	if _, err := fmt.Fprintf(h.out, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", h.lastCall, method, params); err != nil {
		return result, read, fmt.Errorf("%s: %w", method, err)
	}
	select {
	case answer := <-h.answers:
		if answer.Error != nil {
			return result, read, fmt.Errorf("%s: %s", method, answer.Error.Message)
		}
		err = json.Unmarshal(answer.Result, &result)
		return result, answer.read, err
	case <-ctx.Done():
		return result, read, fmt.Errorf("%s: %w", method, context.Cause(ctx))
	}
}

// handshake returns when initialize was answered.
func (h *host) handshake(ctx context.Context) (time.Time, error) {
	type welcome struct {
		Capabilities struct {
			Experimental struct{ MCPL struct{ Version string } }
		}
	}
	server, answered, err := call[welcome](ctx, h, "initialize", hello)
	if err != nil {
		return answered, err
	}
	if _, err := fmt.Fprintln(h.out, `{"jsonrpc":"2.0","method":"notifications/initialized"}`); err != nil {
		return answered, err
	}
	if server.Capabilities.Experimental.MCPL.Version != "0.4" { // which has no grants
		if _, _, err := call[struct{}](ctx, h, "featureSets/update", grant); err != nil {
			return answered, err
		}
	}
	type tool struct{ Name string }
	list, _, err := call[struct{ Tools []tool }](ctx, h, "tools/list", "{}")
	h.searches = slices.Contains(list.Tools, tool{searchTool})
	return answered, err
}
