package tools

import (
	"cmp"
	"context"
	"errors"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/delivery"
)

func (s *Set) historyTools() []tool {
	return []tool{define(spec{
		name: "signal_read_messages", title: "Read or search Signal messages",
		description: "Read or search the Signal messages that this bridge has stored, sent and received, with edits applied and reactions shown. " +
			"Returns the latest that match, oldest first; with only `after`, the first ones from there. " +
			"If the result has nextBefore or nextAfter, pass it as `before` or `after` for the next page." + untrusted,
	}, s.readMessages)}
}

type readArgs struct {
	ChannelID string    `json:"channelId,omitempty" jsonschema:"One chat: signal:dm:<uuid> or signal:group:<id>. Default: all."`
	Sender    string    `json:"sender,omitempty" jsonschema:"A UUID, a number, a whole name, or 'me' for this account"`
	Query     string    `json:"query,omitempty" jsonschema:"Whole words that must all occur. Case and accents don't count; there are no operators."`
	Before    scalar    `json:"before,omitempty" jsonschema:"A message id, or a time such as 2026-03-01T09:00:00Z"`
	After     scalar    `json:"after,omitempty" jsonschema:"A message id, or a time such as 2026-03-01T09:00:00Z"`
	Limit     int       `json:"limit,omitempty" jsonschema:"At most this many messages. Default 20, up to 200."`
	MessageID messageID `json:"messageId,omitempty" jsonschema:"Only the message with this id"`
	Offset    int       `json:"offset,omitempty" jsonschema:"With messageId: where to go on in a text that was cut"`
}

func (args readArgs) query() (delivery.Query, error) {
	chat, badChat := optionalChat(args.ChannelID)
	before, badBefore := ParseMoment(string(args.Before))
	after, badAfter := ParseMoment(string(args.After))
	limit, badLimit := pageLimit(args.Limit)
	if id := channels.Timestamp(args.MessageID); id != 0 {
		before, after = id+1, id-1
	}
	if args.Offset < 0 || (args.Offset > 0 && args.MessageID == 0) {
		return delivery.Query{}, errors.New("offset is a place in one message's text, and needs messageId; page with before or after")
	}
	return delivery.Query{Chat: chat, Sender: args.Sender, Words: args.Query, Before: before, After: after, Limit: limit},
		cmp.Or(badChat, badBefore, badAfter, badLimit)
}

func (s *Set) readMessages(ctx context.Context, _ *request, args readArgs) (*result, error) {
	query, err := args.query()
	if err != nil {
		return nil, err
	}
	show := func(d delivery.Message) Message {
		d.Tags = nil // they are for waking
		return excerpt(d, args.Offset)
	}
	query.Budget = resultBudget(show)
	found, err := s.agent.History(ctx, query)
	if err != nil {
		return nil, err
	}
	answer := struct {
		Messages   []Message `json:"messages"`
		NextBefore string    `json:"nextBefore,omitempty"`
		NextAfter  string    `json:"nextAfter,omitempty"`
	}{Messages: showAll(found.Messages, show)}
	switch {
	case !found.More:
	case query.After != 0 && query.Before == 0:
		answer.NextAfter = answer.Messages[len(answer.Messages)-1].MessageID
	default:
		answer.NextBefore = answer.Messages[0].MessageID
	}
	return jsonResult(answer)
}
