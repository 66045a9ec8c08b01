package hostsim

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

const maxCoalesceKey, maxCoalescedContent = 256, 1 << 20

// inbox is what the server has delivered.
type inbox struct {
	script   Script
	batches  int
	count    int
	offered  []Delivery
	accepted []Delivery
	seen     map[string]bool // The event ids that were accepted.
	held     []batch
}

// A batch is one request and the verdicts on its messages.
type batch struct {
	request    Frame
	deliveries []Delivery
	verdicts   []Result
}

// Offered lists every delivery so far, whatever the answer to it.
func (h *Host) Offered() []Delivery { return snapshot(h, &h.inbox.offered) }

// Accepted lists the deliveries that the host has accepted.
func (h *Host) Accepted() []Delivery { return snapshot(h, &h.inbox.accepted) }

// AcceptedCount counts accepted deliveries, also under [Options.NoRecord].
func (h *Host) AcceptedCount() int { return get(h, &h.inbox.count) }

// Held lists the deliveries whose requests wait for [Host.Release].
func (h *Host) Held() []Delivery {
	var deliveries []Delivery
	for _, b := range snapshot(h, &h.inbox.held) {
		deliveries = append(deliveries, b.deliveries...)
	}
	return deliveries
}

// WaitAccepted returns the first accepted delivery that matches, waiting for one if need be.
func (h *Host) WaitAccepted(ctx context.Context, matches func(Delivery) bool) (Delivery, error) {
	var i int
	if err := h.Wait(ctx, func() bool { i = slices.IndexFunc(h.Accepted(), matches); return i >= 0 }); err != nil {
		return Delivery{}, err
	}
	return h.Accepted()[i], nil
}

// Release answers the held requests, with the verdict in place of each [Hold].
func (h *Host) Release(verdict Result) {
	var held []batch
	h.update(func() { held, h.inbox.held = h.inbox.held, nil })
	for _, b := range held {
		for i := range b.verdicts {
			if b.verdicts[i].held {
				b.verdicts[i] = verdict
			}
		}
		h.answer(b)
	}
}

func (h *Host) serveIncoming(frame Frame) {
	var params struct {
		Messages []Message `json:"messages"`
	}
	if !h.decodeRequest(frame, &params) {
		return
	}
	if len(params.Messages) == 0 {
		h.reject(frame, CodeInvalidParams, "messages is empty or not an array")
		return
	}
	deliveries := make([]Delivery, len(params.Messages))
	for i, message := range params.Messages {
		deliveries[i].Message = message
	}
	h.applyScript(frame, deliveries)
}

func (h *Host) servePush(frame Frame) {
	var push Push
	if !h.decodeRequest(frame, &push) {
		return
	}
	if !h.setEnabled(push.FeatureSet) {
		h.reject(frame, CodeSetDisabled, "the feature set "+push.FeatureSet+" is not enabled")
		return
	}
	h.applyScript(frame, []Delivery{{Message: push.message(), Push: &push}})
}

func (h *Host) applyScript(request Frame, deliveries []Delivery) {
	b := batch{request: request, deliveries: deliveries, verdicts: make([]Result, len(deliveries))}
	h.mu.Lock()
	h.inbox.batches++
	for i := range deliveries {
		deliveries[i].Batch = h.inbox.batches
		b.verdicts[i] = h.validateDelivery(deliveries[i])
	}
	script := h.inbox.script
	h.mu.Unlock()

	for i, delivery := range deliveries {
		if script != nil && b.verdicts[i] == Accept() {
			b.verdicts[i] = script(delivery)
		}
	}
	if h.record {
		h.update(func() { h.inbox.offered = append(h.inbox.offered, deliveries...) })
	}
	h.answer(b)
}

// validateDelivery refuses what a real host would, whatever the script says. The caller holds h.mu.
func (h *Host) validateDelivery(d Delivery) Result {
	channel := h.known.entries[d.ChannelID]
	_, timeErr := time.Parse(time.RFC3339, d.Timestamp)
	var fault string
	switch {
	case channel == nil:
		h.violateLocked("message %s: its channel %q was never registered", d.MessageID, d.ChannelID)
		fallthrough
	case !channel.registered:
		if h.profile.refusesSilently {
			return Refuse("")
		}
		return Refuse("unknown channel: " + d.ChannelID)
	case d.MessageID == "" || d.Author.ID == "" || timeErr != nil:
		fault = "invalid channel/message identity"
	case len(d.Content) == 0:
		fault = "empty_content"
	case d.Coalesce != nil && (!h.profile.Coalesces || !d.canCoalesce()):
		fault = "coalesce_invalid"
	case h.inbox.seen[d.EventID]:
		fault = "duplicate"
	default:
		return Accept()
	}
	h.violateLocked("message %s in %s: %s", d.MessageID, d.ChannelID, fault)
	return Refuse(fault)
}

func (m Message) canCoalesce() bool {
	content, _ := json.Marshal(m.Content) // it was decoded from JSON
	return m.EventID != "" && m.Coalesce.Key != "" && len(m.Coalesce.Key) <= maxCoalesceKey && len(content) <= maxCoalescedContent
}

type messageResult struct {
	MessageID string `json:"messageId,omitempty"`
	Accepted  bool   `json:"accepted"`
	Reason    string `json:"reason,omitempty"`
}

func (h *Host) answer(b batch) {
	if slices.Contains(b.verdicts, Hold()) {
		h.update(func() { h.inbox.held = append(h.inbox.held, b) })
		return
	}
	results := make([]messageResult, len(b.verdicts))
	for i, verdict := range b.verdicts {
		if verdict.failure != nil {
			h.reply(b.request, outgoing{Error: verdict.failure})
			return
		}
		results[i] = messageResult{MessageID: b.deliveries[i].MessageID, Accepted: !verdict.refused, Reason: verdict.reason}
	}

	// Acceptance is on record before the server can act on it, and the answer
	// is written before anything that a woken waiter sends.
	h.writing.Lock()
	defer h.writing.Unlock()
	h.update(func() {
		for i, result := range results {
			if result.Accepted {
				h.accept(b.deliveries[i])
			}
		}
	})
	response := outgoing{ID: b.request.ID, Result: struct {
		Results []messageResult `json:"results"`
	}{results}}
	if b.deliveries[0].Push != nil {
		response.Result = messageResult{Accepted: results[0].Accepted, Reason: results[0].Reason}
	}
	_ = h.writeLocked(response)
}

func (h *Host) accept(delivery Delivery) {
	h.inbox.count++
	if !h.record {
		return
	}
	h.inbox.accepted = append(h.inbox.accepted, delivery)
	if delivery.EventID != "" {
		h.inbox.seen[delivery.EventID] = true
	}
}
