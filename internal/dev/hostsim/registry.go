package hostsim

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"unicode"
)

// registry holds the channels that the server has registered.
type registry struct {
	entries map[string]*entry
	order   []string
}

type entry struct {
	Channel
	registered bool // False once removed or forgotten.
	decided    bool // The host has opened or closed it.
	open       bool
}

// Channels returns the registered channels in the order of their first registration.
func (h *Host) Channels() []Channel {
	h.mu.Lock()
	defer h.mu.Unlock()
	var channels []Channel
	for _, id := range h.known.order {
		if e := h.known.entries[id]; e.registered {
			channels = append(channels, e.Channel)
		}
	}
	return channels
}

// Channel returns a channel's latest descriptor, and whether it is registered.
func (h *Host) Channel(id string) (Channel, bool) {
	e := h.entry(id)
	return e.Channel, e.registered
}

// IsOpen reports whether the server has confirmed that a channel is open.
func (h *Host) IsOpen(id string) bool { return h.entry(id).open }

// Forget drops a channel without telling the server.
func (h *Host) Forget(id string) { h.updateEntry(id, func(e *entry) { e.registered = false }) }

func (h *Host) entry(id string) entry {
	h.mu.Lock()
	defer h.mu.Unlock()
	if e := h.known.entries[id]; e != nil {
		return *e
	}
	return entry{}
}

func (h *Host) updateEntry(id string, change func(*entry)) {
	h.update(func() {
		if e := h.known.entries[id]; e != nil {
			change(e)
		}
	})
}

type registration struct {
	Results    []channelResult `json:"results,omitzero"`
	Registered []string        `json:"registered,omitzero"`
}

type channelResult struct {
	ID       string `json:"id"`
	Accepted bool   `json:"accepted"`
}

func (h *Host) serveRegister(frame Frame) {
	var params struct {
		Channels []Channel `json:"channels"`
	}
	if !h.decodeRequest(frame, &params) {
		return
	}
	if params.Channels == nil {
		h.reject(frame, CodeInvalidParams, "channels is not an array")
		return
	}
	h.register(frame, params.Channels)
}

func (h *Host) serveChanged(frame Frame) {
	if !h.profile.grants() && frame.ID != nil {
		h.violate("channels/changed must be a notification on MCPL 0.4")
		if h.profile.rejectsChanged {
			h.reply(frame, outgoing{Error: &Error{Code: CodeMethodNotFound, Message: "unknown method"}})
		}
		return
	}
	var params struct {
		Added   []Channel `json:"added"`
		Updated []Channel `json:"updated"`
		Removed []string  `json:"removed"`
	}
	if err := json.Unmarshal(frame.Params, &params); err != nil {
		h.reject(frame, CodeInvalidParams, err.Error())
		return
	}
	for _, id := range params.Removed {
		h.Forget(id)
	}
	for _, channel := range params.Updated {
		if h.entry(channel.ID).ID == "" {
			h.violate("channels/changed: %s was updated but never added", channel.ID)
		}
	}
	h.register(frame, append(params.Added, params.Updated...))
}

func (h *Host) register(request Frame, channels []Channel) {
	answer := registration{Results: []channelResult{}, Registered: []string{}}
	for _, channel := range channels {
		answer.Results = append(answer.Results, channelResult{ID: channel.ID, Accepted: true})
		answer.Registered = append(answer.Registered, channel.ID)
	}
	if !h.profile.grants() {
		answer = registration{}
	}
	h.reply(request, outgoing{Result: answer})

	h.update(func() {
		for _, channel := range channels {
			if channel.ID == "" || strings.ContainsFunc(channel.ID, unicode.IsSpace) || channel.Type == "" || channel.Label == "" {
				h.violateLocked("%s: channel %q needs an id without spaces, a type and a label", request.Method, channel.ID)
			}
			e := h.known.entries[channel.ID]
			if e == nil {
				e = &entry{}
				h.known.entries[channel.ID] = e
				h.known.order = append(h.known.order, channel.ID)
			}
			e.Channel, e.registered = channel, true
		}
	})
}

// openRegistered opens or closes each new channel, as the profile's host would.
func (h *Host) openRegistered(ctx context.Context) {
	for next := 0; h.Wait(ctx, func() bool { return next < len(get(h, &h.known.order)) }) == nil; next++ {
		id := get(h, &h.known.order)[next]
		refusal, refused := errors.AsType[*Error](h.openByDefault(ctx, id))
		if refused && !refusal.mayFollowNarrowing() {
			h.violate("the server can't open its own channel %s: %v", id, refusal)
		}
	}
}

// mayFollowNarrowing reports whether a grant that has narrowed since a channel was registered explains the error.
func (e *Error) mayFollowNarrowing() bool {
	return e.Code == CodeNotPermitted || e.Code == CodeCapabilityDenied || e.Code == CodeSetDisabled
}

func (h *Host) openByDefault(ctx context.Context, id string) error {
	h.lifecycle.Lock()
	defer h.lifecycle.Unlock()
	switch e := h.entry(id); {
	case e.decided || !h.profile.opensChannels:
		return nil
	case e.InitiallyOpen || !h.profile.grants():
		_, err := h.open(ctx, id, History{})
		return err
	default:
		return h.close(ctx, id)
	}
}
