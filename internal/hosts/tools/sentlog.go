package tools

import (
	"cmp"
	"context"

	"signal-mcpl/internal/core/outbound"
)

func (s *Set) sentLogTools() []tool {
	return []tool{define(spec{
		name: "signal_sent_log", title: "Show what became of Signal sends",
		description: "Show what became of recent Signal sends, newest first: failed, unknown (it may have gone out), sent, delivered or read, " +
			"and in a group how many members have it. People who have turned read receipts off stay at delivered.",
	}, s.sentLog)}
}

type sentLogArgs struct {
	ChannelID string `json:"channelId,omitempty" jsonschema:"One chat: signal:dm:<uuid> or signal:group:<id>. Default: all."`
	Limit     int    `json:"limit,omitempty" jsonschema:"At most this many sends. Default 20, up to 200."`
	pageArgs
}

type sendList struct {
	Sends []outbound.Trace `json:"sends"`
	paging
}

func (s *Set) sentLog(_ context.Context, _ *request, args sentLogArgs) (*result, error) {
	chat, badChat := optionalChat(args.ChannelID)
	limit, badLimit := pageLimit(args.Limit)
	if err := cmp.Or(badChat, badLimit); err != nil {
		return nil, err
	}
	traces, err := s.agent.SentLog(chat, limit)
	if err != nil {
		return nil, err
	}
	sends, paging, err := page(traces, args.Offset, func(t outbound.Trace) outbound.Trace { return t })
	if err != nil {
		return nil, err
	}
	return jsonResult(sendList{sends, paging})
}
