package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/markdown"
)

// A step is one call to the daemon.
type step struct {
	call func(ctx context.Context, daemon *signalcli.Client, to signalcli.Target) (signalcli.Sent, error)
	// entry is what the history gets, less the chat, author and timestamp.
	entry channels.Message
}

func (op *sendOp) plan(ctx context.Context) ([]step, error) {
	switch op.action.Verb {
	case Send:
		return op.planSend(ctx)
	case React:
		return op.planReaction(ctx)
	case Edit:
		return op.planEdit(ctx)
	case Delete:
		return op.planDelete()
	case CreatePoll:
		return op.planPoll(ctx)
	case Vote:
		return op.planVote(ctx)
	case ClosePoll:
		return op.planClosePoll()
	}
	if op.action.Verb.changesGroup() {
		return op.planGroup()
	}
	return nil, fmt.Errorf("there is no action %q", op.action.Verb)
}

func (op *sendOp) planSend(ctx context.Context) ([]step, error) {
	var quote *channels.Quote
	if op.action.Target != 0 {
		op.view.FetchOwnUUID(ctx)
		quoted, err := op.findOne(nil)
		if err != nil {
			return nil, err
		}
		if quoted.Author == "" {
			return nil, errors.New("your own messages can't be quoted until the account is known; leave replyTo out")
		}
		quote = quoteOf(quoted.Message)
	}
	info := op.chatInfo(ctx)
	// A card is one message, and nobody may get its code without its files.
	isSystem, splitBytes := op.options.Role == System, op.service.options.SplitBytes
	if isSystem {
		splitBytes = longTextBytes
	} else if splitBytes > len(op.mark()) {
		splitBytes -= len(op.mark())
	}
	parts, err := splitMessage(op.format(ctx, info), op.action.Files, splitBytes, isSystem)
	var steps []step
	for _, part := range parts {
		steps = append(steps, messageStep(op.marked(part.body), part.files, quote, info.timer))
		quote = nil
	}
	return steps, err
}

func messageStep(body markdown.Text, files []attachments.File, quote *channels.Quote, timer int) step {
	entry := channels.Message{Kind: channels.KindMessage, ExpiresIn: timer, Content: channels.Content{Body: body, Quote: quote}}
	for _, file := range files {
		described := channels.Attachment{Name: file.Name, MIME: file.MIME, Size: file.Size()}
		entry.Attachments = append(entry.Attachments, described)
	}
	return step{entry: entry, call: func(ctx context.Context, daemon *signalcli.Client, to signalcli.Target) (signalcli.Sent, error) {
		out := signalcli.Outgoing{Body: body, Quote: quote, Files: files, VoiceNote: len(files) == 1 && files[0].VoiceNote}
		return daemon.Send(ctx, to, out)
	}}
}

// format converts the action's Markdown and, in a group, its @Names.
func (op *sendOp) format(ctx context.Context, info chatInfo) markdown.Text {
	if op.options.Role == System {
		return markdown.Text{Plain: op.action.Text}
	}
	text := op.action.StyledText()
	if !strings.Contains(text.Plain, "@") || len(info.members) == 0 {
		return text
	}
	var members []markdown.Member
	for _, person := range op.view.WithNames(ctx, info.members) {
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

func (op *sendOp) planReaction(ctx context.Context) ([]step, error) {
	target, author, err := op.targetRef(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkReaction(op.to.chat, op.view.Dir.Self().UUID, target.Author, op.isErased(target)); err != nil {
		return nil, err
	}
	emoji, remove := op.action.Emoji, op.action.Remove
	return []step{{
		entry: channels.Message{Kind: channels.KindReaction, Target: target, Content: channels.Content{Emoji: emoji, Removed: remove}},
		call: func(ctx context.Context, daemon *signalcli.Client, to signalcli.Target) (signalcli.Sent, error) {
			return daemon.React(ctx, to, author, target.Timestamp, emoji, remove)
		},
	}}, nil
}

func (op *sendOp) planEdit(ctx context.Context) ([]step, error) {
	old, err := op.findOne(byAgent)
	if err != nil {
		return nil, err
	}
	edits, err := op.view.Log.CountEdits(op.to.key(), old.Subject())
	if err != nil {
		return nil, err
	}
	body := op.format(ctx, op.chatInfo(ctx))
	if err := cmp.Or(checkEdit(old.Content, edits, body), checkAge(old.Timestamp, time.Now(), op.isNoteToSelf())); err != nil {
		return nil, err
	}
	body = op.marked(body)
	// Signal wants an edit to name the version before it.
	out := signalcli.Outgoing{Body: body, Quote: op.keptQuote(old), Replaces: cmp.Or(old.Revision, old.Timestamp)}
	return []step{{
		entry: channels.Message{Kind: channels.KindEdit, Target: old.Subject(), Content: channels.Content{Body: body}},
		call: func(ctx context.Context, daemon *signalcli.Client, to signalcli.Target) (signalcli.Sent, error) {
			return daemon.Send(ctx, to, out)
		},
	}}, nil
}

func (op *sendOp) planDelete() ([]step, error) {
	old, err := op.findDeletable()
	if err != nil {
		return nil, err
	}
	if err := checkAge(old.Timestamp, time.Now(), op.isNoteToSelf()); err != nil {
		return nil, err
	}
	return []step{{
		entry: channels.Message{Kind: channels.KindDelete, Target: old.Subject()},
		call: func(ctx context.Context, daemon *signalcli.Client, to signalcli.Target) (signalcli.Sent, error) {
			return daemon.Delete(ctx, to, old.Timestamp)
		},
	}}, nil
}
