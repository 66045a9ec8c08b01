package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/signalcli"
)

const (
	inviteLinkPrefix = "https://signal.group/#"
	maxGroupName     = 100
	maxMembers       = 100
)

func (a Action) checkGroup() error {
	switch {
	case len(a.Members) > maxMembers:
		return fmt.Errorf("one call takes at most %d members", maxMembers)
	case a.Verb == CreateGroup && (a.Text == "" || utf8.RuneCountInString(a.Text) > maxGroupName || strings.ContainsAny(a.Text, "\r\n")):
		return fmt.Errorf("a group's name is one line of 1 to %d characters", maxGroupName)
	case a.Verb == JoinGroup && (!strings.HasPrefix(a.Text, inviteLinkPrefix) || a.Text != channels.OneLine(a.Text, 1000)):
		return errors.New("a group's link starts with " + inviteLinkPrefix)
	case (a.Verb == AddMembers || a.Verb == RemoveMembers) && len(a.Members) == 0:
		return errors.New("name the members")
	}
	return nil
}

func (op *sendOp) planGroup() ([]step, error) {
	if !op.to.chat.IsGroup() && op.to.key() != access.NewGroup {
		return nil, errors.New("that is not a group's channel id")
	}
	return make([]step, 1), nil // one call, with no message
}

// changeGroup makes the call of an action that changes a group.
func (op *sendOp) changeGroup(ctx context.Context) (sent signalcli.Sent, err error) {
	var people []string
	for _, member := range op.members {
		people = append(people, member.recipient())
	}
	switch daemon, group := op.view.Daemon(), op.to.chat; op.action.Verb {
	case CreateGroup:
		sent, err = daemon.UpdateGroup(ctx, "", signalcli.GroupChange{Name: op.action.Text, Add: people})
	case AddMembers:
		sent, err = daemon.UpdateGroup(ctx, group, signalcli.GroupChange{Add: people})
	case RemoveMembers:
		sent, err = daemon.UpdateGroup(ctx, group, signalcli.GroupChange{Remove: people})
	case JoinGroup:
		sent, err = daemon.JoinGroup(ctx, op.action.Text)
	case LeaveGroup:
		sent, err = daemon.QuitGroup(ctx, group, people)
		if err != nil && strings.Contains(err.Error(), "--admin") {
			err = fmt.Errorf("%w; here that means naming the new admins in members", err)
		}
	default:
		sent, err = daemon.UpdateGroup(ctx, group, signalcli.GroupChange{})
	}
	sent.Results = nil // the change stands, whoever could be told
	return sent, err
}

// groupOutcome describes a change to a group that the daemon has accepted.
func (op *sendOp) groupOutcome(ctx context.Context, sent signalcli.Sent) Outcome {
	entered, _ := channels.ParseGroup(sent.Group) // most results have none
	op.to.chat = cmp.Or(entered, op.to.chat)
	outcome := Outcome{Status: Sent, Chat: op.to.chat}
	switch {
	case sent.OnlyRequested:
		outcome.Reason = "You have asked to join. An admin of the group has yet to approve."
	case sent.Timestamp == 0:
		outcome.Reason = "Nothing changed: the group was like that already."
	case op.action.Verb != LeaveGroup && !op.view.Admits(op.to.chat):
		outcome.Reason = "The group is not open to you until the operator lists it, or somebody who is listed speaks in it."
	}
	if verb := op.action.Verb; (verb == CreateGroup || verb == AddMembers) && len(op.members) > 0 {
		outcome.Reason = strings.TrimSpace(op.describeInvited(ctx) + " " + outcome.Reason)
	}
	return outcome
}

// hasAddedAll reports whether the group lists each of the action's members, if only as invited.
func (op *sendOp) hasAddedAll(ctx context.Context) bool {
	group, found := op.view.FetchGroup(ctx, op.to.chat)
	listed := slices.Concat(group.Members, group.Invited)
	return found && !slices.ContainsFunc(op.members, func(member destination) bool { return !slices.ContainsFunc(listed, member.person.Is) })
}

// describeInvited names those who were put into the group and are no members.
// Signal can only invite somebody whose profile key the account lacks.
func (op *sendOp) describeInvited(ctx context.Context) string {
	group, found := op.view.FetchGroup(ctx, op.to.chat)
	if !found {
		return "Some may only be invited; signal_list_groups shows who is a member."
	}
	var invited []string
	for _, member := range op.members {
		if !slices.ContainsFunc(group.Members, member.person.Is) {
			invited = append(invited, member.address)
		}
	}
	if len(invited) == 0 {
		return ""
	}
	return "Only invited, and without the group's messages until they accept: " + strings.Join(invited, ", ") + "."
}
