package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"signal-mcpl/internal/store"
)

// Do is the one door out. It checks an action, records it, and carries it out
// at most once. The recipient is a channel id, a UUID, a number, or "u:" and a
// username.
func (g *Agent) Do(ctx context.Context, recipient string, action Action) Outcome {
	b := g.bridge
	entrance := b.lines.enter(ctx)
	defer entrance.leave()
	if err := entrance.wait(ctx); err != nil {
		return Refusal(err)
	}
	e := &errand{Agent: g, account: b.account(), action: action}
	if err := e.address(ctx, recipient); err != nil {
		return Refusal(err)
	}
	turn := b.lines.join(string(e.to.key()))
	defer turn.leave()
	entrance.leave()
	if err := turn.wait(ctx); err != nil {
		return Refusal(err)
	}
	outcome, err := e.run(ctx)
	if err != nil {
		outcome = Refusal(err)
	}
	// Nobody is there to be told why a scheduled action was refused.
	if !action.Due.IsZero() && outcome.Status == Failed && !e.recorded && !outcome.Repeat && !outcome.Temporary {
		b.check("recording a send", g.RecordRefusal(Recipient{Address: e.to.key()}, action, outcome))
	}
	if outcome.Status != Failed {
		g.actedIn(e.account, e.to.chat)
	}
	b.logger.Debug("sent", "verb", action.Verb, "status", outcome.Status)
	return outcome
}

// An errand is one action on its way to one destination.
type errand struct {
	*Agent
	account *account
	action  Action
	to      destination
	members []destination
	// recipients is how many the daemon should report on.
	recipients int
	parts      []store.Part // that have gone out
	// recorded is set once the sent log has the action.
	recorded bool
}

// address checks the action on its face, and finds out whom it concerns.
func (e *errand) address(ctx context.Context, recipient string) (err error) {
	if err := e.action.check(); err != nil {
		return err
	}
	switch {
	case e.action.Verb == CreateGroup || e.action.Verb == JoinGroup:
		e.to = destination{address: newGroup}
		err = e.options.Scope.permits(e.to)
	case recipient == NoteToSelf && e.options.Role == Clerk:
		e.to = destination{address: NoteToSelf}
	default:
		e.to, err = e.reach(ctx, e.account, recipient)
	}
	if err != nil {
		return err
	}
	for _, name := range e.action.Members {
		member, err := e.reach(ctx, e.account, name)
		if member.chat.IsGroup() {
			return errors.New("a member is a person, not a group")
		}
		if err != nil {
			return err
		}
		e.members = append(e.members, member)
	}
	return nil
}

// run returns an error only if nothing was sent. It starts over if another
// process takes the key first.
func (e *errand) run(ctx context.Context) (Outcome, error) {
	b, record := e.bridge, e.record()
	for {
		if outcome, found, err := e.earlier(ctx, record); found || err != nil {
			return outcome, err
		}
		untrusted, err := e.permit(ctx)
		if err != nil {
			return Outcome{}, err
		}
		steps, err := e.plan(ctx)
		if err != nil {
			return Outcome{}, err
		}
		if len(untrusted) > 0 {
			if outcome, held := b.supervisor.Review(ctx, e.proposal(ctx, untrusted)); held {
				return outcome, nil
			}
		}
		e.recipients = e.countRecipients(ctx)
		start, err := e.account.log.BeginSend(record, store.Conditions{
			SharedKey: e.action.SharedKey, PerMinute: b.options.SendPerMinute, Exempt: clerksVerb,
		})
		switch {
		case err != nil:
			return delay(fmt.Errorf("the send could not be recorded (%w); try again", err), 0), nil
		case start.Wait > 0:
			return delay(fmt.Errorf("this chat has had its %d sends for the minute; "+
				"if you are in a loop, stop, and otherwise wait %d seconds",
				b.options.SendPerMinute, seconds(start.Wait)), start.Wait), nil
		case !start.Taken:
			record.ID, e.recorded = start.ID, true
			return e.finish(record, e.perform(ctx, steps)), nil
		}
	}
}

func (e *errand) finish(record store.Send, outcome Outcome) Outcome {
	var err error
	record.Channel, record.Status = e.to.key(), string(outcome.Status)
	if record.Outcome, err = json.Marshal(outcome); err == nil {
		err = e.account.log.FinishSend(record, e.parts)
	}
	e.bridge.check("recording a send", err)
	return outcome
}

// record describes the send for the log.
func (e *errand) record() store.Send {
	record := store.Send{
		Channel: e.to.key(), Address: e.to.address, Verb: string(e.action.Verb), Agent: e.options.Name, Due: e.action.Due,
	}
	if e.options.Role == Clerk {
		record.Verb = clerksVerb
	}
	if e.action.Key != "" {
		record.Key, record.Digest = e.action.fingerprints()
	}
	return record
}
