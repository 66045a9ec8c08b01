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
	separateEditSuffix = ":edits"
	// maxSeparateEdits bounds the messages whose edits can still be taken back. A new connection knows of none.
	maxSeparateEdits = 1000
)

// noteSeparateEdit remembers that an edit goes under its own key, and reports whether it is the first to.
func (h *channelHost) noteSeparateEdit(d delivery.Message) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.Contains(h.separateEdits, d.Key()) {
		return false
	}
	h.separateEdits = append(h.separateEdits[max(0, len(h.separateEdits)-maxSeparateEdits+1):], d.Key())
	return true
}

// retractSeparateEdits takes back the edits of the deleted messages among deliveries. The host's
// answer doesn't count: a deletion that it refuses comes again, and so does this.
func (h *channelHost) retractSeparateEdits(ctx context.Context, deliveries []delivery.Message) error {
	var retractions []mcpl.Message
	h.mu.Lock()
	for _, d := range deliveries {
		if d.Kind == channels.KindDelete && slices.Contains(h.separateEdits, d.Key()) {
			m := message(d)
			m.EventID += separateEditSuffix
			m.Coalesce = &mcpl.Coalesce{Key: d.Key() + separateEditSuffix, Retract: true}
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
