package server

import (
	"context"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/hosts/mcpl"
)

const (
	// tooLarge stands for any refusal after which images are left out.
	tooLarge = "the host found it too large, or its coalescing invalid"
	// maxInvitations bounds the pushed messages that can still be taken back.
	maxInvitations = 100
)

// A channelHost is the MCPL side of a connection.
type channelHost struct {
	*stream

	mu            sync.Mutex
	labels        map[channels.ID]string // of the registered channels
	registering   map[channels.ID]*registration
	closed        map[channels.ID]*closedChannel
	separateEdits []string // keys of the messages whose edits were delivered separately
	// These are the ends of the policies under which the host refused a method.
	incomingDenied, pushDenied <-chan struct{}
}

// A closedChannel is one that the host wants only addressed messages from.
type closedChannel struct {
	missed      missed
	invitations []string // keys of the messages that were pushed
}

// missed is the ambient traffic since the host last heard from a chat.
type missed struct{ messages, characters int }

// A deliveryMethod is how a message goes to the host.
type deliveryMethod int

const (
	viaIncoming deliveryMethod = iota
	viaPush
	skipped
)

// Coalesces implements [delivery.Host].
func (h *channelHost) Coalesces(context.Context) bool { return h.conn.Peer().Coalescing.Incoming }

// SeparatesEdits implements [delivery.Host].
func (h *channelHost) SeparatesEdits() bool { return true }

// WantsTyping implements [delivery.Host].
func (h *channelHost) WantsTyping() bool {
	policy := h.conn.Policy()
	return !policy.Allows(mcpl.Typing) && (policy.Allows(mcpl.Publish) || (policy.AllowsTools() && h.Tools.CanSend()))
}

// Ready implements [delivery.Host].
func (h *channelHost) Ready(ctx context.Context) error {
	h.mu.Lock()
	denied := h.incomingDenied
	h.mu.Unlock()
	if denied != nil && !async.Wait(ctx, denied) {
		return ctx.Err()
	}
	return h.conn.Await(ctx, mcpl.Incoming)
}

// Deliver implements [delivery.Host], with at most one message request.
func (h *channelHost) Deliver(ctx context.Context, deliveries []delivery.Message) ([]delivery.Result, error) {
	policy := h.conn.Policy()
	via, deliveries := h.route(policy, deliveries)
	if via == skipped {
		return h.skip(deliveries), nil
	}
	refused, answered, err := h.register(ctx, chatsOf(deliveries))
	if err != nil {
		return nil, err
	}
	if !answered { // a postponed chat is offered again without the others
		return slices.Repeat([]delivery.Result{{Status: delivery.Postponed, RetryAfter: time.Millisecond}}, len(deliveries)), nil
	}
	if err := h.retractSeparateEdits(ctx, deliveries); err != nil {
		return nil, err
	}
	isRefused := func(d delivery.Message) bool { _, no := refused[d.Channel]; return no }
	var results []mcpl.Result
	switch first := slices.IndexFunc(deliveries, isRefused); {
	case first == 0:
		via, results = viaIncoming, []mcpl.Result{refused[deliveries[0].Channel]}
	case via == viaPush:
		results, err = h.pushToClosedChannel(ctx, deliveries[0])
	case first > 0:
		deliveries = deliveries[:first]
		fallthrough
	default:
		results, err = h.conn.Deliver(ctx, h.messages(deliveries))
	}
	applied := make([]delivery.Result, len(results))
	for i, result := range results {
		applied[i] = h.applyResult(deliveries[i], result, via, policy)
	}
	return applied, err
}

// route returns the first deliveries, as many as can take one method together.
func (h *channelHost) route(policy mcpl.Policy, deliveries []delivery.Message) (deliveryMethod, []delivery.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	via := h.methodFor(policy, deliveries[0])
	// A host answers by message id, so one request must not hold an id twice.
	ids := map[channels.Timestamp]bool{}
	for i, d := range deliveries {
		id := d.Subject().Timestamp
		if i > 0 && (via == viaPush || ids[id] || h.methodFor(policy, d) != via) {
			return via, deliveries[:i]
		}
		ids[id] = true
	}
	return via, deliveries
}

func (h *channelHost) methodFor(policy mcpl.Policy, d delivery.Message) deliveryMethod {
	channel := h.closed[d.Channel]
	switch {
	case channel == nil:
		return viaIncoming
	// A host that coalesces can still take back an invitation that the agent hasn't read.
	case !d.Addressed() && (d.Kind != channels.KindDelete || !slices.Contains(channel.invitations, d.Key())):
		return skipped
	case policy.Allows(mcpl.PushEvents) && h.pushDenied != policy.Replaced():
		return viaPush
	}
	return viaIncoming
}

func chatsOf(deliveries []delivery.Message) []channels.Chat {
	chats := exslices.CastFunc(deliveries, func(d delivery.Message) channels.Chat {
		return channels.Chat{ID: d.Channel, Name: d.ChatName}
	})
	return exslices.DeduplicateUnsortedOverwriteFunc(chats, func(chat channels.Chat) channels.ID { return chat.ID })
}

func (h *channelHost) messages(deliveries []delivery.Message) []mcpl.Message {
	coalesces := h.conn.Peer().Coalescing.Incoming
	messages := make([]mcpl.Message, len(deliveries))
	for i, d := range deliveries {
		messages[i] = message(d)
		if coalesces {
			messages[i].Coalesce = coalesce(d, messages[i].Content)
		}
		if d.SeparateEdit && messages[i].Coalesce != nil {
			messages[i].Coalesce.Initial = h.noteSeparateEdit(d)
		}
	}
	return messages
}

func (h *channelHost) skip(deliveries []delivery.Message) []delivery.Result {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, d := range deliveries {
		if channel := h.closed[d.Channel]; channel != nil && d.Kind == channels.KindMessage {
			channel.missed.messages++
			channel.missed.characters += utf8.RuneCountInString(d.Body.Plain)
		}
	}
	return slices.Repeat([]delivery.Result{{Status: delivery.Skipped}}, len(deliveries))
}

func (h *channelHost) pushToClosedChannel(ctx context.Context, d delivery.Message) ([]mcpl.Result, error) {
	h.mu.Lock()
	channel := h.closed[d.Channel]
	if channel == nil {
		channel = &closedChannel{} // opened a moment ago
	}
	event := invitation(d, channel.missed, h.conn.Peer().Coalescing)
	h.mu.Unlock()

	results, err := h.conn.Push(ctx, event)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil && results[0].Status == mcpl.Accepted && event.Coalesce != nil {
		channel.invitations = append(channel.invitations[max(0, len(channel.invitations)-maxInvitations):], d.Key())
	}
	return results, err
}

// applyResult acts on a host's result, and tells delivery what it means for the message.
func (h *channelHost) applyResult(d delivery.Message, result mcpl.Result, via deliveryMethod, policy mcpl.Policy) delivery.Result {
	h.mu.Lock()
	defer h.mu.Unlock()
	applied := delivery.Result{Reason: result.Reason, RetryAfter: result.RetryAfter}
	switch result.Status {
	case mcpl.Accepted:
		applied.Status = delivery.Accepted
		if channel := h.closed[d.Channel]; channel != nil && d.Addressed() {
			channel.missed = missed{}
		}
	case mcpl.Unregistered:
		delete(h.labels, d.Channel)
		applied.Status, applied.RetryAfter = delivery.RefusedOnce, time.Millisecond
	case mcpl.TooLarge:
		applied.Status = delivery.Rejected
		if len(d.Images) > 0 {
			applied = delivery.Result{Status: delivery.RefusedOnce, Reason: tooLarge, RetryAfter: time.Millisecond}
		}
	case mcpl.Invalid:
		applied.Status = delivery.Rejected
	case mcpl.Unauthorized:
		applied.Status = delivery.Postponed
		if via == viaPush {
			h.pushDenied = policy.Replaced()
		} else if h.incomingDenied != policy.Replaced() {
			h.incomingDenied = policy.Replaced()
			h.Logger.Warn("the host takes no messages under its current policy; holding them until it sends another")
		}
	case mcpl.Transient:
		applied.Status = delivery.Refused
	}
	return applied
}
