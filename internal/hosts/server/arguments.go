package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"sync/atomic"
)

// largeArguments is the size from which a tool call's arguments go round the SDK's HTTP
// handler, which would copy them up to nine times.
const largeArguments = 64 << 10

type cutKey struct{}

// cutArguments wait in a request's context while the SDK handles the placeholder.
type cutArguments struct {
	placeholder []byte
	arguments   atomic.Pointer[jsonSlice]
}

// A jsonSlice is a value within the text that it was decoded from, and no copy.
type jsonSlice []byte

func (s *jsonSlice) UnmarshalJSON(value []byte) error {
	*s = value
	return nil
}

// cutLargeArguments moves a tool call's large arguments from an HTTP body to its context.
func cutLargeArguments(ctx context.Context, body []byte) (context.Context, []byte) {
	var call struct {
		Method string `json:"method"`
		Params struct {
			Arguments jsonSlice `json:"arguments"`
		} `json:"params"`
	}
	if len(body) < largeArguments || json.Unmarshal(body, &call) != nil || call.Method != "tools/call" {
		return ctx, body
	}
	arguments := call.Params.Arguments
	if len(arguments) < largeArguments {
		return ctx, body
	}
	cut := &cutArguments{placeholder: []byte(`{"` + rand.Text() + `":0}`)}
	cut.arguments.Store(&arguments)
	before, after, _ := bytes.Cut(body, arguments)
	return context.WithValue(ctx, cutKey{}, cut), slices.Concat(before, cut.placeholder, after)
}

// restoreArguments returns what a placeholder stands for, once, and any other arguments as they are.
func restoreArguments(caller context.Context, arguments json.RawMessage) json.RawMessage {
	if cut, ok := caller.Value(cutKey{}).(*cutArguments); ok && bytes.Equal(arguments, cut.placeholder) {
		if whole := cut.arguments.Swap(nil); whole != nil {
			return json.RawMessage(*whole)
		}
	}
	return arguments
}
