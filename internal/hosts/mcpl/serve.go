package mcpl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// MCPL's error codes.
const (
	codeBusy           = -32000
	CodeSetDisabled    = -32001
	CodeDenied         = -32002
	CodeUnknownSet     = -32003
	CodeNotPermitted   = -32017
	CodeUnknownChannel = -32023
	CodeOpenFailed     = -32024
)

// Errorf returns an error that reaches the host with the given code.
func Errorf(code int64, format string, args ...any) error {
	return &jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Work is the part of serving a request that runs concurrently with others.
type Work[R any] func() (R, error)

// Done is the [Work] of a request whose answer is known.
func Done[R any](result R, err error) Work[R] { return func() (R, error) { return result, err } }

// Fail is the [Work] of a request that is refused.
func Fail[R any](err error) Work[R] { return Done(*new(R), err) }

// A route does what must happen in order of arrival, and returns the rest of serving a
// request. It returns nil to leave the request to the SDK.
type route func(*jsonrpc.Request) (work func())

// Handle serves a method, as a request or a notification, while the host's grant
// allows it. Handlers are called one at a time in order of arrival, and must
// leave whatever blocks to the Work that they return.
func Handle[P, R any](c *Conn, method string, needs Capability, handler func(context.Context, P) Work[R]) {
	begin := func(raw json.RawMessage) Work[R] {
		if err := c.Policy().check(needs); err != nil {
			return Fail[R](err)
		}
		params, err := decodeParams[P](raw)
		if err != nil {
			return Fail[R](err)
		}
		return handler(c.ctx, params)
	}
	c.routes[method] = func(request *jsonrpc.Request) func() {
		if !c.Peer().SpeaksMCPL() {
			return nil
		}
		work := begin(request.Params)
		return func() { work.answer(c, request) }
	}
}

// HandleNotification serves a notification that the SDK doesn't know, from any host. Handlers run concurrently.
func HandleNotification[P any](c *Conn, method string, handler func(P)) {
	c.routes[method] = func(request *jsonrpc.Request) func() {
		if request.IsCall() {
			return nil
		}
		return func() {
			if params, err := decodeParams[P](request.Params); err == nil {
				handler(params)
			}
		}
	}
}

func decodeParams[P any](raw json.RawMessage) (params P, err error) {
	if len(raw) == 0 {
		return params, nil
	}
	err = json.Unmarshal(raw, &params)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return params, Errorf(jsonrpc.CodeInvalidParams, "invalid params: %q has the wrong type", wrong.Field)
	} else if err != nil {
		return params, Errorf(jsonrpc.CodeInvalidParams, "invalid params: %v", err)
	}
	return params, nil
}

// spawn runs work to its end even after Close, since it may hold a place in a queue.
func (c *Conn) spawn(work func()) {
	c.mu.Lock()
	open := c.ctx.Err() == nil
	if open {
		c.handlers.Go(work)
	}
	c.mu.Unlock()
	if !open {
		work()
	}
}

// answer does the work, and responds unless the request is a notification.
func (w Work[R]) answer(c *Conn, request *jsonrpc.Request) {
	result, err := w()
	if !request.IsCall() {
		return
	}
	var encoded json.RawMessage
	if err == nil {
		encoded, err = json.Marshal(result)
	}
	if _, coded := errors.AsType[*jsonrpc.Error](err); err != nil && !coded {
		err = Errorf(jsonrpc.CodeInternalError, "%v", err)
	}
	_ = c.Write(c.ctx, &jsonrpc.Response{ID: request.ID, Result: encoded, Error: err}) // a failure closes the connection
}
