package server

import (
	"context"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/hosts/mcpl"
)

// The edits that must not replace their message share a coalescing key of their own. When
// the message is deleted, that key is retracted too, or the edit would outlive it at the host.

const (
	apartSuffix = ":edits"
	// maxApart bounds the messages whose edits can still be taken back. A new connection knows of none.
	maxApart = 1000
)

// noteApart remembers that an edit goes under its own key, and reports whether it is the first to.
func (h *channelHost) noteApart(d delivery.Message) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.Contains(h.apart, d.Key()) {
		return false
	}
	h.apart = append(h.apart[max(0, len(h.apart)-maxApart+1):], d.Key())
	return true
}

// retractApart takes back the edits of the deleted messages among deliveries. The host's
// answer doesn't count: a deletion that it refuses comes again, and so does this.
func (h *channelHost) retractApart(ctx context.Context, deliveries []delivery.Message) error {
	var retractions []mcpl.Message
	h.mu.Lock()
	for _, d := range deliveries {
		if d.Kind == channels.KindDelete && slices.Contains(h.apart, d.Key()) {
			m := message(d)
			m.EventID += apartSuffix
			m.Coalesce = &mcpl.Coalesce{Key: d.Key() + apartSuffix, Retract: true}
			retractions = append(retractions, m)
		}
	}
	h.mu.Unlock()
	if retractions == nil {
		return nil
	}
	_, err := h.conn.Deliver(ctx, retractions)
	return err
}
