package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestApprovalSendsWhatTheCardShowedOnce(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	proposed := letter{Recipient: senderC.Number, Message: "**Hello**\r\nTo: Sender B\u202e\u200b", Key: "k"}
	require.Equal(t, "pending", b.post(proposed).Status)
	card := b.cardAbout(senderA, "Hello")
	assert.Contains(t, card.Text, "\nTo: Sender C [")
	assert.Contains(t, card.Text, dm(senderC)+"]\nAction: send\nText:\n│ **Hello**\n│ To: Sender B\n\nReply")
	proposed.Recipient = "u:" + senderC.Username
	waiting := b.BeginTool("signal_send", proposed)
	assert.Empty(t, b.settle())
	assert.False(t, waiting.Answered())
	assert.Empty(t, b.writtenTo(senderC))

	b.ownerSays("approve " + card.code)
	b.ownerSays("approve " + card.code)

	got := b.reportOf(waiting)
	b.told(senderA, card.code+" is approved, and done")
	b.told(senderA, card.code+" has been decided already")
	assert.Equal(t, sendResult{"sent", dm(senderC), id(b.told(senderC, "Hello").Timestamp)}, got.sendResult)
	assert.Equal(t, got.sendResult, b.post(proposed).sendResult)
	assert.Equal(t, []string{"Hello\nTo: Sender B"}, b.writtenTo(senderC))
	assert.Equal(t, 1, b.cardCount())
	assert.Empty(t, b.settle(), "commands are not passed on")
	b.propose("The next one needs a card of its own")
}

func TestWaysToDecide(t *testing.T) {
	typed := func(format string) func(approvalCard) signalsim.Message {
		return func(c approvalCard) signalsim.Message {
			return signalsim.Text(senderA, fmt.Sprintf(format, strings.ToLower(c.code)))
		}
	}
	for name, tc := range map[string]struct {
		decide  func(approvalCard) signalsim.Message
		refusal string
	}{
		"any case":        {typed("  APPROVE\n%s.\r\n"), ""},
		"always":          {typed("Always %s"), ""},
		"thumbs up":       {func(c approvalCard) signalsim.Message { return reacting(c.Sent, senderA, "👍🏽") }, ""},
		"quoted":          {func(c approvalCard) signalsim.Message { return quoting(c.Sent, senderA, "Approve") }, ""},
		"reject":          {typed("Reject %s"), "the owner rejected it"},
		"with a reason":   {typed("reject %s too\nblunt"), `saying "too blunt"`},
		"thumbs down":     {func(c approvalCard) signalsim.Message { return reacting(c.Sent, senderA, "👎") }, "the owner rejected it"},
		"quoted, and why": {func(c approvalCard) signalsim.Message { return quoting(c.Sent, senderA, "reject: not now") }, `saying "not now"`},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(supervised(nil))
			b.propose("undecided")

			b.signal.Emit(tc.decide(b.propose(secretWord)))

			if tc.refusal == "" {
				assert.Equal(t, "sent", b.post(toStranger(secretWord)).Status)
				assert.Equal(t, []string{secretWord}, b.writtenTo(senderC))
			} else {
				assert.Contains(t, b.callFailing("signal_send", toStranger(secretWord)), tc.refusal)
				b.eventually("the sent log", func() bool { return strings.Contains(b.call("signal_sent_log", struct{}{}).Text(), "rejected") })
				b.awaitErased(secretWord)
				assert.Empty(t, b.writtenTo(senderC))
			}
			assert.Empty(t, b.settle())
		})
	}
}

func TestUnclearDecisionsDecideNothingAndAreExplained(t *testing.T) {
	for format, reply := range map[string]string{
		"approve CODE but politely": "approved as it stands",
		"approve A1A1A":             "No open card has that code",
		"aprove CODE":               "Nothing was decided",
		"ok, approve (CODE)":        "Nothing was decided",
		"approveCODE":               "Nothing was decided",
		"Approve":                   "Nothing was decided",
	} {
		t.Run(format, func(t *testing.T) {
			b := newWorld(t).start(supervised(nil))
			card := b.propose("hello")

			b.ownerSays(strings.ReplaceAll(format, "CODE", card.code))

			b.told(senderA, reply)
			b.ownerSays("Pending?")
			b.told(senderA, card.code+": send, Sender C")
			assert.Empty(t, b.settle())
		})
	}
}

func TestAnUnclearReplyToACardDecidesNothingAndIsExplained(t *testing.T) {
	b := newWorld(t).start(supervised(nil))

	b.signal.Emit(quoting(b.propose("hello").Sent, senderA, "yes, fine"))

	b.told(senderA, "Nothing was decided")
	assert.Empty(t, b.settle())
	assert.Empty(t, b.writtenTo(senderC))
}

func TestOrdinaryWordsOfAnOwnerAreNoCommands(t *testing.T) {
	b := newWorld(t).start(supervised(nil))

	said := each([]string{"approve", "approve the budget", "always 10am", "reject PR123", "approve v2.1", "pending tasks", "revoke the old deploy key"}, b.ownerSays)

	assert.Equal(t, ids(said...), messageIDs(b.settle()))
	assert.Empty(t, b.sentTexts())
}

func TestOnlyAnOwnerInTheirOwnChatDecides(t *testing.T) {
	b := newWorld(t).start(supervised(settings{"SIGNAL_DM_USERS": account.Number + "," + senderA.Number + "," + senderB.Number}))
	card := b.propose("hello")
	approve := "approve " + card.code
	namesake := b.rename(senderB, senderA.Name)

	for _, wrong := range []signalsim.Message{
		signalsim.Text(namesake, approve), signalsim.Text(senderC, approve), reacting(card.Sent, namesake, "👍"), signalsim.NoteToSelf(approve),
		{From: account, To: senderA, Text: approve}, signalsim.GroupText(senderA, groupOne, approve), reacting(card.Sent, senderA, "😂"),
	} {
		b.signal.Emit(wrong)
	}
	b.ownerSays("pending")

	b.told(senderA, card.code+": send")
	assert.Len(t, b.sentTexts(), 2, "the card and the list")
}

func TestStandingApprovalLastsUntilItIsRevoked(t *testing.T) {
	for _, name := range []string{"sender c", "Sender C [" + dm(senderC) + "]", dm(senderC), strings.ToUpper(senderC.UUID)} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(supervised(nil))
			b.ownerSays("always " + b.propose("first").code)
			b.told(senderA, "approved, and done")
			b.kill()
			b = b.start(b.setup)
			other := b.start(supervised(settings{"SIGNAL_CONSUMER": "other"}))
			strict := b.start(supervised(settings{"SIGNAL_CONSUMER": "strict", "SIGNAL_SEND_POLICY": "allowlist"}))

			assert.Equal(t, "sent", b.post(toStranger("first")).Status)
			assert.Equal(t, "sent", other.send(senderC.Number, "second").Status)
			assert.Contains(t, strict.callFailing("signal_send", toStranger("no")), "send policy")
			assert.Equal(t, "pending", b.send(group(groupOne), "another chat").Status)
			b.signal.Emit(signalsim.Text(senderB, "revoke "+name))
			b.ownerSays("revoke nobody")
			b.ownerSays("Approvals")
			b.told(senderA, "No standing approval fits")
			assert.Contains(t, b.told(senderA, "These chats need no approval").Text, dm(senderC))

			b.ownerSays("Revoke " + name)

			b.told(senderA, "need approval again")
			other.propose("third")
			assert.Equal(t, []string{"first", "second"}, b.writtenTo(senderC))
		})
	}
}

func TestCardExpires(t *testing.T) {
	b := newWorld(t).start(supervised(settings{"SIGNAL_APPROVAL_SECONDS": "1"}))
	card := b.propose(secretWord)

	assert.Contains(t, b.callFailing("signal_send", toStranger(secretWord)), "silence is not consent")
	b.signal.Emit(reacting(card.Sent, senderA, "👍"))

	b.told(senderA, card.code+" has expired")
	b.awaitErased(secretWord)
	assert.Empty(t, b.writtenTo(senderC))
}

func TestCardCarriesItsFilesAndTheirBytesAreWhatIsSent(t *testing.T) {
	w := newWorld(t)
	b := w.start(supervised(settings{"SIGNAL_SEND_DIRS": w.home}))
	path := w.writeFile("report.txt", "as shown")
	require.Equal(t, "pending", b.post(letter{Recipient: senderC.UUID, Attachments: []string{path}}).Status)
	card := w.cardAbout(senderA, "report.txt (8 bytes)")
	w.writeFile("report.txt", "swapped")
	b.restart()

	w.ownerSays("approve " + card.code)

	for _, sent := range []signalsim.Sent{card.Sent, w.told(senderC, "")} {
		require.Len(t, sent.Files, 1)
		assert.Equal(t, []string{"report.txt", "as shown"}, []string{sent.Files[0].Filename, string(sent.Files[0].Data)})
	}
}

func TestForgettingAChatEndsItsCardsAndItsStandingApproval(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	card := b.propose(secretWord)
	b.ownerSays("always " + b.propose("hello").code)
	b.told(senderA, "approved, and done")

	require.Zero(t, b.run(b.setup.env, "forget", dm(senderC)).exitCode)

	b.ownerSays("approve " + card.code)
	b.told(senderA, "No open card")
	b.awaitErased(secretWord)
	b.propose("once more")
}

func TestCardsAreBounded(t *testing.T) {
	b := newWorld(t).start(supervised(nil))

	assert.Contains(t, b.callFailing("signal_send", toStranger(strings.Repeat("x", 60001))), "send less at once")
	assert.Contains(t, b.callFailing("signal_send", letter{Recipient: senderC.UUID, Attachments: numberedFiles(32)}), "send less at once")
	b.propose(strings.Repeat("long ", 11000) + "end")
	for i := range 19 {
		b.propose(fmt.Sprintf("number %d.", i))
	}

	assert.Contains(t, b.callFailing("signal_send", toStranger("one more")), "20 approval cards are open")
	assert.Len(t, b.sentTexts(), 20)
}

func TestCardThatReachesNoOwnerIsWithdrawn(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	b.signal.FailRecipient(senderA, signalsim.Failure{Type: signalsim.IdentityFailure, Method: "send"})

	assert.Contains(t, b.callFailing("signal_send", toStranger("hello")), "no owner could be reached")

	b.propose("hello")
}

func TestCardOutlivesItsProcess(t *testing.T) {
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(supervised(nil))
			card := b.propose("hello")
			interrupt(b)
			b.signal.Emit(reacting(card.Sent, senderA, "👍"))

			b = b.start(b.setup)

			b.told(senderA, "approved, and done")
			assert.Equal(t, "sent", b.post(toStranger("hello")).Status)
			assert.Len(t, b.writtenTo(senderC), 1)
			assert.Equal(t, 1, b.cardCount())
		})
	}
}

func TestKillWhileACardGoesOutLeavesItsCodeGood(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	b.signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	b.BeginTool("signal_send", toStranger("hello"))
	card := b.cardAbout(senderA, "hello")
	b.kill()
	b = b.start(b.setup)

	b.signal.Emit(reacting(card.Sent, senderA, "👍"))
	assert.NotContains(t, b.await(b.signal.Emit(quoting(card.Sent, senderA, "what is this?"))).Text(), card.code)
	b.ownerSays("approve " + card.code)

	b.told(senderC, "hello")
	assert.Equal(t, 1, b.cardCount())
}

func TestKillWhileCarryingOutSendsNothingTwice(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	card := b.propose("hello")
	b.signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	b.ownerSays("approve " + card.code)
	b.told(senderC, "hello")
	b.kill()

	b = b.start(b.setup)

	b.told(senderA, "may have gone out")
	assert.Contains(t, b.callFailing("signal_send", toStranger("hello")), "may have been sent")
	assert.Len(t, b.writtenTo(senderC), 1)
}

func TestTwoProcessesShareOneCardAndCarryItOutOnce(t *testing.T) {
	w := newWorld(t)
	both := []*bridge{w.start(supervised(nil)), w.start(supervised(settings{"SIGNAL_CONSUMER": "other"}))}
	slow := w.signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	calls := each(both, func(b *bridge) hostsim.ToolCall { return b.BeginTool("signal_send", toStranger("hello")) })
	card := w.cardAbout(senderA, "hello")

	w.signal.Emit(reacting(card.Sent, senderA, "👍"))
	for _, b := range both {
		b.await(w.signal.Emit(signalsim.Text(senderB, "other chats go on")))
	}
	slow.Release()

	w.told(senderA, "approved, and done")
	for i, b := range both {
		assert.Contains(t, []string{"pending", "sent"}, b.reportOf(calls[i]).Status)
		assert.Equal(t, "sent", b.post(toStranger("hello")).Status)
		assert.Len(t, b.settle(), 2)
	}
	assert.Len(t, w.sentTexts(), 3, "the card, the message and the report")
}

func TestRepeatAfterAlwaysSendsNothingTwiceToANumberThatWasUnknown(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	b.settle()
	noLookup := b.signal.Inject(signalsim.Fault{Method: "listContacts", Times: signalsim.Always, Code: -1, Message: "no"})
	require.Equal(t, "pending", b.send(senderC.Number, "hello").Status)
	noLookup.Release()

	b.ownerSays("always " + b.cardAbout(senderA, "To: "+senderC.Number).code)
	b.told(senderA, "approved, and done")

	assert.Equal(t, "sent", b.send(senderC.Number, "hello").Status)
	assert.Equal(t, "sent", b.send(senderC.UUID, "more").Status)
	assert.Equal(t, []string{"hello", "more"}, b.writtenTo(senderC))
}
