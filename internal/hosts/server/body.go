package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"

	"signal-mcpl/internal/hosts/mcpl"
)

type claimKey struct{}

// claimOf returns the memory of an HTTP request's body, or nil.
func claimOf(request context.Context) *mcpl.Claim {
	claim, _ := request.Value(claimKey{}).(*mcpl.Claim)
	return claim
}

// admitBody refuses a body past the limits before the SDK decodes it. It returns
// nil, or the request to go on with, whose claim is to be released.
func admitBody(w http.ResponseWriter, r *http.Request, memory *mcpl.FrameMemory) *http.Request {
	awaitTurn, endTurn := memory.Turn(r.Context())
	defer endTurn()
	body, err := mcpl.ReadWhole(r.Body, awaitTurn)
	if err != nil && !errors.Is(err, mcpl.ErrFrameTooLong) {
		http.Error(w, "the body could not be read", http.StatusBadRequest)
		return nil
	}
	if err = cmp.Or(err, mcpl.CheckValues(body)); err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return nil
	}
	if len(body) == 0 {
		return r
	}
	claim, err := memory.Claim(r.Context(), len(body))
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return nil
	}
	ctx, body := cutLargeArguments(context.WithValue(r.Context(), claimKey{}, claim), body)
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(&net.Buffers{body}) // which lets go of what has been read
	return r
}

// largeArguments is the size from which a tool call's arguments go round the SDK's HTTP
// handler, which would copy them up to nine times.
const largeArguments = 64 << 10

type cutKey struct{}

// cutArguments wait in a request's context while the SDK handles the placeholder.
type cutArguments struct {
	placeholder []byte
	arguments   atomic.Pointer[json.RawMessage]
}

// A jsonSpan is where a value stands in the text that is being decoded, which saves copying it.
type jsonSpan struct {
	text       []byte
	start, end int
}

func (s *jsonSpan) UnmarshalJSON(value []byte) error {
	if s.end > 0 {
		return nil // a repeated member stays in the text, or each repeat would cost a search
	}
	if at := bytes.Index(s.text, value); at >= 0 {
		s.start, s.end = at, at+len(value)
	}
	return nil
}

// cutLargeArguments moves a tool call's large arguments from an HTTP body to its context.
func cutLargeArguments(ctx context.Context, body []byte) (context.Context, []byte) {
	var call struct {
		Method string `json:"method"`
		Params struct {
			Arguments jsonSpan `json:"arguments"`
		} `json:"params"`
	}
	span := &call.Params.Arguments
	span.text = body
	if len(body) < largeArguments || json.Unmarshal(body, &call) != nil || call.Method != "tools/call" {
		return ctx, body
	}
	arguments := json.RawMessage(body[span.start:span.end])
	if len(arguments) < largeArguments {
		return ctx, body
	}
	cut := &cutArguments{placeholder: []byte(`{"` + rand.Text() + `":0}`)}
	cut.arguments.Store(&arguments)
	return context.WithValue(ctx, cutKey{}, cut), slices.Concat(body[:span.start], cut.placeholder, body[span.end:])
}

// restoreArguments returns what a placeholder stands for, once, and any other arguments as they are.
func restoreArguments(caller context.Context, arguments json.RawMessage) json.RawMessage {
	if cut, ok := caller.Value(cutKey{}).(*cutArguments); ok && bytes.Equal(arguments, cut.placeholder) {
		if whole := cut.arguments.Swap(nil); whole != nil {
			return *whole
		}
	}
	return arguments
}
