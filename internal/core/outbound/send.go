package outbound

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"signal-mcpl/attachments"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/store"
)

// Do checks an action, records it, and carries it out at most once. The recipient
// is a channel id, a UUID, a number, or "u:" and a username. Every failure is an
// [Outcome], and only one that is [Failed] is safe to try again.
func (s *Sender) Do(ctx context.Context, recipient string, action Action) Outcome {
	op := &sendOp{Sender: s, action: action}
	defer op.closePictures()
	slot, err := op.joinChat(ctx, recipient)
	if err != nil {
		return Refusal(err)
	}
	defer slot.leave()
	if err := slot.wait(ctx); err != nil {
		return Refusal(err)
	}
	if s.options.StillNeeded != nil && !s.options.StillNeeded() {
		return Refusal(errors.New("it was withdrawn while it waited for its turn"))
	}
	outcome, err := op.run(ctx)
	if err != nil {
		outcome = Refusal(err)
	}
	// Nobody is there to be told why a scheduled action was refused.
	if !action.Due.IsZero() && outcome.Status == Failed && !op.recorded && !outcome.Repeat && !outcome.Temporary {
		s.logger.LogIfError("recording a send", s.RecordRefusal(Recipient{Address: op.to.key()}, action, outcome))
	}
	if outcome.Status != Failed && s.options.Done != nil {
		s.options.Done(op.to.chat, action)
	}
	s.logger.Debug("sent", "verb", action.Verb, "status", outcome.Status)
	return op.withUnreadPictures(outcome)
}

// A sendOp is one action on its way to one destination.
type sendOp struct {
	*Sender
	view    access.View
	action  Action
	to      destination
	members []destination
	// recipients is how many the daemon should report on.
	recipients int
	parts      []store.Part // that have gone out
	// recorded is set once the sent log has the action.
	recorded bool
	// pictures are the files that were made of the text's images.
	pictures []attachments.File
	// unreadPictures says why some of the text's images are no files.
	unreadPictures []error
}

// joinChat addresses the action in order of arrival, and returns its slot in its chat's queue.
// While one is slow to address, the others wait only for those that spell their recipient alike.
func (op *sendOp) joinChat(ctx context.Context, recipient string) (*queueSlot, error) {
	queues := &op.service.queues
	arrival, reserved := ctx.Value(slotKey{}).(*queueSlot)
	if !reserved {
		arrival = queues.join(arrivalQueue)
	}
	defer arrival.leave()
	if err := arrival.wait(ctx); err != nil {
		return nil, err
	}
	given, _ := parseRecipient(recipient) // address reports the error
	addressing, alike := queues.join(addressingQueue), queues.join(addressingQueue+" "+given.address)
	defer addressing.leave()
	defer alike.leave()
	if async.IsClosed(addressing.first) {
		defer time.AfterFunc(slowCall, arrival.leave).Stop()
	} else {
		arrival.leave()
	}
	if err := alike.wait(ctx); err != nil {
		return nil, err
	}
	op.view = op.currentView()
	if err := op.address(ctx, recipient); err != nil {
		return nil, err
	}
	return queues.join(string(op.to.key())), nil
}

// address validates the action, and finds out whom it concerns.
func (op *sendOp) address(ctx context.Context, recipient string) (err error) {
	if err := op.prepare(); err != nil {
		return err
	}
	if err := op.action.check(); err != nil {
		return err
	}
	switch {
	case op.action.Verb == CreateGroup || op.action.Verb == JoinGroup:
		op.to = destination{address: string(access.NewGroup)}
		err = op.view.CheckScope(access.NewGroup)
	case recipient == NoteToSelf && op.options.Role == System:
		op.to = destination{address: NoteToSelf}
	default:
		op.to, err = locate(ctx, op.view, recipient)
	}
	if err != nil {
		return err
	}
	for _, name := range op.action.Members {
		member, err := locate(ctx, op.view, name)
		if member.chat.IsGroup() {
			return errors.New("a member is a person, not a group")
		}
		if err != nil {
			return err
		}
		op.members = append(op.members, member)
	}
	return nil
}

// run returns an error only if nothing was sent. It starts over if another
// process takes the key first.
func (op *sendOp) run(ctx context.Context) (Outcome, error) {
	record, err := op.record()
	if err != nil {
		return Outcome{}, err
	}
	for {
		if outcome, err := op.earlierOutcome(ctx, record); outcome.Repeat || err != nil {
			return outcome, err
		}
		untrusted, err := op.authorize(ctx)
		if err != nil {
			return Outcome{}, err
		}
		steps, err := op.plan(ctx)
		if err != nil {
			return Outcome{}, err
		}
		if err := op.checkUnchanged(steps); err != nil {
			return Outcome{}, err
		}
		if len(untrusted) > 0 {
			if outcome, held := op.service.approver.Review(ctx, op.proposal(ctx, untrusted)); held {
				return outcome, nil
			}
		}
		op.recipients = op.countRecipients(ctx)
		start, err := op.view.Log.BeginSend(record, store.SendLimits{
			SharedKey: op.action.SharedKey, PerMinute: op.service.options.SendPerMinute, Exempt: noticeVerb,
		})
		switch {
		case err != nil:
			return temporaryRefusal(fmt.Errorf("the send could not be recorded (%w); try again", err), 0), nil
		case start.Wait > 0:
			return temporaryRefusal(fmt.Errorf("this chat has had its %d sends for the minute; "+
				"if you are in a loop, stop, and otherwise wait %d seconds",
				op.service.options.SendPerMinute, seconds(start.Wait)), start.Wait), nil
		case !start.Taken:
			record.ID, op.recorded = start.ID, true
			outcome := op.perform(ctx, steps)
			record.Channel, record.Status, record.Outcome = op.to.key(), string(outcome.Status), outcome.encode()
			op.logger.LogIfError("recording a send", op.view.Log.FinishSend(record, op.parts))
			return outcome, nil
		}
	}
}

// checkUnchanged keeps a send of several messages from stopping halfway at a file that changed while it waited.
func (op *sendOp) checkUnchanged(steps []step) error {
	if len(steps) > 1 {
		for _, file := range op.action.Files {
			if _, err := file.WriteTo(io.Discard); err != nil {
				return err
			}
		}
	}
	return nil
}

// record describes the send for the log.
func (op *sendOp) record() (record store.Send, err error) {
	record = store.Send{
		Channel: op.to.key(), Address: op.to.address, Verb: string(op.action.Verb), Agent: op.options.Name, Due: op.action.Due,
	}
	if op.options.Role == System {
		record.Verb = noticeVerb
	}
	if op.action.Key != "" {
		record.Key, record.Digest, err = op.action.fingerprints()
	}
	return record, err
}
