package outbound

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

const (
	partialGroupAdvice = "The others got it. Do not send it to the group again; write to those who missed it directly, if it matters."
	splitMessageAdvice = "That was one part of a split message. Those in otherParts are unchanged; edit or delete each by its id."
)

// perform takes the steps in order, and stops at the first that reaches nobody.
func (op *sendOp) perform(ctx context.Context, steps []step) Outcome {
	outcome := Outcome{Status: Sent}
	var ids []string
	for i, s := range steps {
		result := op.try(ctx, s)
		// The daemon may invite somebody by number, and then fail on telling them.
		if result.status == Unknown && op.action.Verb == AddMembers && op.hasAddedAll(ctx) {
			return Outcome{Status: Sent, Chat: op.to.chat, Reason: op.describeInvited(ctx)}
		}
		if result.status == Failed || result.status == Unknown {
			outcome.RetryAfterSeconds = seconds(result.retryAfter)
			if i == 0 {
				outcome.Status, outcome.Reason, outcome.Temporary = result.status, result.reason(), result.temporary
			} else {
				outcome.Status, outcome.Reason = Partial, partialReason(steps, i, result)
			}
			break
		}
		if op.action.Verb.changesGroup() {
			return op.groupOutcome(ctx, result.sent)
		}
		op.parts = append(op.parts, partOf(result.sent))
		ids = append(ids, op.recordSent(s.Message, result.sent).String())
		if result.status == Partial {
			outcome.Status = Partial
			outcome.Reason = missedReason(result)
			outcome.Missed = op.appendMissed(ctx, outcome.Missed, result.sent)
		}
	}
	outcome.Chat, outcome.MessageID = op.to.chat, cmp.Or(ids...)
	if len(steps) > 1 {
		outcome.Parts = ids
	}
	if verb := op.action.Verb; len(ids) > 0 && (verb == Edit || verb == Delete) {
		if outcome.OtherParts = op.otherParts(steps[0].Target.Timestamp); outcome.OtherParts != nil {
			outcome.Reason = strings.TrimSpace(outcome.Reason + " " + splitMessageAdvice)
		}
	}
	return outcome
}

// countRecipients returns how many people an action is sent to. For a group that
// the daemon can't list, it is the least that is likely.
func (op *sendOp) countRecipients(ctx context.Context) int {
	if op.action.Verb.changesGroup() {
		return 0
	}
	if op.to.chat.IsGroup() {
		if group, found := op.view.FetchGroup(ctx, op.to.chat); found {
			return len(group.Members) - 1
		}
	}
	return 1
}

func missedReason(result attempt) string {
	reason := partialGroupAdvice
	if result.unreported > 0 {
		reason = fmt.Sprintf("The daemon said nothing of %d member(s), who may have missed it. %s", result.unreported, reason)
	}
	if result.captchaToken != "" {
		reason += " " + captchaAdvice(result.captchaToken) + "."
	}
	return reason
}

func (op *sendOp) otherParts(part channels.Timestamp) (ids []string) {
	parts, err := op.view.Log.PartsWith(op.to.key(), part)
	op.logger.LogIfError("looking up a message's parts", err)
	for _, other := range parts {
		if found, _ := op.view.Find(op.to.key(), other); other != part && len(found) > 0 {
			ids = append(ids, other.String())
		}
	}
	return ids
}

func partOf(sent signalcli.Sent) store.Part {
	part := store.Part{Timestamp: sent.Timestamp}
	for _, r := range sent.Results {
		// A number is the id until its owner is known.
		switch who := cmp.Or(r.To().UUID, channels.UUID(r.To().Number)); {
		case who == "":
		case r.Status == signalcli.Success:
			part.Reached = append(part.Reached, who)
		default:
			part.Missed = append(part.Missed, who)
		}
	}
	return part
}

func partialReason(steps []step, done int, next attempt) string {
	files := 0
	for _, s := range steps[:done] {
		files += len(s.Files)
	}
	reason := fmt.Sprintf("Only the first %d of %d messages went out", done, len(steps))
	if files > 0 {
		reason += fmt.Sprintf(", with the first %d files", files)
	}
	if next.status == Unknown {
		return reason + ". The next may have been sent: " + next.problem + ". Do not repeat any of these."
	}
	return reason + ", because " + next.problem + ". Send only the rest."
}

func (op *sendOp) appendMissed(ctx context.Context, missed []string, sent signalcli.Sent) []string {
	failures := slices.DeleteFunc(slices.Clone(sent.Results), func(r signalcli.Result) bool { return r.Status == signalcli.Success })
	people := make([]channels.Person, len(failures))
	if op.view.Admits(op.to.chat) {
		people = op.view.WithNames(ctx, exslices.CastFunc(failures, signalcli.Result.To))
	}
	for i, person := range people {
		who := "a member"
		if id := cmp.Or(string(person.UUID), person.Number); id != "" {
			who = channels.DisplayName(channels.Direct(person.UUID), person.Name, false) + " (" + id + ")"
		}
		if line := who + ": " + explain(failures[i]); !slices.Contains(missed, line) {
			missed = append(missed, line)
		}
	}
	return missed
}
