package mcpl

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"go.mau.fi/util/exslices"
)

type outgoing[P any] struct {
	Version string `json:"jsonrpc"`
	ID      string `json:"id,omitempty"`
	Method  string `json:"method"`
	Params  P      `json:"params"`
}

// Notify sends the host a notification.
func Notify[P any](c *Conn, method string, params P) error {
	return writeJSON(c, outgoing[P]{Version: "2.0", Method: method, Params: params})
}

// awaitGrant waits for the receipt of the current grant, and checks the grant.
func (c *Conn) awaitGrant(ctx context.Context, needs Capability) error {
	for {
		policy := c.Policy()
		if policy.receiptSent != nil {
			if err := c.wait(ctx, policy.receiptSent); err != nil {
				return err
			}
		}
		if c.Policy().replaced == policy.replaced {
			return policy.check(needs)
		}
	}
}

// call has no timeout: a paused host holds requests for as long as it likes,
// and asking again could deliver twice.
func call[R, P any](ctx context.Context, c *Conn, method string, needs Capability, params P) (result R, err error) {
	if err := c.awaitGrant(ctx, needs); err != nil {
		return result, err
	}
	answer := make(chan *jsonrpc.Response, 1)
	name := "mcpl-" + strconv.FormatInt(c.lastCall.Add(1), 10) // the SDK's own ids are numbers
	id, _ := jsonrpc.MakeID(name)
	c.calls.Set(id, answer)
	defer c.calls.Delete(id)

	if err := writeJSON(c, outgoing[P]{"2.0", name, method, params}); err != nil {
		return result, err
	}
	select {
	case response := <-answer:
		answer <- response
	case <-c.hungUp:
	case <-c.ctx.Done():
	case <-ctx.Done():
	}
	// An answer counts even if the end came right behind it.
	if len(answer) == 0 {
		return result, errors.Join(ErrClosed, ctx.Err())
	}
	response := <-answer
	if response.Error != nil {
		return result, response.Error
	}
	_ = json.Unmarshal(response.Result, &result) // a result in another shape says no more than "done"
	return result, nil
}

// Register announces channels, and returns the host's result for each. The error
// is for a connection that has ended.
func (c *Conn) Register(ctx context.Context, channels []Descriptor) ([]Result, error) {
	result, err := call[wireResults](ctx, c, "channels/register", Register, ChannelList{channels})
	return result.results(exslices.CastFunc(channels, func(d Descriptor) string { return d.ID }), err)
}

// Change renames and removes channels. Neither a host's refusal nor the connection's end needs action.
func (c *Conn) Change(ctx context.Context, updated []Descriptor, removed []string) {
	changes := struct {
		Updated []Descriptor `json:"updated,omitempty"`
		Removed []string     `json:"removed,omitempty"`
	}{updated, removed}
	if c.Policy().legacy {
		_ = Notify(c, "channels/changed", changes) // 0.4 hosts don't answer it
	} else {
		_, _ = call[struct{}](ctx, c, "channels/changed", Register, changes)
	}
}

// Deliver sends messages, whose ids must differ, and returns the host's result for
// each. The error is for a connection that has ended.
func (c *Conn) Deliver(ctx context.Context, messages []Message) ([]Result, error) {
	result, err := call[wireResults](ctx, c, "channels/incoming", Incoming, struct {
		Messages []Message `json:"messages"`
	}{messages})
	return result.results(exslices.CastFunc(messages, func(m Message) string { return m.MessageID }), err)
}

// Push sends an event, and returns the host's one result. The error is for a connection that has ended.
func (c *Conn) Push(ctx context.Context, event Event) ([]Result, error) {
	result, err := call[wireResult](ctx, c, "push/event", PushEvents, event)
	return wireResults{wireResult: result}.results([]string{event.EventID}, err)
}
