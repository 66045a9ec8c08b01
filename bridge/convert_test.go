package bridge

import (
	"cmp"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/signalcli"
)

func TestConvertersLoseNoReleasedField(t *testing.T) {
	checkConverter(t, Options.internal)
	checkConverter(t, AgentOptions.internal)
	checkConverter(t, Action.internal)
	checkConverter(t, Outcome.internal)
	checkConverter(t, Budget.internal)
	checkConverter(t, WaitOptions.internal)
	checkConverter(t, Query.internal)
	checkConverter(t, Verdict.internal)

	checkConverter(t, actionOf)
	checkConverter(t, outcomeOf)
	checkConverter(t, traceOf)
	checkConverter(t, deliveryOf)
	checkConverter(t, leaseOf)
	checkConverter(t, pageOf)
	checkConverter(t, conversationOf)
	checkConverter(t, groupOf)
	checkConverter(t, rosterEntryOf)
	checkConverter(t, arrivalOf)
	checkConverter(t, proposalOf)
}

// A supervisor is given these and hands them back, so an internal field may not be lost either.
func TestActionsAndOutcomesComeBackWhole(t *testing.T) {
	var action outbound.Action
	fill(reflect.ValueOf(&action).Elem())
	assert.Equal(t, action, actionOf(action).internal())
	var outcome outbound.Outcome
	fill(reflect.ValueOf(&outcome).Elem())
	assert.Equal(t, outcome, outcomeOf(outcome).internal())
}

// The converters cast these, so their values must agree.
func TestConstantsAreTheSameOnBothSides(t *testing.T) {
	checkConstants(t, map[Role]outbound.Role{Assistant: outbound.Assistant, Approved: outbound.Approved, Clerk: outbound.System})
	checkConstants(t, map[Handling]inbound.Handling{Passed: inbound.Passed, Taken: inbound.Taken, Deferred: inbound.Deferred})
	checkConstants(t, map[Answer]delivery.Status{
		Accepted: delivery.Accepted, Withheld: delivery.Skipped, Postponed: delivery.Postponed,
		Refused: delivery.Refused, RefusedOnce: delivery.RefusedOnce, Rejected: delivery.Rejected,
	})
	checkConstants(t, map[Status]outbound.Status{
		Sent: outbound.Sent, Partial: outbound.Partial, Failed: outbound.Failed, Unknown: outbound.Unknown,
		Pending: outbound.Pending, Delivered: outbound.Delivered, Read: outbound.Read,
	})
	checkConstants(t, map[Verb]outbound.Verb{
		Send: outbound.Send, React: outbound.React, Edit: outbound.Edit, Delete: outbound.Delete,
		CreatePoll: outbound.CreatePoll, Vote: outbound.Vote, ClosePoll: outbound.ClosePoll,
		CreateGroup: outbound.CreateGroup, JoinGroup: outbound.JoinGroup, AcceptInvitation: outbound.AcceptInvitation,
		AddMembers: outbound.AddMembers, RemoveMembers: outbound.RemoveMembers, LeaveGroup: outbound.LeaveGroup,
	})
	checkConstants(t, map[RosterKind]access.RosterKind{
		KindSelf: access.KindSelf, KindPerson: access.KindPerson, KindGroup: access.KindGroup, KindOtherGroup: access.KindOtherGroup,
	})
	assert.EqualValues(t, MaxFileBytes, signalcli.MaxFileBytes)
	assert.EqualValues(t, MaxSendBytes, outbound.MaxSendBytes)
	assert.Equal(t, NoteToSelf, outbound.NoteToSelf)
	assert.Equal(t, ClerkMark, inbound.NoticeMark)
}

func checkConstants[Released comparable, Internal any](t *testing.T, pairs map[Released]Internal) {
	t.Helper()
	for released, internal := range pairs {
		assert.EqualValues(t, released, internal, "%T", released)
	}
}

// checkConverter sets one field at a time, so that two swapped fields show too.
func checkConverter[From, To any](t *testing.T, convert func(From) To) {
	t.Helper()
	for field := range reflect.TypeFor[From]().Fields() {
		if !field.IsExported() {
			continue
		}
		var from From
		fill(reflect.ValueOf(&from).Elem().FieldByIndex(field.Index))
		released, internal := reflect.ValueOf(from), reflect.ValueOf(convert(from))
		if released.Type().PkgPath() != reflect.TypeFor[Bridge]().PkgPath() {
			released, internal = internal, released
		}
		checkSame(t, released.Type().Name(), released, internal)
	}
}

// moved has the internal paths of the released fields that go by another name there.
var moved = map[string]string{
	"Options.AttachDir":     "Enrich.AttachDir",
	"Options.ImageBytes":    "Enrich.ImageBytes",
	"Options.ReadReceipts":  "Delivery.ReadReceipts",
	"Options.SplitBytes":    "Outbound.SplitBytes",
	"Options.SendPerMinute": "Outbound.SendPerMinute",
	"Options.Brief":         "OneShot",
	"Arrival.Sent":          "ServerTime",
	"Verdict.Answer":        "Status",
}

// checkSame checks that all of a released value is in its internal counterpart, which may have more.
func checkSame(t *testing.T, path string, released, internal reflect.Value) {
	t.Helper()
	switch kind := released.Kind(); {
	case kind == reflect.Func:
		assert.Equal(t, released.IsNil(), internal.IsNil(), path)
	case internal.CanConvert(released.Type()):
		assert.Equal(t, released.Interface(), internal.Convert(released.Type()).Interface(), path)
	case kind == reflect.Slice:
		require.Equal(t, released.Len(), internal.Len(), path)
		for i := range released.Len() {
			checkSame(t, path, released.Index(i), internal.Index(i))
		}
	default:
		for field, value := range released.Fields() {
			path, counterpart := path+"."+field.Name, internal
			for name := range strings.SplitSeq(cmp.Or(moved[path], field.Name), ".") {
				counterpart = counterpart.FieldByName(name)
				require.True(t, counterpart.IsValid(), "%s is not in %s", path, internal.Type())
			}
			checkSame(t, path, value, counterpart)
		}
	}
}

// fill gives a value, and each exported field in it, something other than zero.
func fill(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1, 0)))
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value)
			}
		}
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
	case kind == reflect.Func:
		v.Set(reflect.MakeFunc(v.Type(), nil))
	case kind == reflect.Bool:
		v.SetBool(true)
	default: // a number or a string
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}
