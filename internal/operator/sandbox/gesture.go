package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/signalsim"
	"signal-mcpl/markdown"
)

// Signal's own limits.
const (
	maxTextBytes   = 64 << 10
	maxPollOptions = 10
)

// A gesture is what somebody does on a phone, as the page reports it.
type gesture struct {
	// Kind is send, sticker, edit, delete, react, poll, vote, close-poll, typing or stop-typing; or answer, which plays the agent.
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
	// Late is for a message that took an hour to arrive.
	Late     bool     `json:"late"`
	Options  []string `json:"options"`
	Multiple bool     `json:"multiple"`
	Choices  []int    `json:"choices"`
}

// age is how long ago the message was written.
func (g gesture) age() time.Duration {
	if g.Late {
		return time.Hour
	}
	return 0
}

// address returns an empty message from the gesture's phone to its chat.
func (g gesture) address(chats []chat) (signalsim.Message, chat, error) {
	i := slices.IndexFunc(chats, func(c chat) bool { return c.ID == g.Chat && slices.Contains(c.Writers, g.From) })
	if i < 0 {
		return signalsim.Message{}, chat{}, errors.New("that person is not in that chat")
	}
	m := signalsim.Message{From: person(g.From), Group: g.Chat.Group()}
	if isAgent(m.From) && !chats[i].Group {
		m.To = person(string(g.Chat.Person()))
	}
	return m, chats[i], nil
}

// message returns what the phone sends, or why a phone wouldn't. The target may be nil.
func (g gesture) message(chats []chat, target *bubble) (signalsim.Message, error) {
	m, in, err := g.address(chats)
	if err != nil {
		return m, err
	}
	standalone := (g.Kind == "send" && g.Target == 0) || g.Kind == "poll" || g.Kind == "sticker"
	if !standalone && (target == nil || target.Chat != g.Chat || target.Deleted) {
		return m, errors.New("that message is no longer there")
	}
	if slices.Contains([]string{"edit", "delete", "close-poll"}, g.Kind) && target.Author != g.From {
		return m, errors.New("only its author can change a message")
	}

	switch g.Kind {
	case "send":
		m.Quote, m.Attachments = target.quote(), g.attachments()
		err = g.write(&m, in)
	case "sticker":
		m.Sticker = new(smiley())
	case "edit":
		m.EditOf = cmp.Or(target.Edited, target.Timestamp)
		err = g.write(&m, in)
	case "delete":
		m.Delete = target.Timestamp
	case "react":
		m.Reaction = &signalsim.Reaction{
			Emoji: g.Text, Author: person(target.Author), Timestamp: target.Timestamp, Remove: target.Reactions[g.From] == g.Text,
		}
		if g.Text == "" {
			err = errors.New("a reaction is an emoji")
		}
	case "poll":
		m.Poll, err = g.poll()
	case "vote":
		m.Vote = &signalsim.Vote{Author: person(target.Author), Timestamp: target.Timestamp, Options: g.Choices, Count: target.revision}
		err = target.Poll.check(g.Choices)
	case "close-poll":
		m.ClosePoll, err = target.Timestamp, target.Poll.check(nil)
	default:
		err = fmt.Errorf("a phone can't %q", g.Kind)
	}
	return m, err
}

// write takes Markdown in place of a phone's formatting menu, and names in place of its @ menu.
func (g gesture) write(m *signalsim.Message, in chat) error {
	typed := strings.TrimSpace(strings.ReplaceAll(g.Text, "\r\n", "\n"))
	switch {
	case typed == "" && len(m.Attachments) == 0:
		return errors.New("the message is empty")
	case len(typed) > maxTextBytes:
		return errors.New("the text is over 64 KiB")
	}
	body := markdown.Parse(typed)
	if in.Group {
		var members []markdown.Member
		for _, uuid := range in.Writers {
			members = append(members, markdown.Member{UUID: uuid, Name: person(uuid).Name})
		}
		body = body.WithMentions(members)
	}
	m.Text, m.Styles, m.Mentions = toSignal(body)
	return nil
}

func (g gesture) attachments() (files []signalsim.Attachment) {
	for _, file := range g.Files {
		if strings.HasPrefix(file.Type, "audio/") {
			file.Name = "" // as a phone sends a voice note
		}
		files = append(files, signalsim.Attachment{
			ContentType: cmp.Or(file.Type, "application/octet-stream"), Filename: file.Name, Data: file.Data,
		})
	}
	return files
}

func (g gesture) poll() (*signalsim.Poll, error) {
	poll := &signalsim.Poll{Question: strings.TrimSpace(g.Text), AllowMultiple: g.Multiple}
	for _, option := range g.Options {
		if option = strings.TrimSpace(option); option != "" {
			poll.Options = append(poll.Options, option)
		}
	}
	if poll.Question == "" || len(poll.Options) < 2 || len(poll.Options) > maxPollOptions {
		return nil, errors.New("a poll has a question, and from 2 to 10 options")
	}
	return poll, nil
}
