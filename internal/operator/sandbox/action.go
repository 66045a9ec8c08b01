package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/signalsim"
	"signal-mcpl/markdown"
)

// Signal's own limits.
const (
	maxTextBytes   = 64 << 10
	maxPollOptions = 10
)

// A phoneAction is what somebody does on a phone, as the page reports it.
type phoneAction struct {
	// Kind is send, edit, delete, react, poll, vote or close-poll.
	Kind string      `json:"kind"`
	Chat channels.ID `json:"chat"`
	From string      `json:"from"`
	// Target is the id of the bubble that is quoted or acted on.
	Target int `json:"target"`
	// Text is a message in Markdown, a poll's question, or a reaction.
	Text  string `json:"text"`
	Files []struct {
		Name string `json:"name"`
		Type string `json:"type"`
		Data []byte `json:"data"`
	} `json:"files"`
	Options  []string `json:"options"`
	Multiple bool     `json:"multiple"`
	Choices  []int    `json:"choices"`
}

// message returns what the phone sends, or why a phone wouldn't. The target may be nil.
func (a phoneAction) message(chats []chat, target *bubble) (signalsim.Message, error) {
	in := slices.IndexFunc(chats, func(c chat) bool { return c.ID == a.Chat && slices.Contains(c.Writers, a.From) })
	if in < 0 {
		return signalsim.Message{}, errors.New("that person is not in that chat")
	}
	m := signalsim.Message{From: person(a.From), Group: a.Chat.Group()}
	standalone := (a.Kind == "send" && a.Target == 0) || a.Kind == "poll"
	if !standalone && (target == nil || target.Chat != a.Chat || target.Deleted) {
		return m, errors.New("that message is no longer there")
	}
	if slices.Contains([]string{"edit", "delete", "close-poll"}, a.Kind) && target.Author != a.From {
		return m, errors.New("only its author can change a message")
	}

	var err error
	switch a.Kind {
	case "send":
		m.Quote, m.Attachments = target.quote(), a.attachments()
		err = a.write(&m, chats[in])
	case "edit":
		m.EditOf = cmp.Or(target.Edited, target.Timestamp)
		err = a.write(&m, chats[in])
	case "delete":
		m.Delete = target.Timestamp
	case "react":
		m.Reaction = &signalsim.Reaction{
			Emoji: a.Text, Author: person(target.Author), Timestamp: target.Timestamp, Remove: target.Reactions[a.From] == a.Text,
		}
		if a.Text == "" {
			err = errors.New("a reaction is an emoji")
		}
	case "poll":
		m.Poll, err = a.poll()
	case "vote":
		m.Vote = &signalsim.Vote{Author: person(target.Author), Timestamp: target.Timestamp, Options: a.Choices, Count: target.revision}
		err = target.Poll.check(a.Choices)
	case "close-poll":
		m.ClosePoll, err = target.Timestamp, target.Poll.check(nil)
	default:
		err = fmt.Errorf("a phone can't %q", a.Kind)
	}
	return m, err
}

// write takes Markdown in place of a phone's formatting menu, and names in place of its @ menu.
func (a phoneAction) write(m *signalsim.Message, in chat) error {
	typed := strings.TrimSpace(strings.ReplaceAll(a.Text, "\r\n", "\n"))
	switch {
	case typed == "" && len(m.Attachments) == 0:
		return errors.New("the message is empty")
	case len(typed) > maxTextBytes:
		return errors.New("the text is over 64 KiB")
	}
	body := markdown.Parse(typed)
	if in.Group {
		members := []markdown.Member{{UUID: agent().UUID, Name: agent().Name}}
		for _, uuid := range in.Writers {
			members = append(members, markdown.Member{UUID: uuid, Name: person(uuid).Name})
		}
		body = body.WithMentions(members)
	}
	m.Text, m.Styles, m.Mentions = toSignal(body)
	return nil
}

func (a phoneAction) attachments() (files []signalsim.Attachment) {
	for _, file := range a.Files {
		files = append(files, signalsim.Attachment{
			ContentType: cmp.Or(file.Type, "application/octet-stream"), Filename: file.Name, Data: file.Data,
		})
	}
	return files
}

func (a phoneAction) poll() (*signalsim.Poll, error) {
	poll := &signalsim.Poll{Question: strings.TrimSpace(a.Text), AllowMultiple: a.Multiple}
	for _, option := range a.Options {
		if option = strings.TrimSpace(option); option != "" {
			poll.Options = append(poll.Options, option)
		}
	}
	if poll.Question == "" || len(poll.Options) < 2 || len(poll.Options) > maxPollOptions {
		return nil, errors.New("a poll has a question, and from 2 to 10 options")
	}
	return poll, nil
}
