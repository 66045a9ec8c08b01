package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/store"
	"signal-mcpl/markdown"
)

func (op *sendOp) planPoll(ctx context.Context) ([]step, error) {
	question := op.action.Text
	if strings.TrimSpace(question) != "" {
		question = op.marked(markdown.Text{Plain: question}).Plain
	}
	poll, err := plainPoll(question, op.action.Options, op.action.Multiple)
	if err != nil {
		return nil, err
	}
	timer, _ := op.chatInfo(ctx)
	m := channels.Message{Kind: channels.KindMessage, ExpiresIn: timer, Content: channels.Content{Poll: &poll}}
	return []step{{Message: m}}, nil
}

func isPoll(e store.Entry) error {
	if e.Poll == nil {
		return errors.New("that message is not a poll")
	}
	return nil
}

func (op *sendOp) planVote(ctx context.Context) ([]step, error) {
	op.view.FetchOwnUUID(ctx)
	poll, err := op.findOne(isPoll)
	if err != nil {
		return nil, err
	}
	choices, err := choicesIn(*poll.Poll, op.action.Options)
	if err != nil {
		return nil, err
	}
	state, err := op.view.Log.PollState(op.to.key(), poll.Subject())
	switch {
	case state.Closed:
		return nil, errors.New("that poll is closed")
	case poll.Author == "":
		return nil, errors.New("you can't vote in your own poll until the account is known, " +
			"from SIGNAL_ACCOUNT or the first message")
	}
	// Phones ignore a vote whose count is not above the last, which may be one that never reported back.
	unsure, unreadable := op.view.Log.CountUnknown(op.to.key(), string(Vote))
	m := channels.Message{Kind: channels.KindVote, Target: poll.Subject(), Content: channels.Content{Choices: choices}}
	return []step{{Message: m, VoteCount: state.OwnVotes + unsure + 1}}, cmp.Or(err, unreadable)
}

func choicesIn(poll channels.Poll, wanted []string) ([]int, error) {
	var choices []int
	for _, option := range wanted {
		index, ok := poll.Choice(option)
		if !ok {
			index, ok = poll.Choice(plainOption(option))
		}
		if !ok {
			return nil, fmt.Errorf("%q is not an option: give its text, or its number from 1 to %d",
				channels.OneLine(option, 100), len(poll.Options))
		}
		if !slices.Contains(choices, index) {
			choices = append(choices, index)
		}
	}
	switch {
	case len(choices) == 0:
		return nil, errors.New("name the option to vote for")
	case len(choices) > 1 && !poll.Multiple:
		return nil, errors.New("that poll takes one choice")
	}
	return choices, nil
}

func (op *sendOp) planClosePoll() ([]step, error) {
	poll, err := op.findOne(func(e store.Entry) error { return cmp.Or(isPoll(e), byAgent(e)) })
	return []step{{Message: channels.Message{Kind: channels.KindPollEnd, Target: poll.Subject()}}}, err
}
