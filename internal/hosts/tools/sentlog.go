package tools

import (
	"cmp"
	"context"

	"signal-mcpl/internal/core/outbound"
)

func (s *Set) sentLogTools() []tool {
	return []tool{define(spec{
		name: "signal_sent_log", title: "Trace sends", effect: reads,
		description: "Show what became of recent Signal sends, newest first: failed, unknown (it may have gone out), sent, delivered or read, " +
			"with counts in a group. Without read receipts it stays at delivered.",
	}, s.sentLog)}
}

type sentLogArgs struct {
	ChannelID string `json:"channelId,omitempty" jsonschema:"Chat id or name. Default: all."`
	Limit     int    `json:"limit,omitempty" jsonschema:"Default 20, up to 200."`
	pageArgs
}

type sendList struct {
	Sends []outbound.SentLogEntry `json:"sends"`
	paging
}

func (s *Set) sentLog(_ context.Context, _ *request, args sentLogArgs) (*sendList, error) {
	chat, badChat := optionalChat(args.ChannelID)
	limit, badLimit := pageLimit(args.Limit)
	if err := cmp.Or(badChat, badLimit); err != nil {
		return nil, err
	}
	entries, err := s.agent.SentLog(chat, limit)
	if err != nil {
		return nil, err
	}
	sends, paging, err := page(entries, args.Offset, func(e outbound.SentLogEntry) outbound.SentLogEntry { return e })
	return &sendList{sends, paging}, err
}
