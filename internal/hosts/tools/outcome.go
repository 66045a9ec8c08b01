package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/outbound"
)

const (
	// approvalWait is under the minute after which hosts end a call.
	approvalWait  = 45 * time.Second
	maxRecipients = 50
	// maxNamedMissed keeps the outcome in a large group within a result.
	maxNamedMissed = 30
)

// do reports an outcome. One that reached somebody is no error, since an error invites sending again.
func (s *Set) do(ctx context.Context, recipient string, action outbound.Action) (*result, error) {
	waiting, cancel := context.WithTimeout(ctx, approvalWait)
	defer cancel()
	outcome := s.awaitRepeat(waiting, s.agent.Do(ctx, recipient, action))
	if outcome.Status == outbound.Failed || outcome.Status == outbound.Unknown {
		return nil, errors.New(outcome.Reason)
	}
	outcome.Missed = truncateNames(maxNamedMissed, outcome.Missed)
	return jsonResult(outcome), nil
}

// awaitRepeat lets the first call for an approval return at once, and a repeat wait for the decision.
func (s *Set) awaitRepeat(ctx context.Context, outcome outbound.Outcome) outbound.Outcome {
	if outcome.Repeat {
		return s.Consent.Await(ctx, outcome)
	}
	return outcome
}

func truncateNames(limit int, names []string) []string {
	if others := len(names) - limit; others > 0 {
		return append(names[:limit:limit], fmt.Sprintf("and %d more", others))
	}
	return names
}

type recipientOutcome struct {
	Recipient string `json:"recipient"`
	outbound.Outcome
}

type outcomes struct {
	Results []recipientOutcome `json:"results"`
	// Retry lists those who surely didn't get it.
	Retry []string `json:"retry,omitempty"`
}

// doForEach takes a chat once, however often and however it is spelt.
func (s *Set) doForEach(ctx context.Context, recipients []string, action outbound.Action) (*result, error) {
	if len(recipients) > maxRecipients {
		return nil, fmt.Errorf("nothing was sent: one call takes at most %d recipients", maxRecipients)
	}
	waiting, cancel := context.WithTimeout(ctx, approvalWait)
	defer cancel()
	action.SharedKey = action.Key != ""
	var all outcomes
	var reached []channels.ID
	names := &resolver{view: s.agent.View(), sending: true}
	for _, given := range recipients {
		label := channels.OneLine(given[:min(len(given), maxAddressBytes)], 80)
		recipient, err := names.chat(ctx, given)
		if err != nil {
			all.Results = append(all.Results, recipientOutcome{label, outbound.Refusal(err)})
			continue
		}
		to, err := s.agent.Locate(ctx, recipient)
		if err == nil && slices.Contains(reached, to.Address) {
			continue
		}
		outcome := s.agent.Do(ctx, recipient, action)
		reached = append(reached, to.Address, outcome.Chat)
		all.Results = append(all.Results, recipientOutcome{label, outcome})
	}
	for i, r := range all.Results {
		outcome := s.awaitRepeat(waiting, r.Outcome)
		outcome.Missed = truncateNames(maxNamedMissed/len(all.Results), outcome.Missed)
		if all.Results[i].Outcome = outcome; outcome.Status == outbound.Failed {
			all.Retry = append(all.Retry, r.Recipient)
		}
	}
	answer := jsonResult(all)
	answer.IsError = len(all.Retry) == len(all.Results)
	names.report(answer)
	return answer, nil
}
