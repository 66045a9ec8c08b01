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

type bodyKey struct{}

// A checkedBody is what an HTTP request's context holds of its body.
type checkedBody struct {
	reservation *mcpl.Reservation
	// Large arguments wait here while the SDK handles the placeholder.
	arguments   atomic.Pointer[json.RawMessage]
	placeholder []byte
}

// checkBody refuses a body past the limits before the SDK decodes it. It returns
// nil, or the request to go on with and a reservation to release.
func checkBody(w http.ResponseWriter, r *http.Request, memory *mcpl.FrameMemory) (*http.Request, *mcpl.Reservation) {
	lock, unlock := memory.LargeFrameLock(r.Context())
	defer unlock()
	body, err := mcpl.ReadWhole(r.Body, lock)
	if err != nil && !errors.Is(err, mcpl.ErrFrameTooLong) {
		http.Error(w, "the body could not be read", http.StatusBadRequest)
		return nil, nil
	}
	if err = cmp.Or(err, mcpl.CheckValues(body)); err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return nil, nil
	}
	if len(body) == 0 {
		return r, nil
	}
	reservation, err := memory.Reserve(r.Context(), len(body))
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return nil, nil
	}
	checked := &checkedBody{reservation: reservation}
	r = r.WithContext(context.WithValue(r.Context(), bodyKey{}, checked))
	r.Body = io.NopCloser(&net.Buffers{checked.cutArguments(body)}) // which lets go of what has been read
	return r, reservation
}

// largeArguments is the size from which a tool call's arguments go round the SDK's HTTP
// handler, which would copy them up to nine times.
const largeArguments = 64 << 10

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

// cutArguments takes a tool call's large arguments out of a body, and returns what is left.
func (b *checkedBody) cutArguments(body []byte) []byte {
	var call struct {
		Method string `json:"method"`
		Params struct {
			Arguments jsonSpan `json:"arguments"`
		} `json:"params"`
	}
	span := &call.Params.Arguments
	span.text = body
	if len(body) < largeArguments || json.Unmarshal(body, &call) != nil || call.Method != "tools/call" {
		return body
	}
	arguments := json.RawMessage(body[span.start:span.end])
	if len(arguments) < largeArguments {
		return body
	}
	b.placeholder = []byte(`{"` + rand.Text() + `":0}`)
	b.arguments.Store(&arguments)
	return slices.Concat(body[:span.start], b.placeholder, body[span.end:])
}

// restoreArguments returns what a placeholder stands for, once, and any other arguments as they are.
func (b *checkedBody) restoreArguments(arguments json.RawMessage) json.RawMessage {
	if bytes.Equal(arguments, b.placeholder) {
		if whole := b.arguments.Swap(nil); whole != nil {
			return *whole
		}
	}
	return arguments
}
