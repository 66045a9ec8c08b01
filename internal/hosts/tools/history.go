package tools

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/delivery"
)

func (s *Set) historyTools() []tool {
	return []tool{define(spec{
		name: "signal_read_messages", title: "Read messages", effect: reads,
		description: "Read or search stored Signal messages, sent and received, with edits and reactions. " +
			"Returns the latest that match, oldest first; with only `after`, the first ones from there. " +
			"To page, pass nextBefore or nextAfter as `before` or `after`." + untrusted,
	}, s.readMessages)}
}

type readArgs struct {
	ChannelID string    `json:"channelId,omitempty" jsonschema:"Chat id or name. Default: all."`
	Sender    string    `json:"sender,omitempty" jsonschema:"A UUID, number, name or 'me'"`
	Query     string    `json:"query,omitempty" jsonschema:"Whole words that must all occur, in any case. No operators."`
	Before    string    `json:"before,omitempty" jsonschema:"A message id, or a time such as 2026-03-01T09:00:00Z"`
	After     string    `json:"after,omitempty" jsonschema:"A message id or a time"`
	Limit     int       `json:"limit,omitempty" jsonschema:"Default 20, up to 200."`
	MessageID messageID `json:"messageId,omitempty" jsonschema:"Only this message"`
	Offset    int       `json:"offset,omitempty" jsonschema:"With messageId: where to go on in a cut text"`
	Format    string    `json:"format,omitempty" jsonschema:"json (default), or transcript: one short line a message, id first"`
}

func (args readArgs) query() (delivery.Query, error) {
	chat, badChat := optionalChat(args.ChannelID)
	before, badBefore := ParseIDOrTime(args.Before)
	after, badAfter := ParseIDOrTime(args.After)
	limit, badLimit := pageLimit(args.Limit)
	if args.Offset < 0 || (args.Offset > 0 && args.MessageID == 0) {
		return delivery.Query{}, errors.New("offset is a place in one message's text, and needs messageId; page with before or after")
	}
	return delivery.Query{
		Chat: chat, Sender: args.Sender, Words: args.Query, Before: before, After: after, ID: channels.Timestamp(args.MessageID), Limit: limit,
	}, cmp.Or(badChat, badBefore, badAfter, badLimit)
}

func (s *Set) readMessages(ctx context.Context, _ *request, args readArgs) (*result, error) {
	query, err := args.query()
	if err != nil {
		return nil, err
	}
	format := strings.ToLower(excerptOf(args.Format))
	show := func(d delivery.Message) Message {
		d.Tags = nil // they are for waking
		return excerpt(d, args.Offset, maxShownBytes)
	}
	switch format {
	case "", "json":
		query.Budget = delivery.Budget{Total: maxResultChars, Cost: func(d delivery.Message) int { return len(encode(show(d))) + 1 }}
	case "transcript":
		query.Budget = transcriptBudget(args.Offset)
	default:
		return nil, errors.New("format must be json or transcript")
	}
	found, err := s.agent.History(ctx, query)
	if err != nil {
		return nil, err
	}
	next := nextStep(query, found)
	if format == "transcript" {
		return textResult(transcript(found.Messages, args.Offset, s.Zone) + next.line(found)), nil
	}
	return jsonResult(struct {
		Messages []Message `json:"messages"`
		historyNext
	}{exslices.CastFunc(found.Messages, show), next}), nil
}

// historyNext says how to go on from a page of history.
type historyNext struct {
	Before string `json:"nextBefore,omitempty"`
	After  string `json:"nextAfter,omitempty"`
	Hint   string `json:"hint,omitempty"`
}

func nextStep(query delivery.Query, found delivery.Page) (next historyNext) {
	switch {
	case len(found.Messages) == 0:
		var hints []string
		if strings.TrimSpace(query.Words) != "" {
			hints = append(hints, "Only whole words match, and all must occur: try fewer, or another form (cancel, cancelled; jacket, jackets).")
		}
		if strings.TrimSpace(query.Sender) != "" {
			hints = append(hints, "Try without sender, or with an id from signal_list_contacts.")
		}
		next.Hint = strings.Join(hints, " ")
	case !found.More:
	case query.After != 0 && query.Before == 0:
		next.After = found.Messages[len(found.Messages)-1].Subject().Timestamp.String()
	default:
		next.Before = found.Messages[0].Subject().Timestamp.String()
	}
	return next
}

// line is the last line of a transcript, if it needs one.
func (n historyNext) line(found delivery.Page) string {
	switch {
	case len(found.Messages) == 0:
		return strings.TrimSpace("No messages. " + n.Hint)
	case n.After != "":
		return "[nextAfter " + n.After + "]"
	case n.Before != "":
		return "[nextBefore " + n.Before + "]"
	}
	return ""
}
