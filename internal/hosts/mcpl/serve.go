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

type route func(params json.RawMessage) Work[json.RawMessage]

// Handle serves a method, as a request or a notification, while the host's grant
// allows it. Handlers are called one at a time in order of arrival, and must
// leave whatever blocks to the Work that they return.
func Handle[P, R any](c *Conn, method string, needs Capability, handler func(context.Context, P) Work[R]) {
	c.routes[method] = func(raw json.RawMessage) Work[json.RawMessage] {
		if err := c.Policy().check(needs); err != nil {
			return Done[json.RawMessage](nil, err)
		}
		params, err := decodeParams[P](raw)
		if err != nil {
			return Done[json.RawMessage](nil, err)
		}
		work := handler(c.ctx, params)
		return func() (json.RawMessage, error) {
			result, err := work()
			if err != nil {
				return nil, err
			}
			return json.Marshal(result)
		}
	}
}

// Watch serves a notification that the SDK doesn't know, from any host. Handlers run concurrently.
func Watch[P any](c *Conn, method string, handler func(P)) {
	c.watchers[method] = func(raw json.RawMessage) {
		if params, err := decodeParams[P](raw); err == nil {
			handler(params)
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

// serve reports whether the request was MCPL's. If so, it calls done once the request has been served.
func (c *Conn) serve(request *jsonrpc.Request, done func()) bool {
	if watcher := c.watchers[request.Method]; watcher != nil && !request.IsCall() {
		c.spawn(func() {
			defer done()
			watcher(request.Params)
		})
		return true
	}
	if !c.Peer().SpeaksMCPL() {
		return false
	}
	if request.Method == "featureSets/update" {
		defer done()
		c.update(request)
		return true
	}
	route := c.routes[request.Method]
	if route == nil {
		return false
	}
	work := route(request.Params)
	c.spawn(func() {
		defer done()
		result, err := work()
		c.respond(request, result, err)
	})
	return true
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

func (c *Conn) respond(request *jsonrpc.Request, result json.RawMessage, err error) {
	if !request.IsCall() {
		return
	}
	if _, coded := errors.AsType[*jsonrpc.Error](err); err != nil && !coded {
		err = Errorf(jsonrpc.CodeInternalError, "%v", err)
	}
	_ = c.Write(c.ctx, &jsonrpc.Response{ID: request.ID, Result: result, Error: err}) // a failure closes the connection
}
