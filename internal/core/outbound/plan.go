package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/markdown"
)

// A step is one call to the daemon. Its message is what the history gets, less the chat, author and timestamp.
type step = signalcli.Outgoing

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
	timer, members := op.chatInfo(ctx)
	// A card is one message, and nobody may get its code without its files.
	isSystem, splitBytes := op.options.Role == System, op.service.options.SplitBytes
	if isSystem {
		splitBytes = longTextBytes
	} else if splitBytes > len(op.mark()) {
		splitBytes -= len(op.mark())
	}
	steps, err := splitMessage(op.format(ctx, members), op.action.Files, splitBytes, isSystem)
	for i := range steps {
		s := &steps[i]
		s.Kind, s.ExpiresIn = channels.KindMessage, timer
		s.Body, s.Quote = op.marked(s.Body), quote
		for _, file := range s.Files {
			s.Attachments = append(s.Attachments, channels.Attachment{Name: file.Name, MIME: file.MIME, Size: file.Size()})
		}
		quote = nil
	}
	return steps, err
}

// format converts the action's Markdown and, in a group, its @Names.
func (op *sendOp) format(ctx context.Context, people []channels.Person) markdown.Text {
	if op.options.Role == System {
		return markdown.Text{Plain: op.action.Text}
	}
	text := op.action.StyledText()
	if !strings.Contains(text.Plain, "@") || len(people) == 0 {
		return text
	}
	var members []markdown.Member
	for _, person := range op.view.WithNames(ctx, people) {
		if person.Name == "" {
			continue
		}
		// The agent may also write a name as it was shown, with what tells namesakes apart.
		id := channels.Direct(person.UUID)
		for _, name := range []string{person.Name, channels.DisplayName(id, person.Name, false), channels.DisplayName(id, person.Name, true)} {
			members = append(members, markdown.Member{UUID: string(person.UUID), Name: name})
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
	m := channels.Message{Kind: channels.KindReaction, Target: target}
	m.Emoji, m.Removed = op.action.Emoji, op.action.Remove
	return []step{{Message: m, TargetAuthor: author}}, nil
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
	_, members := op.chatInfo(ctx)
	body := op.format(ctx, members)
	if err := cmp.Or(checkEdit(old.Content, edits, body), checkAge(old.Timestamp, time.Now(), op.to.isSelf(op.view))); err != nil {
		return nil, err
	}
	m := channels.Message{Kind: channels.KindEdit, Target: old.Subject()}
	m.Body, m.Quote = op.marked(body), op.keptQuote(old)
	// Signal wants an edit to name the version before it.
	return []step{{Message: m, Replaces: cmp.Or(old.Revision, old.Timestamp)}}, nil
}

func (op *sendOp) planDelete() ([]step, error) {
	old, err := op.findDeletable()
	if err != nil {
		return nil, err
	}
	m := channels.Message{Kind: channels.KindDelete, Target: old.Subject()}
	return []step{{Message: m}}, checkAge(old.Timestamp, time.Now(), op.to.isSelf(op.view))
}
