package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/outbound"
)

func (s *Set) groupTools() []tool {
	return []tool{
		define(spec{
			name: "signal_group", title: "Manage a group", effect: changes,
			description: "Manage Signal groups. create: name, members. add, remove: channelId, members. join: link. " +
				"accept (an invitation): channelId. leave: channelId, and members as the new admins if you are the last one.",
		}, s.group),
		define(spec{
			name: "signal_poll", title: "Use a poll", effect: sends,
			description: "Use Signal's polls. create: question, options, multiple. vote: messageId, options. close (your own): messageId. " +
				"Votes arrive as messages; to wait for a tally, use signal_ask.",
		}, s.poll),
	}
}

// verbOf reads a tool's action argument.
func verbOf(action string, verbs map[string]outbound.Verb) (outbound.Verb, error) {
	verb, known := verbs[strings.ToLower(strings.TrimSpace(action))]
	if !known {
		return "", fmt.Errorf("action must be one of %s", strings.Join(slices.Sorted(maps.Keys(verbs)), ", "))
	}
	return verb, nil
}

type groupArgs struct {
	Action    string   `json:"action" jsonschema:"create, add, remove, join, accept or leave"`
	ChannelID string   `json:"channelId,omitempty" jsonschema:"Group id or name"`
	Name      string   `json:"name,omitempty" jsonschema:"The new group's name"`
	Members   []string `json:"members,omitempty" jsonschema:"People, as signal_send's recipient"`
	Link      string   `json:"link,omitempty" jsonschema:"https://signal.group/#…"`
}

func (s *Set) group(ctx context.Context, _ *request, args groupArgs) (*result, error) {
	verb, err := verbOf(args.Action, map[string]outbound.Verb{
		"create": outbound.CreateGroup, "add": outbound.AddMembers, "remove": outbound.RemoveMembers,
		"join": outbound.JoinGroup, "accept": outbound.AcceptInvitation, "leave": outbound.LeaveGroup,
	})
	if err != nil {
		return nil, err
	}
	action := outbound.Action{Verb: verb, Members: args.Members}
	switch verb {
	case outbound.CreateGroup:
		action.Text = strings.TrimSpace(args.Name)
	case outbound.JoinGroup:
		action.Text, action.Members = strings.TrimSpace(args.Link), nil
	case outbound.AcceptInvitation:
		action.Members = nil
	}
	if verb != outbound.CreateGroup && verb != outbound.JoinGroup && args.ChannelID == "" {
		return nil, errors.New("give the group's channelId; signal_list_groups has it")
	}
	return s.do(ctx, args.ChannelID, action)
}

type pollArgs struct {
	Action    string    `json:"action" jsonschema:"create, vote or close"`
	ChannelID string    `json:"channelId" jsonschema:"Chat id or name"`
	Question  string    `json:"question,omitempty" jsonschema:"Plain text, up to 200 characters"`
	Options   []string  `json:"options,omitempty" jsonschema:"create: 2 to 10, of up to 100 characters. vote: by text, or number from 1."`
	Multiple  bool      `json:"multiple,omitempty" jsonschema:"Allow several choices"`
	MessageID messageID `json:"messageId,omitempty" jsonschema:"The poll's id"`
}

func (s *Set) poll(ctx context.Context, _ *request, args pollArgs) (*result, error) {
	verb, err := verbOf(args.Action, map[string]outbound.Verb{"create": outbound.CreatePoll, "vote": outbound.Vote, "close": outbound.ClosePoll})
	if err != nil {
		return nil, err
	}
	action := outbound.Action{Verb: verb, Target: channels.Timestamp(args.MessageID)}
	if verb == outbound.CreatePoll {
		action = outbound.Action{Verb: verb, Text: strings.TrimSpace(args.Question), Multiple: args.Multiple}
	}
	for _, option := range args.Options {
		action.Options = append(action.Options, strings.TrimSpace(option))
	}
	return s.do(ctx, args.ChannelID, action)
}
