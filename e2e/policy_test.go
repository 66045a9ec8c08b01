package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func spellingsOf(p signalsim.Person) []string {
	spaced := p.Number[:2] + " (" + p.Number[2:5] + ") " + p.Number[5:8] + "-" + p.Number[8:]
	return []string{p.Number, spaced, p.UUID, " " + strings.ToUpper(p.UUID) + "\n", DM(p), "U:" + strings.ToUpper(p.Username)}
}

func TestAnotherSpellingChangesNothing(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		users   string
		allowed bool
	}{
		"unlisted": {SenderB.Number, false}, "nobody is listed": {Unset, false}, "listed by number": {SenderC.Number, true}, "listed by UUID": {SenderC.UUID, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_SEND_POLICY": "allowlist", "SIGNAL_DM_USERS": tc.users}})

			for _, spelling := range spellingsOf(SenderC) {
				result, err := b.CallTool(b.Ctx, "signal_send", SendArgs{Recipient: spelling, Message: "hello"})
				require.NoError(t, err)
				assert.Equal(t, tc.allowed, !strings.Contains(result.Text(), "send policy"), result.Text())
				assert.Equal(t, tc.allowed, b.Run(b.Setup.Env, "send", spelling, "hello").ExitCode == 0, spelling)
			}
			assert.Equal(t, tc.allowed, len(b.Signal.Sent()) > 0)
		})
	}
}

func TestGroupIsAllowedOnceNamedOrAListedPersonWritesThere(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Supervised(Settings{"SIGNAL_SEND_POLICY": "allowlist", "SIGNAL_OPEN_GROUPS": GroupTwo.ID}))
	assert.Equal(t, "sent", b.Send(Group(GroupTwo), "named").Status)
	w.Signal.Emit(signalsim.GroupText(SenderC, GroupOne, "unlisted"))
	w.Signal.Emit(signalsim.GroupText(Account, GroupOne, "the account's phone"))
	b.OfferedSoFar()
	for _, spelling := range []string{Group(GroupOne), "group:" + GroupOne.ID, GroupOne.ID} {
		assert.Contains(t, b.CallFailing("signal_send", SendArgs{Recipient: spelling, Message: "no"}), "send policy")
	}

	b.Hear(signalsim.GroupText(SenderB, GroupOne, "listed"))
	b.Kill()

	assert.Equal(t, "sent", w.Start(b.Setup).Send(Group(GroupOne), "vouched for").Status)
	assert.Zero(t, w.Run(b.Setup.Env, "send", Group(GroupOne), "from another process").ExitCode)
}

// A sendingCall is a tool call that would reach somebody, and what it puts out.
type sendingCall struct {
	tool, arguments string
	kind            signalsim.Kind
}

// sendingCalls returns a bridge that hears everybody and may write only to its owner, and the ways to reach the others.
func sendingCalls(w *World, policy string) (b *Bridge, theirs int64, ways []sendingCall) {
	w.T.Helper()
	lax := w.Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": Account.Number}})
	theirs = w.EmitAndAwaitCommit(signalsim.Message{From: SenderC, Poll: &signalsim.Poll{Question: "Tea?", Options: []string{"Yes", "No"}}})[0]
	w.AwaitReceipt(theirs)
	chat, ours := fmt.Sprintf(`"channelId":%q`, DM(SenderC)), lax.Send(DM(SenderC), "earlier").MessageID
	poll := lax.ReportOf(lax.BeginTool("signal_poll", json.RawMessage(`{"action":"create","question":"Ours?","options":["a","b"],`+chat+`}`))).MessageID
	lax.Stop()
	const link = "https://signal.group/#policy"
	w.Signal.SetGroup(signalsim.Group{ID: MadeUpGroup(1), Members: []string{SenderB.UUID}, InviteLink: link, Unknown: true})
	two, member := fmt.Sprintf(`"channelId":%q`, Group(GroupTwo)), fmt.Sprintf(`"members":[%q]`, SenderC.Number)
	return w.Start(Supervised(Settings{"SIGNAL_SEND_POLICY": policy, "SIGNAL_DM_USERS": Unset, "SIGNAL_OPEN_GROUPS": GroupTwo.ID})), theirs, []sendingCall{
		{"schedule", `"message":"later","recipient":"` + SenderC.Number + `","at":"` + time.Now().Add(time.Second).Format(time.RFC3339) + `"`, signalsim.KindMessage},
		{"send", `"message":"hello","recipient":"` + SenderC.Number + `"`, signalsim.KindMessage},
		{"send", `"message":"hello all","recipients":["` + SenderC.Number + `"]`, signalsim.KindMessage},
		{"ask", `"question":"Well?","timeoutSeconds":0,"recipient":"` + SenderC.Number + `"`, signalsim.KindMessage},
		{"react", chat + `,"emoji":"👍","targetTimestamp":` + ID(theirs), signalsim.KindReaction},
		{"edit", chat + `,"message":"changed","messageId":` + ours, signalsim.KindEdit},
		{"delete", chat + `,"messageId":` + ours, signalsim.KindDelete},
		{"poll", chat + `,"action":"create","question":"Which?","options":["a","b"]`, signalsim.KindPoll},
		{"poll", chat + `,"action":"vote","options":["yes"],"messageId":` + ID(theirs), signalsim.KindVote},
		{"poll", chat + `,"action":"close","messageId":` + poll, signalsim.KindClosePoll},
		{"group", `"action":"create","name":"New",` + member, signalsim.KindCreateGroup},
		{"group", `"action":"add",` + two + "," + member, signalsim.KindUpdateGroup},
		{"group", `"action":"join","link":"` + link + `"`, signalsim.KindJoinGroup},
		{"group", fmt.Sprintf(`"action":"leave","channelId":%q`, Group(GroupOne)), signalsim.KindQuitGroup},
	}
}

func TestAllowlistBindsEverySendingCall(t *testing.T) {
	b, theirs, ways := sendingCalls(NewWorld(t), "allowlist")
	before := len(b.Signal.Sent())

	for _, way := range ways {
		assert.Contains(t, b.CallFailing("signal_"+way.tool, json.RawMessage("{"+way.arguments+"}")), "send policy", way.arguments)
	}
	assert.Contains(t, b.MustPublish(DM(SenderC), "hello").Reason, "send policy")
	assert.Contains(t, b.MustAcknowledge(DM(SenderC), ID(theirs), "").Reason, "send policy")
	assert.Contains(t, b.Run(b.Setup.Env, "send", SenderC.Number, "hello").Stderr, "send policy")

	assert.Len(t, b.Signal.Sent(), before)
	assert.Empty(t, b.SendTyping(DM(SenderC), "start"))
	assert.Equal(t, "sent", b.Send(SenderA.UUID, "an owner may be written to").Status)
}

func TestEverySendingCallWaitsForApproval(t *testing.T) {
	b, theirs, ways := sendingCalls(NewWorld(t), "ask")
	assert.Empty(t, b.SendTyping(DM(SenderC), "start"))
	toOthers := func() []signalsim.Sent {
		return slices.DeleteFunc(b.Signal.Sent(), func(s signalsim.Sent) bool { return s.To.UUID == SenderA.UUID })
	}
	approveNext := func(kind signalsim.Kind, try func()) {
		t.Helper()
		before, last := len(toOthers()), slices.Max(Each(b.Signal.Sent(), func(s signalsim.Sent) int64 { return s.Timestamp }))
		try()
		card := b.AwaitSent(func(s signalsim.Sent) bool { return s.Timestamp > last && CardHeading.MatchString(s.Text) })
		require.Len(t, toOthers(), before, card.Text)
		b.Signal.Emit(Reacting(card, SenderA, "👍"))
		require.Contains(t, b.AwaitTextTo(SenderA, CardHeading.FindStringSubmatch(card.Text)[1]+" is approved").Text, "and done", card.Text)
		require.Equal(t, []signalsim.Kind{kind}, Each(toOthers()[before:], func(s signalsim.Sent) signalsim.Kind { return s.Kind }), card.Text)
	}

	for _, way := range ways {
		approveNext(way.kind, func() { b.Call("signal_"+way.tool, json.RawMessage("{"+way.arguments+"}")) })
	}
	approveNext(signalsim.KindMessage, func() { assert.Contains(t, b.MustPublish(DM(SenderC), "published").Reason, "the owner has been asked") })
	approveNext(signalsim.KindReaction, func() { assert.False(t, b.MustAcknowledge(DM(SenderC), ID(theirs), "").Acknowledged) })
	approveNext(signalsim.KindMessage, func() { assert.Equal(t, 7, b.Run(b.Setup.Env, "send", SenderC.Number, "scripted").ExitCode) })

	assert.Zero(t, b.Run(b.Setup.Env, "send", SenderC.Number, "scripted").ExitCode)
	assert.Empty(t, b.SendTyping(DM(SenderC), "start"))
	b.OwnerSays("always " + b.Propose("for good").Code)
	b.AwaitTextTo(SenderC, "for good")
	assert.Len(t, b.SendTyping(DM(SenderC), "start"), 1)
}

func TestAskingNeedsAnOwner(t *testing.T) {
	got := NewWorld(t).Run(Settings{"SIGNAL_SEND_POLICY": "ask"}, "--stdio")

	assert.Equal(t, 1, got.ExitCode)
	assert.Contains(t, got.Stderr, "SIGNAL_OWNER")
}

func TestRateLimitHoldsAcrossProcessesSpellingsAndAKill(t *testing.T) {
	w := NewWorld(t)
	env := Settings{"SIGNAL_SEND_PER_MINUTE": "5"}
	one, two := w.StartPlainMCP(env), w.StartPlainMCP(env)
	var calls []hostsim.ToolCall
	for _, spelling := range spellingsOf(SenderC) {
		calls = append(calls, one.BeginTool("signal_send", SendArgs{Recipient: spelling, Message: "one"}), two.BeginTool("signal_send", SendArgs{Recipient: spelling, Message: "two"}))
	}
	for _, call := range calls {
		require.NoError(t, call.Wait(w.Ctx, nil))
	}
	one.Kill()

	assert.Contains(t, w.Start(Setup{Env: env}).MustPublish(DM(SenderC), "again").Reason, "5 sends for the minute")
	var report SendReport
	require.NoError(t, json.Unmarshal([]byte(w.Run(env, "send", "--json", SenderC.Number, "again").Stdout), &report))
	assert.InDelta(t, 45, report.RetryAfterSeconds, 15)
	assert.Len(t, w.WrittenTo(SenderC), 5)
}
