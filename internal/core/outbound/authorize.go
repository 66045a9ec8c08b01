package outbound

import (
	"context"
	"slices"
)

// DryRun returns why [Sender.Do] would refuse an action right now,
// or whether it would need an owner's approval. It sends nothing.
func (s *Sender) DryRun(ctx context.Context, recipient string, action Action) (needsApproval bool, err error) {
	op := &sendOp{Sender: s, view: s.currentView(), action: action}
	defer op.closePictures()
	if err := op.address(ctx, recipient); err != nil {
		return false, err
	}
	untrusted, err := op.authorize(ctx)
	if err == nil {
		_, err = op.plan(ctx)
	}
	return slices.ContainsFunc(untrusted, func(d destination) bool { return !op.view.IsApproved(d.key()) }), err
}

// authorize applies the send policy, and returns whom an owner would have to approve.
func (op *sendOp) authorize(ctx context.Context) (untrusted []destination, err error) {
	if err := op.checkModes(); err != nil || op.Role() == System {
		return nil, err
	}
	op.view.PrepareToSend(ctx)
	if approver := op.service.approver; approver != nil && op.view.IsOwner(op.to.person) {
		if err := approver.Check(op.to.chat, op.action); err != nil {
			return nil, err
		}
	}
	if op.Role() == Approved {
		return nil, nil
	}
	for _, d := range op.writtenTo() {
		if needed, err := op.view.NeedsApproval(d.chat, d.person); err != nil {
			return nil, err
		} else if needed {
			untrusted = append(untrusted, d)
		}
	}
	return untrusted, nil
}

// checkModes binds every role. [NoteToSelf] names no chat, so it has no mode.
func (op *sendOp) checkModes() error {
	check := op.view.CheckMode
	if op.Role() == System {
		check = op.view.CheckNotice
	}
	for _, d := range op.writtenTo() {
		if err := check(d.chat, d.person); err != nil && d.address != NoteToSelf {
			return err
		}
	}
	return nil
}

// writtenTo returns everybody whom the action would reach anew.
func (op *sendOp) writtenTo() []destination {
	switch op.action.Verb {
	case CreateGroup:
		return op.members
	case AddMembers:
		return append(slices.Clone(op.members), op.to)
	}
	return []destination{op.to}
}
