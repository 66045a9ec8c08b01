package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/hosts/mcpl"
)

const (
	sendTool = "signal_send"
	// channelSendTool has the name after which agent-framework doesn't also post what the model says.
	channelSendTool = "send_message"
)

func (s *Set) sendingTools() []tool {
	const howToWrite = "Markdown becomes Signal styles (also ||spoiler||), @Name mentions a group member, and long text is split. " +
		"If it may have been sent, do not send it again."
	purpose := "Send a Signal message to a person or a group. "
	if s.pushed {
		purpose = "Send a Signal message to several recipients at once. For one chat use send_message: after this tool, " +
			"what you say is posted in the current channel too. "
	}
	return []tool{
		define(spec{
			name: sendTool, title: "Send a message", effect: sends, files: len(s.SendDirs) > 0, description: purpose + howToWrite,
		}, s.send),
		define(spec{
			name: channelSendTool, title: "Send a message", effect: sends, files: len(s.SendDirs) > 0,
			description: "Send a Signal message to a person or a group. What you say in a Signal channel is sent already; " +
				"use this for other chats, a quoted reply or files. " + howToWrite,
		}, s.sendToChannel),
		define(spec{
			name: "signal_react", title: "React", effect: sends,
			description: "React to a Signal message, or take your reaction back.",
		}, s.react),
		define(spec{
			name: "signal_edit", title: "Edit a message", effect: changes,
			description: "Replace the text of a message that you sent in the last 24 hours. It keeps its id.",
		}, s.edit),
		define(spec{
			name: "signal_delete", title: "Delete a message", effect: changes,
			description: "Delete, for everyone, a message that you sent in the last 24 hours.",
		}, s.delete),
	}
}

type sendArgs struct {
	Recipient  string   `json:"recipient,omitempty" jsonschema:"A channel id, UUID, +number, u:name.123, signal.me link or saved contact's name"`
	Recipients []string `json:"recipients,omitempty" jsonschema:"Or up to 50, each sent to apart. Repeat only for those under retry."`
	Message    Content  `json:"message,omitzero" jsonschema:"Markdown. Needed unless there are attachments."`
	sendOptions
}

type sendOptions struct {
	ReplyTo     messageID `json:"replyTo,omitempty" jsonschema:"The id of a message to quote"`
	Attachments []string  `json:"attachments,omitempty" jsonschema:"Each data:image/png;filename=a.png;base64,… or an absolute path in an allowed folder"`
	Key         string    `json:"idempotencyKey,omitempty" jsonschema:"Any unique string. A repeat with it sends nothing twice."`
}

type channelSendArgs struct {
	ChannelID string  `json:"channelId" jsonschema:"A channel id, UUID, +number, u:name.123, signal.me link or saved contact's name"`
	Content   Content `json:"content,omitzero" jsonschema:"Markdown. Needed unless there are attachments."`
	sendOptions
}

func (s *Set) sendToChannel(ctx context.Context, call *request, args channelSendArgs) (*result, error) {
	return s.send(ctx, call, sendArgs{Recipient: args.ChannelID, Message: args.Content, sendOptions: args.sendOptions})
}

func (s *Set) send(ctx context.Context, _ *request, args sendArgs) (*result, error) {
	s.dropRepeatedRecipient(ctx, &args)
	if (args.Recipient == "") == (len(args.Recipients) == 0) {
		return nil, errors.New("nothing was sent: give either a recipient, such as a channel id, or recipients")
	}
	files, err := s.openFiles(args.Attachments)
	for _, file := range files {
		defer file.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was sent: %w", err)
	}
	encoded := 0
	for _, source := range args.Attachments {
		encoded += len(source)
	}
	clear(args.Attachments) // the files have been read from them
	mcpl.FreeCopies(encoded)
	action := outbound.Action{
		Verb: outbound.Send, Text: args.Message.Text, Files: slices.Concat(args.Message.Files, files),
		Target: channels.Timestamp(args.ReplyTo), Key: args.Key,
	}
	if len(args.Recipients) > 0 {
		return s.doForEach(ctx, args.Recipients, action)
	}
	return s.do(ctx, args.Recipient, action)
}

// dropRepeatedRecipient leaves one of recipient and recipients, if the list has the recipient too.
func (s *Set) dropRepeatedRecipient(ctx context.Context, args *sendArgs) {
	if args.Recipient == "" || len(args.Recipients) == 0 || len(args.Recipients) > maxRecipients {
		return
	}
	names := &resolver{view: s.agent.View(), sending: true}
	addressOf := func(given string) string {
		if recipient, err := names.chat(ctx, given); err == nil {
			if to, err := s.agent.Locate(ctx, recipient); err == nil {
				return string(to.Address)
			}
		}
		return given
	}
	one := addressOf(args.Recipient)
	switch others := slices.DeleteFunc(slices.Clone(args.Recipients), func(given string) bool { return addressOf(given) == one }); {
	case len(others) == 0:
		args.Recipients = nil
	case len(others) < len(args.Recipients):
		args.Recipient = ""
	}
}

type reactArgs struct {
	ChannelID string    `json:"channelId" jsonschema:"Chat id or name"`
	Target    messageID `json:"targetTimestamp" jsonschema:"The message's id"`
	Emoji     string    `json:"emoji" jsonschema:"One emoji"`
	Author    string    `json:"targetAuthor,omitempty" jsonschema:"Its author. Looked up if left out."`
	Remove    bool      `json:"remove,omitempty" jsonschema:"Take it back"`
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
	ChannelID string    `json:"channelId" jsonschema:"Chat id or name"`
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
