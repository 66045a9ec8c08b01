package server

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/hosts/mcpl"
	"signal-mcpl/internal/hosts/tools"
)

// newChannelHost serves the host's requests about channels.
func newChannelHost(s *stream) *channelHost {
	h := &channelHost{
		stream: s, labels: map[channels.ID]string{}, registering: map[channels.ID]*registration{}, closed: map[channels.ID]*closedChannel{},
	}
	handle(h, "channels/list", mcpl.Register, h.list)
	handle(h, "channels/open", mcpl.Lifecycle, h.openChannel)
	handle(h, "channels/close", mcpl.Lifecycle, h.closeChannel)
	handle(h, "channels/publish", mcpl.Publish, h.publish)
	handle(h, "channels/acknowledge", mcpl.Acknowledge, h.acknowledge)
	handle(h, "channels/typing", mcpl.Typing, h.typing)
	handle(h, "notifications/typing", mcpl.Typing, h.typing)
	return h
}

// handle keeps a handler from running after a handshake that failed.
func handle[P, R any](h *channelHost, method string, needs mcpl.Capability, handler func(context.Context, P) mcpl.Work[R]) {
	mcpl.Handle(h.conn, method, needs, func(ctx context.Context, params P) mcpl.Work[R] {
		if !h.isConnected() {
			return mcpl.Fail[R](mcpl.Errorf(jsonrpc.CodeInvalidRequest, "initialize has not succeeded"))
		}
		return handler(ctx, params)
	})
}

func (h *channelHost) list(context.Context, struct{}) mcpl.Work[mcpl.ChannelList] {
	return func() (mcpl.ChannelList, error) {
		return mcpl.ChannelList{Channels: exslices.CastFunc(h.agent.View().Chats(), descriptor)}, nil
	}
}

func (h *channelHost) known(ref mcpl.ChannelRef) (channels.Chat, error) {
	id, _ := chatOf(ref)
	chat, ok := h.agent.View().Chat(id)
	if !ok {
		return chat, mcpl.Errorf(mcpl.CodeUnknownChannel, "unknown channel")
	}
	return chat, nil
}

func (h *channelHost) openChannel(ctx context.Context, params mcpl.OpenParams) mcpl.Work[mcpl.OpenResult] {
	chat, err := h.known(params.ChannelRef)
	query := delivery.Query{Chat: chat.ID}
	if err == nil && params.History != nil && params.History.Before != "" {
		if query.Before, err = channels.ParseTimestamp(params.History.Before); err != nil {
			err = mcpl.Errorf(jsonrpc.CodeInvalidParams, "beforeMessageId: %v", err)
		}
	}
	if err != nil {
		return mcpl.Fail[mcpl.OpenResult](err)
	}
	h.mu.Lock()
	delete(h.closed, chat.ID)
	h.mu.Unlock()

	return func() (mcpl.OpenResult, error) {
		result := mcpl.OpenResult{Channel: descriptor(chat)}
		if params.History == nil {
			return result, nil
		}
		query.Limit = min(max(params.History.Limit, 0), maxHistory)
		page, err := h.agent.History(ctx, query)
		if err != nil {
			return result, mcpl.Errorf(mcpl.CodeOpenFailed, "reading the history: %v", err)
		}
		result.History, result.Truncated = exslices.CastFunc(page.Messages, message), &page.More
		return result, nil
	}
}

func (h *channelHost) closeChannel(_ context.Context, ref mcpl.ChannelRef) mcpl.Work[mcpl.CloseResult] {
	chat, err := h.known(ref)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil && h.closed[chat.ID] == nil {
		h.closed[chat.ID] = &closedChannel{}
	}
	return mcpl.Done(mcpl.CloseResult{Closed: true}, err)
}

// act sends in order of arrival, and only to a chat that the host may hear.
func (h *channelHost) act(ctx context.Context, ref mcpl.ChannelRef, action outbound.Action, err error) func() outbound.Outcome {
	chat, badChat := chatOf(ref)
	if badChat == nil && !h.agent.View().MayOpen(chat) {
		badChat = access.ErrUnknownChat
	}
	if err = cmp.Or(badChat, err); err != nil {
		return func() outbound.Outcome {
			return outbound.Outcome{Status: outbound.Failed, Reason: channels.OneLine(err.Error(), 200)}
		}
	}
	ctx, release := h.agent.Reserve(ctx)
	return func() outbound.Outcome {
		defer release()
		return h.agent.Do(ctx, string(chat), action)
	}
}

func (h *channelHost) publish(ctx context.Context, params mcpl.PublishParams) mcpl.Work[mcpl.PublishResult] {
	action, err := publishAction(params)
	send := h.act(ctx, params.ChannelRef, action, err)
	return func() (mcpl.PublishResult, error) {
		outcome := send()
		if outcome.Status == outbound.Pending {
			outcome.Reason = "Not sent yet: the owner has been asked, and it goes out by itself if they approve."
		} else if outcome.Status != outbound.Sent {
			// Hosts may not show it, and a notification has no answer at all.
			h.Logger.Warn("a publish did not go out whole", "status", outcome.Status)
		}
		result := mcpl.PublishResult{Reason: outcome.Reason}
		switch outcome.Status {
		case outbound.Unknown:
			return result, errors.New(outcome.Reason)
		case outbound.Sent, outbound.Partial:
			result.Delivered, result.Partial = true, outcome.Status == outbound.Partial
			result.MessageID, result.ThreadID = outcome.MessageID, params.ThreadID
		}
		if outcome.Missed != nil {
			result.Reason = "Missed by " + strings.Join(outcome.Missed, "; ") + ". " + result.Reason
		}
		return result, nil
	}
}

// publishAction reads what a host publishes.
func publishAction(params mcpl.PublishParams) (outbound.Action, error) {
	action := outbound.Action{Verb: outbound.Send}
	if params.ThreadID != nil && string(params.ThreadID) != "null" {
		return action, errors.New("chats on Signal have no threads")
	}
	content, err := tools.ContentOf(params.Content)
	action.Text, action.Files = content.Text, content.Files
	return action, err
}

func (h *channelHost) acknowledge(ctx context.Context, params mcpl.AcknowledgeParams) mcpl.Work[mcpl.AcknowledgeResult] {
	target, err := channels.ParseTimestamp(params.MessageID)
	action := outbound.Action{Verb: outbound.React, Target: target, Emoji: cmp.Or(strings.TrimSpace(params.Value), "👀")}
	react := h.act(ctx, params.ChannelRef, action, err)
	return func() (mcpl.AcknowledgeResult, error) {
		if outcome := react(); outcome.Status != outbound.Sent && outcome.Status != outbound.Partial {
			return mcpl.AcknowledgeResult{Reason: outcome.Reason}, nil
		}
		return mcpl.AcknowledgeResult{Acknowledged: true, Representation: action.Emoji}, nil
	}
}

func (h *channelHost) typing(_ context.Context, params mcpl.TypingParams) mcpl.Work[struct{}] {
	if chat, err := chatOf(params.ChannelRef); err == nil {
		h.agent.Typing(chat, params.Op != "stop")
	}
	return mcpl.Done(struct{}{}, nil)
}
