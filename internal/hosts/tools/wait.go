package tools

import (
	"context"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/delivery"
)

const (
	waitTool = "signal_wait"
	// maxWaitBytes leaves room under the 10,000 from which Codex cuts the middle out of a result.
	maxWaitBytes = 9000
	// recentLeases is the size of a ring, which finds all but its oldest entry.
	recentLeases = 34
)

func (s *Set) waitingTools() []tool {
	return []tool{
		define(spec{
			name: waitTool, title: "Wait for messages", effect: settles, blocks: true,
			description: "Return your queued Signal messages, or wait for one. " +
				"Once you have dealt with them, pass their lease as `ack`, or they come again. " +
				"chat:addressed ones speak to you; chat:ambient is context. signal_get_attachment fetches images." + untrusted,
		}, s.wait),
		define(spec{
			name: "signal_ack", title: "Settle messages", effect: settles,
			description: "Settle a lease's messages: they don't come again, and show as read.",
		}, s.ack),
	}
}

type waitArgs struct {
	Timeout       timeout  `json:"timeoutSeconds,omitzero" jsonschema:"Default 50; 0 only looks."`
	Channels      []string `json:"channels,omitempty" jsonschema:"Ids, names, or patterns such as signal:group:*. Others stay queued."`
	AddressedOnly bool     `json:"addressedOnly,omitempty" jsonschema:"Leave ambient messages queued"`
	Ack           string   `json:"ack,omitempty" jsonschema:"The last lease, to settle first"`
}

type waitResult struct {
	Settled  *int      `json:"settled,omitempty"`
	Messages []Message `json:"messages"`
	More     bool      `json:"more,omitempty"`
	Next     string    `json:"next"`
	// Lease is last, so that a host that cuts the end off settles nothing unseen.
	Lease string `json:"lease,omitempty"`
}

func (s *Set) wait(ctx context.Context, call *request, args waitArgs) (*waitResult, error) {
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
	budget := delivery.Budget{Total: maxWaitBytes, Cost: func(d delivery.Message) int { return escapedSize(waitExcerpt(d)) }}
	defer reportProgress(ctx, call, args.Timeout.duration(), "a message")()
	lease, err := s.agent.Wait(ctx, delivery.WaitOptions{
		Timeout: args.Timeout.duration(), Chats: chats, AddressedOnly: args.AddressedOnly, Budget: budget,
	})
	if err != nil {
		return nil, err
	}
	answer.Lease, answer.Messages, answer.More = lease.ID, exslices.CastFunc(lease.Messages, waitExcerpt), lease.More
	if lease.ID == "" {
		answer.Next = s.whyEmpty(lease)
		return &answer, nil
	}
	if s.leases.Push(call.ID, lease.ID); ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), s.Cancelled(call.ID))
	}
	answer.Next = "When you have dealt with these, pass the lease as `ack` to signal_wait, or to signal_ack. " +
		"That settles them and sends their read receipts. Otherwise they come again, after 15 minutes at most."
	return &answer, nil
}

// escapedSize is what a message takes of a result that a host quotes as JSON again.
func escapedSize(m Message) int { return len(encode(string(encode(m)))) }

// waitExcerpt shows as much of a message as fits in a result by itself.
func waitExcerpt(d delivery.Message) Message {
	for length := maxWaitBytes; ; length -= length / 8 {
		if m := excerpt(d, 0, length); escapedSize(m) <= maxWaitBytes {
			return m
		}
	}
}

func (s *Set) whyEmpty(lease delivery.Lease) string {
	if lease.HasOtherPusher {
		return "Another session gets the Signal messages under this consumer name, until it ends. Leave them to it."
	}
	if receivers, err := s.Core.Accounts.Log().Receivers(); err == nil && receivers == 0 {
		return "Nothing arrived, and nothing can while the bridge has no stream from the daemon. Call again, and tell the operator if it lasts."
	}
	return "Nothing arrived. Call again to go on waiting."
}

func leaseID(typed string) string { return strings.ToUpper(strings.TrimSpace(typed)) }

type ackArgs struct {
	Lease   string `json:"lease" jsonschema:"From signal_wait"`
	Release bool   `json:"release,omitempty" jsonschema:"Put them back unread instead"`
}

type ackResult struct {
	Settled  int    `json:"settled"`
	Released int    `json:"released"`
	Note     string `json:"note,omitempty"`
}

func (s *Set) ack(_ context.Context, _ *request, args ackArgs) (answer ackResult, err error) {
	switch lease := leaseID(args.Lease); {
	case lease == "":
		err = errors.New("give the lease that signal_wait returned")
	case args.Release:
		answer.Released, err = s.agent.Release(lease)
	default:
		answer.Settled, err = s.agent.Ack(lease)
	}
	if answer == (ackResult{}) {
		answer.Note = "That lease holds no messages: it is unknown or settled already, or they have been handed out again."
	}
	return answer, err
}

// Cancelled frees the lease that a call returned. A host ignores an answer that
// crossed its cancellation.
func (s *Set) Cancelled(call jsonrpc.ID) error {
	lease, _ := s.leases.Get(call)
	if lease == "" {
		return nil
	}
	s.leases.Replace(call, "")
	_, err := s.agent.Release(lease)
	return err
}
