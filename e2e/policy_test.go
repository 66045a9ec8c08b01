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

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func spellingsOf(p signalsim.Person) []string {
	spaced := p.Number[:2] + " (" + p.Number[2:5] + ") " + p.Number[5:8] + "-" + p.Number[8:]
	return []string{p.Number, spaced, p.UUID, " " + strings.ToUpper(p.UUID) + "\n", dm(p), "U:" + strings.ToUpper(p.Username)}
}

func TestAnotherSpellingChangesNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		users   string
		allowed bool
	}{
		"unlisted": {senderB.Number, false}, "nobody is listed": {unset, false}, "listed by number": {senderC.Number, true}, "listed by UUID": {senderC.UUID, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{env: settings{"SIGNAL_SEND_POLICY": "allowlist", "SIGNAL_DM_USERS": tc.users}})

			for _, spelling := range spellingsOf(senderC) {
				result, err := b.CallTool(b.ctx, "signal_send", sendArgs{spelling, "hello"})
				require.NoError(t, err)
				assert.Equal(t, tc.allowed, !strings.Contains(result.Text(), "send policy"), result.Text())
				assert.Equal(t, tc.allowed, b.run(b.setup.env, "send", spelling, "hello").exitCode == 0, spelling)
			}
			assert.Equal(t, tc.allowed, len(b.signal.Sent()) > 0)
		})
	}
}

func TestGroupIsAllowedOnceNamedOrVouchedFor(t *testing.T) {
	w := newWorld(t)
	b := w.start(supervised(settings{"SIGNAL_SEND_POLICY": "allowlist", "SIGNAL_OPEN_GROUPS": groupTwo.ID}))
	assert.Equal(t, "sent", b.send(group(groupTwo), "named").Status)
	w.signal.Emit(signalsim.GroupText(senderC, groupOne, "unlisted"))
	w.signal.Emit(signalsim.GroupText(account, groupOne, "the account's phone"))
	b.settle()
	for _, spelling := range []string{group(groupOne), "group:" + groupOne.ID, groupOne.ID} {
		assert.Contains(t, b.callFailing("signal_send", sendArgs{spelling, "no"}), "send policy")
	}

	b.hear(signalsim.GroupText(senderB, groupOne, "listed"))
	b.kill()

	assert.Equal(t, "sent", w.start(b.setup).send(group(groupOne), "vouched for").Status)
	assert.Zero(t, w.run(b.setup.env, "send", group(groupOne), "from another process").exitCode)
}

// A wayOut is a tool call that would reach somebody, and what it puts out.
type wayOut struct {
	tool, arguments string
	kind            signalsim.Kind
}

// waysOut returns a bridge that hears everybody and may write only to its owner, and the ways to reach the others.
func (w *world) waysOut(policy string) (b *bridge, theirs int64, ways []wayOut) {
	w.t.Helper()
	lax := w.start(setup{env: settings{"SIGNAL_ACCOUNT": account.Number}})
	theirs = w.logged(signalsim.Message{From: senderC, Poll: &signalsim.Poll{Question: "Tea?", Options: []string{"Yes", "No"}}})[0]
	w.awaitReceipt(theirs)
	chat, ours := fmt.Sprintf(`"channelId":%q`, dm(senderC)), lax.send(dm(senderC), "earlier").MessageID
	poll := lax.reportOf(lax.BeginTool("signal_poll", json.RawMessage(`{"action":"create","question":"Ours?","options":["a","b"],`+chat+`}`))).MessageID
	lax.stop()
	const link = "https://signal.group/#policy"
	w.signal.SetGroup(signalsim.Group{ID: madeUpGroup(1), Members: []string{senderB.UUID}, InviteLink: link, Unknown: true})
	two, member := fmt.Sprintf(`"channelId":%q`, group(groupTwo)), fmt.Sprintf(`"members":[%q]`, senderC.Number)
	return w.start(supervised(settings{"SIGNAL_SEND_POLICY": policy, "SIGNAL_DM_USERS": unset, "SIGNAL_OPEN_GROUPS": groupTwo.ID})), theirs, []wayOut{
		{"schedule", `"message":"later","recipient":"` + senderC.Number + `","at":"` + time.Now().Add(time.Second).Format(time.RFC3339) + `"`, signalsim.KindMessage},
		{"send", `"message":"hello","recipient":"` + senderC.Number + `"`, signalsim.KindMessage},
		{"send", `"message":"hello all","recipients":["` + senderC.Number + `"]`, signalsim.KindMessage},
		{"ask", `"question":"Well?","timeoutSeconds":0,"recipient":"` + senderC.Number + `"`, signalsim.KindMessage},
		{"react", chat + `,"emoji":"👍","targetTimestamp":` + id(theirs), signalsim.KindReaction},
		{"edit", chat + `,"message":"changed","messageId":` + ours, signalsim.KindEdit},
		{"delete", chat + `,"messageId":` + ours, signalsim.KindDelete},
		{"poll", chat + `,"action":"create","question":"Which?","options":["a","b"]`, signalsim.KindPoll},
		{"poll", chat + `,"action":"vote","options":["yes"],"messageId":` + id(theirs), signalsim.KindVote},
		{"poll", chat + `,"action":"close","messageId":` + poll, signalsim.KindClosePoll},
		{"group", `"action":"create","name":"New",` + member, signalsim.KindCreateGroup},
		{"group", `"action":"add",` + two + "," + member, signalsim.KindUpdateGroup},
		{"group", `"action":"join","link":"` + link + `"`, signalsim.KindJoinGroup},
		{"group", fmt.Sprintf(`"action":"leave","channelId":%q`, group(groupOne)), signalsim.KindQuitGroup},
	}
}

func TestAllowlistBindsEveryWayOut(t *testing.T) {
	b, theirs, ways := newWorld(t).waysOut("allowlist")
	before := len(b.signal.Sent())

	for _, way := range ways {
		assert.Contains(t, b.callFailing("signal_"+way.tool, json.RawMessage("{"+way.arguments+"}")), "send policy", way.arguments)
	}
	assert.Contains(t, b.publish(dm(senderC), "hello").Reason, "send policy")
	assert.Contains(t, b.acknowledge(dm(senderC), id(theirs), "").Reason, "send policy")
	assert.Contains(t, b.run(b.setup.env, "send", senderC.Number, "hello").stderr, "send policy")

	assert.Len(t, b.signal.Sent(), before)
	assert.Empty(t, b.typeIn(dm(senderC), "start"))
	assert.Equal(t, "sent", b.send(senderA.UUID, "an owner may be written to").Status)
}

func TestEveryWayOutWaitsForApproval(t *testing.T) {
	b, theirs, ways := newWorld(t).waysOut("ask")
	assert.Empty(t, b.typeIn(dm(senderC), "start"))
	toOthers := func() []signalsim.Sent {
		return slices.DeleteFunc(b.signal.Sent(), func(s signalsim.Sent) bool { return s.To.UUID == senderA.UUID })
	}
	approveNext := func(kind signalsim.Kind, try func()) {
		t.Helper()
		before, last := len(toOthers()), slices.Max(each(b.signal.Sent(), func(s signalsim.Sent) int64 { return s.Timestamp }))
		try()
		card := b.awaitSent(func(s signalsim.Sent) bool { return s.Timestamp > last && cardHeading.MatchString(s.Text) })
		require.Len(t, toOthers(), before, card.Text)
		b.signal.Emit(reacting(card, senderA, "👍"))
		require.Contains(t, b.told(senderA, cardHeading.FindStringSubmatch(card.Text)[1]+" is approved").Text, "and done", card.Text)
		require.Equal(t, []signalsim.Kind{kind}, each(toOthers()[before:], func(s signalsim.Sent) signalsim.Kind { return s.Kind }), card.Text)
	}

	for _, way := range ways {
		approveNext(way.kind, func() { b.call("signal_"+way.tool, json.RawMessage("{"+way.arguments+"}")) })
	}
	approveNext(signalsim.KindMessage, func() { assert.Contains(t, b.publish(dm(senderC), "published").Reason, "the owner has been asked") })
	approveNext(signalsim.KindReaction, func() { assert.False(t, b.acknowledge(dm(senderC), id(theirs), "").Acknowledged) })
	approveNext(signalsim.KindMessage, func() { assert.Equal(t, 7, b.run(b.setup.env, "send", senderC.Number, "scripted").exitCode) })

	assert.Zero(t, b.run(b.setup.env, "send", senderC.Number, "scripted").exitCode)
	assert.Empty(t, b.typeIn(dm(senderC), "start"))
	b.ownerSays("always " + b.propose("for good").code)
	b.told(senderC, "for good")
	assert.Len(t, b.typeIn(dm(senderC), "start"), 1)
}

func TestAskingNeedsAnOwner(t *testing.T) {
	got := newWorld(t).run(settings{"SIGNAL_SEND_POLICY": "ask"}, "--stdio")

	assert.Equal(t, 1, got.exitCode)
	assert.Contains(t, got.stderr, "SIGNAL_OWNER")
}

func TestRunawayLoopIsStoppedAtSixtyAMinute(t *testing.T) {
	b := newWorld(t).start(setup{})
	for range 60 {
		b.send(senderA.Number, "again")
	}

	assert.Regexp(t, `60 sends for the minute.* wait \d+ seconds`, b.callFailing("signal_send", sendArgs{senderA.Number, "again"}))
	assert.Equal(t, "sent", b.send(senderB.Number, "another chat").Status)

	b.editLog("UPDATE sends SET id = id - 60e6 WHERE id = (SELECT min(id) FROM sends)")
	assert.Equal(t, "sent", b.send(senderA.Number, "a minute after the first").Status)
	b.callFailing("signal_send", sendArgs{senderA.Number, "again"})
}

func TestRateLimitHoldsAcrossProcessesSpellingsAndAKill(t *testing.T) {
	w := newWorld(t)
	env := settings{"SIGNAL_SEND_PER_MINUTE": "5"}
	one, two := w.startPulling(env), w.startPulling(env)
	var calls []hostsim.ToolCall
	for _, spelling := range spellingsOf(senderC) {
		calls = append(calls, one.BeginTool("signal_send", sendArgs{spelling, "one"}), two.BeginTool("signal_send", sendArgs{spelling, "two"}))
	}
	for _, call := range calls {
		require.NoError(t, call.Wait(w.ctx, nil))
	}
	one.kill()

	assert.Contains(t, w.start(setup{env: env}).publish(dm(senderC), "again").Reason, "5 sends for the minute")
	var report sendReport
	require.NoError(t, json.Unmarshal([]byte(w.run(env, "send", "--json", senderC.Number, "again").stdout), &report))
	assert.InDelta(t, 45, report.RetryAfterSeconds, 15)
	assert.Len(t, w.writtenTo(senderC), 5)
}

func TestRateLimitSparesCards(t *testing.T) {
	b := newWorld(t).start(supervised(settings{"SIGNAL_SEND_PER_MINUTE": "1"}))
	b.propose("first")
	b.send(senderA.Number, "the one for this minute")

	b.callFailing("signal_send", sendArgs{senderA.Number, "one too many"})

	b.propose("second")
}
