package server

import (
	"context"
	"maps"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/hosts/mcpl"
)

const (
	// registerPage is small enough for a message to get its turn between pages.
	registerPage = 200
	// registerWait is how long anything but a chat's own messages waits for the host's answer about it.
	registerWait = 250 * time.Millisecond
	// A pass over the chats reads them all, so the changes that follow one share the next,
	// after syncPausePerChat for each. A message registers its own chat, and doesn't wait.
	syncPausePerChat = 250 * time.Microsecond
	maxSyncPause     = 5 * time.Second
)

// A registration is a channels/register request. Its results are set once answered is closed.
type registration struct {
	answered chan struct{}
	refused  map[channels.ID]mcpl.Result
	err      error
}

// register brings the host up to date on the chats of some messages, and returns its
// results for those that it refused. Only for a single chat does it wait as long as that
// takes; otherwise it may report that there is no answer yet.
func (h *channelHost) register(ctx context.Context, chats []channels.Chat) (refused map[channels.ID]mcpl.Result, answered bool, err error) {
	if added, renamed := h.differences(chats); added == nil && renamed == nil {
		return nil, true, nil
	}
	// A request under way may do the job. If it is slow, that may be for another chat in it.
	soon, cancel := context.WithTimeout(ctx, registerWait)
	defer cancel()
	for _, chat := range chats {
		if earlier := h.pendingRegistration(chat.ID); earlier != nil {
			async.Wait(soon, earlier.answered)
		}
	}
	added, renamed := h.differences(chats)
	h.change(ctx, renamed, nil)
	r := h.startRegistration(ctx, added)
	if len(chats) == 1 {
		async.Wait(ctx, r.answered)
	} else {
		async.WaitUpTo(registerWait, r.answered)
	}
	if !async.IsClosed(r.answered) {
		return nil, false, ctx.Err()
	}
	return r.refused, true, r.err
}

func (h *channelHost) pendingRegistration(chat channels.ID) *registration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.registering[chat]
}

func (h *channelHost) startRegistration(ctx context.Context, added []mcpl.Descriptor) *registration {
	r := &registration{answered: make(chan struct{}), refused: map[channels.ID]mcpl.Result{}}
	if added == nil {
		close(r.answered)
		return r
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, d := range added {
		h.registering[channels.ID(d.ID)] = r
	}
	go func() {
		defer close(r.answered)
		var results []mcpl.Result
		results, r.err = h.conn.Register(ctx, added)
		h.mu.Lock()
		defer h.mu.Unlock()
		maps.DeleteFunc(h.registering, func(_ channels.ID, other *registration) bool { return other == r })
		for i, result := range results {
			if chat := channels.ID(added[i].ID); result.Status == mcpl.Accepted {
				h.labels[chat] = added[i].Label
			} else {
				r.refused[chat] = result
			}
		}
	}()
	return r
}

// change tells the host of chats that were renamed or are gone. Nothing depends on its answer.
func (h *channelHost) change(ctx context.Context, renamed []mcpl.Descriptor, gone []string) {
	if renamed == nil && gone == nil {
		return
	}
	h.mu.Lock()
	for _, d := range renamed {
		h.labels[channels.ID(d.ID)] = d.Label
	}
	h.mu.Unlock()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		h.conn.Change(ctx, renamed, gone)
	}()
	async.WaitUpTo(registerWait, answered)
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
			added, renamed := h.differences(slices.DeleteFunc(page, func(c channels.Chat) bool { return h.pendingRegistration(c.ID) != nil }))
			async.WaitUpTo(registerWait, h.startRegistration(ctx, added).answered)
			h.change(ctx, renamed, nil)
		}
		h.change(ctx, nil, h.forgetGone())
		nextSync := time.Now().Add(min(time.Duration(len(chats))*syncPausePerChat, maxSyncPause))
		select {
		case <-changed:
			async.Sleep(ctx, time.Until(nextSync))
		case <-policy.Replaced():
		case <-ctx.Done():
			return
		}
	}
}

// forgetGone returns the registered chats that are no longer known.
func (h *channelHost) forgetGone() (gone []string) {
	view := h.agent.View()
	h.mu.Lock()
	defer h.mu.Unlock()
	for id := range h.labels {
		if _, known := view.Chat(id); !known {
			delete(h.labels, id)
			gone = append(gone, string(id))
		}
	}
	return gone
}
