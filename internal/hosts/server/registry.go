package server

import (
	"context"
	"maps"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/hosts/mcpl"
)

// registerPage is small enough for a message to get its turn between pages.
const registerPage = 200

// register brings the host up to date on some chats, and returns its results for
// those that it refused.
func (h *channelHost) register(ctx context.Context, chats []channels.Chat) (map[channels.ID]mcpl.Result, error) {
	if added, renamed := h.differences(chats); added == nil && renamed == nil {
		return nil, nil
	}
	h.registering.Lock()
	defer h.registering.Unlock()
	added, renamed := h.differences(chats)
	refused := map[channels.ID]mcpl.Result{}
	if added != nil {
		results, err := h.conn.Register(ctx, added)
		if err != nil {
			return nil, err
		}
		for i, result := range results {
			if result.Status != mcpl.Accepted {
				refused[channels.ID(added[i].ID)] = result
			}
		}
	}
	if renamed != nil {
		if err := h.conn.Change(ctx, renamed, nil); err != nil {
			return nil, err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, d := range slices.Concat(added, renamed) {
		if _, no := refused[channels.ID(d.ID)]; !no {
			h.labels[channels.ID(d.ID)] = d.Label
		}
	}
	return refused, nil
}

func (h *channelHost) differences(chats []channels.Chat) (added, renamed []mcpl.Descriptor) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, chat := range chats {
		if label, registered := h.labels[chat.ID]; !registered {
			added = append(added, descriptor(chat))
		} else if label != chat.Label() {
			renamed = append(renamed, descriptor(chat))
		}
	}
	return added, renamed
}

// keepRegistered tells the host of chats that come, go or are renamed while no
// message is on its way.
func (h *channelHost) keepRegistered(ctx context.Context) {
	for h.conn.Await(ctx, mcpl.Register) == nil {
		changed, policy := h.Tools.Core.Accounts.ChatsChanged(), h.conn.Policy()
		chats := h.agent.View().Chats()
		for page := range slices.Chunk(chats, registerPage) {
			if _, err := h.register(ctx, page); err != nil {
				return
			}
		}
		if h.unregisterGone(ctx) != nil {
			return
		}
		select {
		case <-changed:
		case <-policy.Replaced():
		case <-ctx.Done():
			return
		}
	}
}

func (h *channelHost) unregisterGone(ctx context.Context) error {
	h.registering.Lock()
	defer h.registering.Unlock()
	var gone []string
	view := h.agent.View()
	h.mu.Lock()
	maps.DeleteFunc(h.labels, func(id channels.ID, _ string) bool {
		_, known := view.Chat(id)
		if !known {
			gone = append(gone, string(id))
		}
		return !known
	})
	h.mu.Unlock()
	if gone == nil {
		return nil
	}
	return h.conn.Change(ctx, nil, gone)
}
