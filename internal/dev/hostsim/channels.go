package hostsim

import (
	"context"
	"encoding/json"
	"errors"
)

// ListChannels asks the server for its channels.
func (h *Host) ListChannels(ctx context.Context) ([]Channel, error) {
	result, err := resultOf[struct {
		Channels []Channel `json:"channels"`
	}](ctx, h.Begin("channels/list", struct{}{}))
	if err == nil && result.Channels == nil {
		h.violate("channels/list: channels is not an array")
	}
	return result.Channels, err
}

// History asks for backscroll on opening a channel. The zero value asks for none.
type History struct {
	Limit  int    `json:"limit"`
	Before string `json:"beforeMessageId,omitempty"`
}

// Opened is the result of channels/open.
type Opened struct {
	Channel          Channel   `json:"channel"`
	History          []Message `json:"history"`
	HistoryTruncated bool      `json:"historyTruncated"`
}

// OpenChannel opens a channel. A 0.4 host names it by type and address alone.
func (h *Host) OpenChannel(ctx context.Context, id string, history History) (Opened, error) {
	h.lifecycle.Lock()
	defer h.lifecycle.Unlock()
	return h.open(ctx, id, history)
}

func (h *Host) open(ctx context.Context, id string, history History) (Opened, error) {
	channel, _ := h.Channel(id)
	params := struct {
		ChannelID string          `json:"channelId,omitempty"`
		Type      string          `json:"type,omitempty"`
		Address   json.RawMessage `json:"address,omitempty"`
		History   History         `json:"history,omitzero"`
	}{Type: channel.Type, Address: channel.Address, History: history}
	if h.profile.grants() {
		params.ChannelID = id
	}
	opened, err := resultOf[Opened](ctx, h.Begin("channels/open", params))
	if err != nil {
		return opened, err
	}
	if opened.Channel.ID != id {
		h.violate("channels/open: asked for %s and got %q", id, opened.Channel.ID)
	}
	h.updateEntry(id, func(e *entry) { e.decided, e.open = true, true })
	return opened, nil
}

// CloseChannel closes a channel.
func (h *Host) CloseChannel(ctx context.Context, id string) error {
	h.lifecycle.Lock()
	defer h.lifecycle.Unlock()
	return h.close(ctx, id)
}

func (h *Host) close(ctx context.Context, id string) error {
	params := struct {
		ChannelID string `json:"channelId"`
	}{id}
	result, err := resultOf[struct {
		Closed bool `json:"closed"`
	}](ctx, h.Begin("channels/close", params))
	if err != nil {
		return err
	}
	if !result.Closed {
		return errors.New("channels/close: the server did not close " + id)
	}
	h.updateEntry(id, func(e *entry) { e.decided, e.open = true, false })
	return nil
}

// A PublishParams is the params of channels/publish: the agent's speech.
type PublishParams struct {
	ConversationID string  `json:"conversationId"`
	ChannelID      string  `json:"channelId"`
	Content        Content `json:"content"`
	// ThreadID is raw because null and absent mean different things.
	ThreadID json.RawMessage `json:"threadId,omitempty"`
}

// Published is the result of channels/publish.
type Published struct {
	Delivered bool            `json:"delivered"`
	Partial   bool            `json:"partial"`
	MessageID string          `json:"messageId"`
	Reason    string          `json:"reason"`
	ThreadID  json.RawMessage `json:"threadId"`
}

// Publish sends channels/publish as a request.
func (h *Host) Publish(ctx context.Context, publication PublishParams) (Published, error) {
	return resultOf[Published](ctx, h.Begin("channels/publish", publication))
}

// NotifyPublish sends channels/publish as a notification.
func (h *Host) NotifyPublish(publication PublishParams) error {
	return h.Notify("channels/publish", publication)
}

// Typing sends channels/typing. The op is "start", "stop" or, on 0.4, empty.
func (h *Host) Typing(channelID, op string) error {
	return h.Notify("channels/typing", struct {
		ChannelID string `json:"channelId"`
		Op        string `json:"op,omitempty"`
	}{channelID, op})
}

// An Acknowledgment is the params of channels/acknowledge.
type Acknowledgment struct {
	ChannelID string `json:"channelId"`
	MessageID string `json:"messageId"`
	Intent    string `json:"intent"`
	Value     string `json:"value,omitempty"`
}

// Acknowledged is the result of channels/acknowledge.
type Acknowledged struct {
	Acknowledged   bool   `json:"acknowledged"`
	Representation string `json:"representation"`
	Reason         string `json:"reason"`
}

// Acknowledge asks the server to show that a message was seen.
func (h *Host) Acknowledge(ctx context.Context, acknowledgment Acknowledgment) (Acknowledged, error) {
	return resultOf[Acknowledged](ctx, h.Begin("channels/acknowledge", acknowledgment))
}
