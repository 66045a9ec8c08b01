package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/outbound"
)

func (s *Set) sendingTools() []tool {
	return []tool{
		define(spec{
			name: "signal_send", title: "Send a Signal message", effect: sends, files: len(s.SendDirs) > 0,
			description: "Send a Signal message to a person or a group. If your host shows Signal chats as channels, what you say there " +
				"is sent already; use this for other chats, a quoted reply or files. Markdown **bold**, *italic*, ~~strikethrough~~, " +
				"`code` and ||spoiler|| become Signal styles, @Name mentions a group member, and long text is split. " +
				"If the result says that it may have been sent, do not send it again.",
		}, s.send),
		define(spec{
			name: "signal_react", title: "React to a Signal message", effect: sends,
			description: "React to a Signal message with one emoji, or take your reaction back.",
		}, s.react),
		define(spec{
			name: "signal_edit", title: "Edit a Signal message", effect: changes,
			description: "Replace the text of a Signal message that you sent. It keeps its id. Signal's apps show edits for about 24 hours after sending.",
		}, s.edit),
		define(spec{
			name: "signal_delete", title: "Delete a Signal message", effect: changes,
			description: "Delete a Signal message that you sent, for everyone. Signal's apps honour this for about 24 hours after sending.",
		}, s.delete),
	}
}

type sendArgs struct {
	Recipient   string    `json:"recipient,omitempty" jsonschema:"A channel id, a UUID, a number with its country code, or u:name.123"`
	Recipients  []string  `json:"recipients,omitempty" jsonschema:"In place of recipient: up to 50, who each get their own message and result. Send again only to those under retry."`
	Message     string    `json:"message,omitempty" jsonschema:"The text, in Markdown. Needed unless there are attachments."`
	ReplyTo     messageID `json:"replyTo,omitempty" jsonschema:"The id of a message in that chat, to quote it"`
	Attachments []string  `json:"attachments,omitempty" jsonschema:"Files, each a URI such as data:image/png;filename=a.png;base64,… or an absolute path in a folder that the operator allows"`
	Key         string    `json:"idempotencyKey,omitempty" jsonschema:"Any unique string. Repeating the call with it returns the first result and sends nothing twice."`
}

func (s *Set) send(ctx context.Context, _ *request, args sendArgs) (*result, error) {
	if (args.Recipient == "") == (len(args.Recipients) == 0) {
		return nil, errors.New("nothing was sent: give either a recipient, such as a channel id, or recipients")
	}
	files, err := s.readFiles(args.Attachments)
	if err != nil {
		return nil, fmt.Errorf("nothing was sent: %w", err)
	}
	action := outbound.Action{Verb: outbound.Send, Text: args.Message, Files: files, Target: channels.Timestamp(args.ReplyTo), Key: args.Key}
	if len(args.Recipients) > 0 {
		return s.doForEach(ctx, args.Recipients, action)
	}
	return s.do(ctx, args.Recipient, action)
}

type reactArgs struct {
	ChannelID string    `json:"channelId" jsonschema:"The chat: signal:dm:<uuid> or signal:group:<id>"`
	Target    messageID `json:"targetTimestamp" jsonschema:"The message's id, from its [id …] line"`
	Emoji     string    `json:"emoji" jsonschema:"One emoji"`
	Author    string    `json:"targetAuthor,omitempty" jsonschema:"The UUID or number of the message's author. Looked up if left out."`
	Remove    bool      `json:"remove,omitempty" jsonschema:"Take the reaction back"`
}

func (s *Set) react(ctx context.Context, _ *request, args reactArgs) (*result, error) {
	action := outbound.Action{
		Verb: outbound.React, Target: channels.Timestamp(args.Target), Emoji: strings.TrimSpace(args.Emoji), Remove: args.Remove,
	}
	if strings.TrimSpace(args.Author) != "" {
		var err error
		if action.TargetAuthor, err = contacts.ParsePerson(args.Author); err != nil {
			return nil, fmt.Errorf("targetAuthor: %w; leave it out to have it looked up", err)
		}
	}
	return s.do(ctx, args.ChannelID, action)
}

// messageArgs name one message.
type messageArgs struct {
	ChannelID string    `json:"channelId" jsonschema:"The chat: signal:dm:<uuid> or signal:group:<id>"`
	MessageID messageID `json:"messageId" jsonschema:"The message's id"`
}

type editArgs struct {
	messageArgs
	Message string `json:"message" jsonschema:"The whole new text, in Markdown"`
}

func (s *Set) edit(ctx context.Context, _ *request, args editArgs) (*result, error) {
	return s.do(ctx, args.ChannelID, outbound.Action{Verb: outbound.Edit, Target: channels.Timestamp(args.MessageID), Text: args.Message})
}

func (s *Set) delete(ctx context.Context, _ *request, args messageArgs) (*result, error) {
	return s.do(ctx, args.ChannelID, outbound.Action{Verb: outbound.Delete, Target: channels.Timestamp(args.MessageID)})
}
