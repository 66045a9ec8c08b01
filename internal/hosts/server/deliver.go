package server

import (
	"context"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"signal-mcpl/channels"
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
	registering sync.Mutex

	mu     sync.Mutex
	labels map[channels.ID]string // of the registered channels
	closed map[channels.ID]*closedChannel
	// These are the ends of the policies under which the host refused a lane.
	incomingDenied, pushDenied <-chan struct{}
}

// A closedChannel is one that the host wants only addressed messages from.
type closedChannel struct {
	missed      missed
	invitations []string // keys of the messages that were pushed
}

// missed is the ambient traffic since the host last heard from a chat.
type missed struct{ messages, characters int }

// A lane is how a message goes to the host.
type lane int

const (
	incomingLane lane = iota
	pushLane
	noLane
)

// Coalesces implements [delivery.Host].
func (h *channelHost) Coalesces() bool { return h.conn.Peer().Coalescing.Incoming }

// Ready implements [delivery.Host].
func (h *channelHost) Ready(ctx context.Context) error {
	h.mu.Lock()
	denied := h.incomingDenied
	h.mu.Unlock()
	if denied != nil {
		select {
		case <-denied:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return h.conn.Await(ctx, mcpl.Incoming)
}

// Deliver implements [delivery.Host], with at most one message request.
func (h *channelHost) Deliver(ctx context.Context, deliveries []delivery.Message) ([]delivery.Result, error) {
	policy := h.conn.Policy()
	way, deliveries := h.route(policy, deliveries)
	if way == noLane {
		return h.withhold(deliveries), nil
	}
	refused, err := h.register(ctx, chatsOf(deliveries))
	if err != nil {
		return nil, err
	}
	isRefused := func(d delivery.Message) bool { _, no := refused[d.Channel]; return no }
	var rulings []mcpl.Ruling
	switch first := slices.IndexFunc(deliveries, isRefused); {
	case first == 0:
		way, rulings = incomingLane, []mcpl.Ruling{refused[deliveries[0].Channel]}
	case way == pushLane:
		rulings, err = h.invite(ctx, deliveries[0])
	case first > 0:
		deliveries = deliveries[:first]
		fallthrough
	default:
		rulings, err = h.conn.Deliver(ctx, h.messages(deliveries))
	}
	verdicts := make([]delivery.Result, len(rulings))
	for i, ruling := range rulings {
		verdicts[i] = h.verdict(deliveries[i], ruling, way, policy)
	}
	return verdicts, err
}

// route returns the first deliveries, as many as can take one lane together.
func (h *channelHost) route(policy mcpl.Policy, deliveries []delivery.Message) (lane, []delivery.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	way := h.laneOf(policy, deliveries[0])
	// A host answers by message id, so one request must not hold an id twice.
	ids := map[channels.Timestamp]bool{}
	for i, d := range deliveries {
		id := d.Subject().Timestamp
		if i > 0 && (way == pushLane || ids[id] || h.laneOf(policy, d) != way) {
			return way, deliveries[:i]
		}
		ids[id] = true
	}
	return way, deliveries
}

func (h *channelHost) laneOf(policy mcpl.Policy, d delivery.Message) lane {
	channel := h.closed[d.Channel]
	switch {
	case channel == nil:
		return incomingLane
	// A host that coalesces can still take back an invitation that the agent hasn't read.
	case !d.Addressed() && (d.Kind != channels.KindDelete || !slices.Contains(channel.invitations, d.Key())):
		return noLane
	case policy.Allows(mcpl.PushEvents) && h.pushDenied != policy.Replaced():
		return pushLane
	}
	return incomingLane
}

func chatsOf(deliveries []delivery.Message) []channels.Chat {
	var chats []channels.Chat
	for _, d := range deliveries {
		if !slices.ContainsFunc(chats, func(chat channels.Chat) bool { return chat.ID == d.Channel }) {
			chats = append(chats, channels.Chat{ID: d.Channel, Name: d.ChatName})
		}
	}
	return chats
}

func (h *channelHost) messages(deliveries []delivery.Message) []mcpl.Message {
	coalesces := h.Coalesces()
	messages := make([]mcpl.Message, len(deliveries))
	for i, d := range deliveries {
		messages[i] = message(d)
		if coalesces {
			messages[i].Coalesce = coalesce(d)
		}
	}
	return messages
}

func (h *channelHost) withhold(deliveries []delivery.Message) []delivery.Result {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, d := range deliveries {
		if channel := h.closed[d.Channel]; channel != nil && d.Kind == channels.KindMessage {
			channel.missed.messages++
			channel.missed.characters += utf8.RuneCountInString(d.Body.Plain)
		}
	}
	return slices.Repeat([]delivery.Result{{Status: delivery.Withheld}}, len(deliveries))
}

func (h *channelHost) invite(ctx context.Context, d delivery.Message) ([]mcpl.Ruling, error) {
	h.mu.Lock()
	channel := h.closed[d.Channel]
	if channel == nil {
		channel = &closedChannel{} // opened a moment ago
	}
	event := invitation(d, channel.missed, h.conn.Peer().Coalescing)
	h.mu.Unlock()

	ruling, err := h.conn.Push(ctx, event)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if ruling.Standing == mcpl.Accepted && event.Coalesce != nil {
		channel.invitations = append(channel.invitations[max(0, len(channel.invitations)-maxInvitations):], d.Key())
	}
	return []mcpl.Ruling{ruling}, nil
}

// verdict acts on a host's ruling, and tells the bridge what it means for the message.
func (h *channelHost) verdict(d delivery.Message, ruling mcpl.Ruling, way lane, policy mcpl.Policy) delivery.Result {
	h.mu.Lock()
	defer h.mu.Unlock()
	v := delivery.Result{Reason: ruling.Reason, RetryAfter: ruling.RetryAfter}
	switch ruling.Standing {
	case mcpl.Accepted:
		v.Status = delivery.Accepted
		if channel := h.closed[d.Channel]; channel != nil && d.Addressed() {
			channel.missed = missed{}
		}
	case mcpl.Unregistered:
		delete(h.labels, d.Channel)
		v.Status, v.RetryAfter = delivery.RefusedOnce, time.Millisecond
	case mcpl.TooLarge:
		v.Status = delivery.Rejected
		if len(d.Images) > 0 {
			v = delivery.Result{Status: delivery.RefusedOnce, Reason: tooLarge, RetryAfter: time.Millisecond}
		}
	case mcpl.Invalid:
		v.Status = delivery.Rejected
	case mcpl.Unauthorized:
		v.Status = delivery.Postponed
		if way == pushLane {
			h.pushDenied = policy.Replaced()
		} else if h.incomingDenied != policy.Replaced() {
			h.incomingDenied = policy.Replaced()
			h.Logger.Warn("the host takes no messages under its current policy; holding them until it sends another")
		}
	case mcpl.Transient:
		v.Status = delivery.Refused
	}
	return v
}
