package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/signalcli"
	"signal-mcpl/markdown"
)

// A step is one call to the daemon.
type step struct {
	call func(ctx context.Context, daemon *signalcli.Client, to signalcli.Target) (signalcli.Sent, error)
	// entry is what the history gets, less the chat, author and timestamp.
	entry channels.Message
}

func (e *errand) plan(ctx context.Context) ([]step, error) {
	switch e.action.Verb {
	case Send:
		return e.planSend(ctx)
	case React:
		return e.planReaction()
	case Edit:
		return e.planEdit(ctx)
	case Delete:
		return e.planDelete()
	case CreatePoll:
		return e.planPoll(ctx)
	case Vote:
		return e.planVote(ctx)
	case ClosePoll:
		return e.planClosePoll()
	}
	if e.action.Verb.changesGroup() {
		return e.planGroup()
	}
	return nil, fmt.Errorf("there is no action %q", e.action.Verb)
}

func (e *errand) planSend(ctx context.Context) ([]step, error) {
	var quote *channels.Quote
	if e.action.Target != 0 {
		e.bridge.learnOwnUUID(ctx, e.account)
		quoted, err := e.findOne(nil)
		if err != nil {
			return nil, err
		}
		if quoted.Author == "" {
			return nil, errors.New("your own messages can't be quoted until the account is known; leave replyTo out")
		}
		quote = quoteOf(quoted.Message)
	}
	now := e.bridge.survey(ctx, e.account, e.to)
	// A clerk's card is one message, and nobody may get its code without its files.
	isClerk, splitBytes := e.options.Role == Clerk, e.bridge.options.SplitBytes
	if isClerk {
		splitBytes = longTextBytes
	}
	parts, err := splitMessage(e.format(ctx, now), e.action.Files, splitBytes, isClerk)
	var steps []step
	for _, part := range parts {
		steps = append(steps, messageStep(part.body, part.files, quote, now.timer))
		quote = nil
	}
	return steps, err
}

// at returns the zero value past the end of a list.
func at[T any](list []T, i int) (item T) {
	if i < len(list) {
		item = list[i]
	}
	return item
}

func messageStep(body markdown.Text, files []attachments.File, quote *channels.Quote, timer int) step {
	entry := channels.Message{Kind: channels.KindMessage, ExpiresIn: timer, Content: channels.Content{Body: body, Quote: quote}}
	for _, file := range files {
		described := channels.Attachment{Name: file.Name, MIME: file.MIME, Size: int64(len(file.Data))}
		entry.Attachments = append(entry.Attachments, described)
	}
	return step{entry: entry, call: func(ctx context.Context, daemon *signalcli.Client, to signalcli.Target) (signalcli.Sent, error) {
		out := signalcli.Outgoing{Body: body, Quote: quote}
		for _, file := range files {
			out.Files = append(out.Files, file.DataURI())
		}
		return daemon.Send(ctx, to, out)
	}}
}

// format converts the action's Markdown and, in a group, its @Names.
func (e *errand) format(ctx context.Context, now circumstances) markdown.Text {
	if e.options.Role == Clerk {
		return markdown.Text{Plain: e.action.Text}
	}
	text := markdown.Parse(strings.TrimRight(strings.TrimLeft(e.action.Text, "\r\n"), " \t\r\n"))
	if !strings.Contains(text.Plain, "@") || len(now.members) == 0 {
		return text
	}
	var members []markdown.Member
	for _, person := range e.bridge.withNames(ctx, e.account, now.members) {
		if person.Name == "" {
			continue
		}
		members = append(members, markdown.Member{UUID: string(person.UUID), Name: person.Name})
		// The agent may also write a name as it was shown, with what tells namesakes apart.
		for _, namesake := range []bool{false, true} {
			members = append(members, markdown.Member{
				UUID: string(person.UUID), Name: channels.DisplayName(channels.Direct(person.UUID), person.Name, namesake),
			})
		}
	}
	return text.WithMentions(members)
}

func (e *errand) planReaction() ([]step, error) {
	target, author, err := e.targetRef()
	if err != nil {
		return nil, err
	}
	if err := checkReaction(e.to.chat, e.account.dir.Self().UUID, target.Author, e.isErased(target)); err != nil {
		return nil, err
	}
	emoji, remove := e.action.Emoji, e.action.Remove
	return []step{{
		entry: channels.Message{Kind: channels.KindReaction, Target: target, Content: channels.Content{Emoji: emoji, Removed: remove}},
		call: func(ctx context.Context, daemon *signalcli.Client, to signalcli.Target) (signalcli.Sent, error) {
			return daemon.React(ctx, to, author, target.Timestamp, emoji, remove)
		},
	}}, nil
}

func (e *errand) planEdit(ctx context.Context) ([]step, error) {
	old, err := e.findOne(byAgent)
	if err != nil {
		return nil, err
	}
	edits, err := e.account.log.CountEdits(e.to.key(), old.Subject())
	if err != nil {
		return nil, err
	}
	body := e.format(ctx, e.bridge.survey(ctx, e.account, e.to))
	if err := cmp.Or(checkEdit(old.Content, edits, body), checkAge(old.Timestamp, time.Now(), e.isNoteToSelf())); err != nil {
		return nil, err
	}
	// Signal wants an edit to name the version before it.
	out := signalcli.Outgoing{Body: body, Quote: e.keptQuote(old), Replaces: cmp.Or(old.Revision, old.Timestamp)}
	return []step{{
		entry: channels.Message{Kind: channels.KindEdit, Target: old.Subject(), Content: channels.Content{Body: body}},
		call: func(ctx context.Context, daemon *signalcli.Client, to signalcli.Target) (signalcli.Sent, error) {
			return daemon.Send(ctx, to, out)
		},
	}}, nil
}

func (e *errand) planDelete() ([]step, error) {
	old, err := e.findDeletable()
	if err != nil {
		return nil, err
	}
	if err := checkAge(old.Timestamp, time.Now(), e.isNoteToSelf()); err != nil {
		return nil, err
	}
	return []step{{
		entry: channels.Message{Kind: channels.KindDelete, Target: old.Subject()},
		call: func(ctx context.Context, daemon *signalcli.Client, to signalcli.Target) (signalcli.Sent, error) {
			return daemon.Delete(ctx, to, old.Timestamp)
		},
	}}, nil
}
