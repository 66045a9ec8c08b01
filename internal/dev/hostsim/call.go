package hostsim

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
)

// calls tracks the host's own requests.
type calls struct {
	nextID           int64
	pending          map[string]*Call
	rawSent          bool
	unmatchedReplies []Frame
}

// A Call is a request that the host has sent.
type Call struct {
	host   *Host
	id     json.RawMessage
	method string
	// onResult runs before the server's next frame is read, so that what
	// follows an answer is judged by the state which that answer brought about.
	onResult func(result json.RawMessage)

	response *Frame // Nil until it has come. The host's lock guards it.
	err      error
}

// Request sends any request and decodes its result. An error that the server
// answered with is an [*Error].
func (h *Host) Request(ctx context.Context, method string, params, result any) error {
	return h.Begin(method, params).Wait(ctx, result)
}

// Begin sends a request without waiting for its answer.
func (h *Host) Begin(method string, params any) *Call { return h.begin(method, params, nil) }

func (h *Host) begin(method string, params any, onResult func(json.RawMessage)) *Call {
	call := &Call{host: h, method: method, onResult: onResult}
	h.mu.Lock()
	call.id = strconv.AppendInt(nil, h.calls.nextID, 10)
	h.calls.nextID++
	h.calls.pending[string(call.id)] = call
	h.mu.Unlock()

	call.err = h.write(outgoing{ID: call.id, Method: method, Params: params})
	return call
}

// Notify sends any notification.
func (h *Host) Notify(method string, params any) error {
	return h.write(outgoing{Method: method, Params: params})
}

// SendRaw sends a frame as it is. Answers to it appear in [Host.RawAnswers].
func (h *Host) SendRaw(frame []byte) error {
	h.update(func() { h.calls.rawSent = true })
	h.writing.Lock()
	defer h.writing.Unlock()
	return h.conn.WriteFrame(frame)
}

// RawAnswers lists the responses that match none of the host's requests.
func (h *Host) RawAnswers() []Frame { return snapshot(h, &h.calls.unmatchedReplies) }

// Answered reports whether the server has answered yet.
func (c *Call) Answered() bool { return get(c.host, &c.response) != nil }

// Cancel tells the server that the answer is no longer wanted.
func (c *Call) Cancel() error {
	return c.host.Notify("notifications/cancelled", struct {
		RequestID json.RawMessage `json:"requestId"`
	}{c.id})
}

// Wait waits for the answer and decodes it into result, unless that is nil.
func (c *Call) Wait(ctx context.Context, result any) error {
	if err := c.wait(ctx, result); err != nil {
		return fmt.Errorf("%s: %w", c.method, err)
	}
	return nil
}

func (c *Call) wait(ctx context.Context, result any) error {
	if c.err != nil {
		return c.err
	}
	if err := c.host.Wait(ctx, c.Answered); err != nil {
		return err
	}
	if c.response.Error != nil {
		return c.response.Error
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(c.response.Result, result)
}

// resultOf waits for a call whose result is a T.
func resultOf[T any](ctx context.Context, call *Call) (T, error) {
	var result T
	err := call.Wait(ctx, &result)
	return result, err
}

// complete hands a response to the call that waits for it.
func (h *Host) complete(response Frame) {
	var call *Call
	h.update(func() {
		if (response.Result == nil) == (response.Error == nil) {
			h.violateLocked("response %s must have either a result or an error", response.ID)
		}
		call = h.calls.pending[string(response.ID)]
		delete(h.calls.pending, string(response.ID))
		switch {
		case call != nil:
		case h.calls.rawSent:
			h.calls.unmatchedReplies = append(h.calls.unmatchedReplies, response)
		default:
			h.violateLocked("response %s answers no request", response.ID)
		}
	})
	if call == nil {
		return
	}
	if call.onResult != nil && response.Error == nil {
		call.onResult(response.Result)
	}
	h.update(func() { call.response = &response })
}
