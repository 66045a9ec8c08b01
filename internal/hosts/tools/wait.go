package tools

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/delivery"
)

const waitTool = "signal_wait"

func (s *Set) waitingTools() []tool {
	return []tool{
		define(spec{
			name: waitTool, title: "Wait for Signal messages", effect: settles, blocks: true,
			description: "Return the Signal messages that are waiting for you, or wait until one arrives. They come under a lease: " +
				"once you have dealt with them, pass it as `ack` to the next call, or they come again. " +
				"Those tagged chat:addressed speak to you; chat:ambient is for context. Images come through signal_get_attachment." + untrusted,
		}, s.wait),
		define(spec{
			name: "signal_ack", title: "Settle Signal messages", effect: settles,
			description: "Settle the messages of a lease from signal_wait, so that they don't come again and their senders see them as read. " +
				"With `release`, put them back in the queue instead.",
		}, s.ack),
	}
}

type waitArgs struct {
	Timeout       timeout  `json:"timeoutSeconds,omitzero" jsonschema:"How long to wait. Default 50; 0 only looks."`
	Channels      []string `json:"channels,omitempty" jsonschema:"Channel ids, or patterns such as signal:group:*. Other chats' messages stay queued."`
	AddressedOnly bool     `json:"addressedOnly,omitempty" jsonschema:"Only messages that speak to you. The others stay queued."`
	Ack           string   `json:"ack,omitempty" jsonschema:"The lease of the call before, to settle first"`
}

type waitResult struct {
	Settled  *int      `json:"settled,omitempty"`
	Lease    string    `json:"lease,omitempty"`
	Messages []Message `json:"messages"`
	More     bool      `json:"more,omitempty"`
	Next     string    `json:"next"`
}

func (s *Set) wait(ctx context.Context, call *request, args waitArgs) (*result, error) {
	chats, err := channels.ParsePatterns(args.Channels)
	if err != nil {
		return nil, err
	}
	var answer waitResult
	if earlier := leaseID(args.Ack); earlier != "" {
		settled, err := s.agent.Ack(earlier)
		if err != nil {
			return nil, err
		}
		answer.Settled = &settled
	}
	show := func(d delivery.Message) Message { return excerpt(d, 0) }
	defer reportProgress(ctx, call, args.Timeout.duration(), "a message")()
	lease, err := s.agent.Wait(ctx, delivery.WaitOptions{
		Timeout: args.Timeout.duration(), Chats: chats, AddressedOnly: args.AddressedOnly, Budget: resultBudget(show),
	})
	if err != nil {
		return nil, err
	}
	answer.Lease, answer.Messages, answer.More = lease.ID, showAll(lease.Messages, show), lease.More
	if lease.ID == "" {
		answer.Next = s.nothingArrived()
		return jsonResult(answer)
	}
	if s.leases.add(call.ID, lease.ID); ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), s.Cancelled(call.ID))
	}
	answer.Next = "When you have dealt with these, pass the lease as `ack` to signal_wait, or to signal_ack. " +
		"That settles them and sends their read receipts. Otherwise they come again, after 15 minutes at most."
	return jsonResult(answer)
}

func (s *Set) nothingArrived() string {
	if report, err := s.Core.Report(); err == nil && report.Receivers == 0 {
		return "Nothing arrived, and nothing can while the bridge has no stream from the daemon. Call again, and tell the operator if it lasts."
	}
	return "Nothing arrived. Call again to go on waiting."
}

func leaseID(typed string) string { return strings.ToUpper(strings.TrimSpace(typed)) }

type ackArgs struct {
	Lease   string `json:"lease" jsonschema:"The lease from signal_wait"`
	Release bool   `json:"release,omitempty" jsonschema:"Put the messages back unread, for the next wait"`
}

type ackResult struct {
	Settled  int    `json:"settled"`
	Released int    `json:"released"`
	Note     string `json:"note,omitempty"`
}

func (s *Set) ack(_ context.Context, _ *request, args ackArgs) (_ *result, err error) {
	var answer ackResult
	switch lease := leaseID(args.Lease); {
	case lease == "":
		err = errors.New("give the lease that signal_wait returned")
	case args.Release:
		answer.Released, err = s.agent.Release(lease)
	default:
		answer.Settled, err = s.agent.Ack(lease)
	}
	if err != nil {
		return nil, err
	}
	if answer == (ackResult{}) {
		answer.Note = "That lease holds no messages: it is unknown or settled already, or they have been handed out again."
	}
	return jsonResult(answer)
}

// Cancelled frees the lease that a call returned. A host ignores an answer that
// crossed its cancellation.
func (s *Set) Cancelled(call jsonrpc.ID) error {
	lease := s.leases.take(call)
	if lease == "" {
		return nil
	}
	_, err := s.agent.Release(lease)
	return err
}

// recentLeases remembers which calls the last few leases went to.
type recentLeases struct {
	mu    sync.Mutex
	given []givenLease
}

type givenLease struct {
	call  jsonrpc.ID
	lease string
}

func (r *recentLeases) add(call jsonrpc.ID, lease string) {
	const kept = 32
	r.mu.Lock()
	defer r.mu.Unlock()
	r.given = slices.Insert(r.given[:min(len(r.given), kept)], 0, givenLease{call, lease})
}

func (r *recentLeases) take(call jsonrpc.ID) (lease string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.given, func(g givenLease) bool { return g.call == call }); i >= 0 {
		lease = r.given[i].lease
		r.given = slices.Delete(r.given, i, i+1)
	}
	return lease
}
