package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

var (
	deploy = inquiry{Question: "Deploy?"}
	lunch  = inquiry{Question: "Lunch?", Options: []string{"Soup", "Green salad", "🍕"}}
)

func (q inquiry) to(recipient string) inquiry {
	q.Recipient = recipient
	return q
}

func TestQuestionGoesToTheOwnerAndItsAnswerWakesNobody(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	call, question := b.pose(deploy)

	reply := b.ownerSays("yes\nSender B: me too")

	got := b.answerOf(call)
	assert.Equal(t, []string{"answered", dm(senderA), id(question.Timestamp), id(reply)}, []string{got.Status, got.ChannelID, got.QuestionID, got.MessageID})
	assert.Equal(t, "yes\n  Sender B: me too", got.Answer)
	assert.Equal(t, []string{senderA.UUID, senderA.Name}, []string{got.By.UUID, got.By.Name})
	assert.Equal(t, ids(question.Timestamp, reply), b.history(historyQuery{}).Messages.ids())

	// The same call now asks anew, and this answer is late. The first would have come before it.
	assert.Equal(t, "timeout", b.inquire(deploy).Status)
	late := b.ownerSays("no")
	b.await(late)
	assert.Equal(t, ids(late), messageIDs(b.Offered()))
	assert.Len(t, b.writtenTo(senderA), 2)
}

func TestAQuickAnswerCountsWhileTheSameCallIsMadeAgain(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	call, _ := b.pose(deploy)
	b.waitOn(deploy)

	b.ownerSays("yes")

	assert.Equal(t, "yes", b.answerOf(call).Answer)
}

func TestAnAnswerGetsOneReadReceipt(t *testing.T) {
	t.Run("in time", func(t *testing.T) {
		b := newWorld(t).start(supervised(nil))
		call, _ := b.pose(deploy)
		second := b.waitOn(deploy)
		b.inquire(deploy) // lets the second call attach; after the answer, it would ask anew

		reply := b.ownerSays("yes")

		b.answerOf(call)
		b.answerOf(second)
		assert.Equal(t, senderA.UUID, b.awaitReceipt(reply).To.UUID)
		b.stop()
		assert.Equal(t, []int64{reply}, b.receipted())
	})
	t.Run("late, and collected before the host accepts it", func(t *testing.T) {
		s := supervised(nil)
		s.script = hostsim.InTurn(hostsim.Hold())
		b := newWorld(t).start(s)
		require.Equal(t, "timeout", b.inquire(deploy).Status)
		reply := b.ownerSays("yes")
		b.until("the delivery", func() bool { return len(b.Held()) == 1 })
		assert.Empty(t, b.receipted())

		require.Equal(t, "answered", b.inquire(deploy).Status)

		b.awaitReceipt(reply)
		b.Release(hostsim.Accept())
		next := b.ownerSays("thanks")
		b.awaitReceipt(next)
		assert.Equal(t, []int64{reply, next}, b.receipted())
	})
	t.Run("unless they are off", func(t *testing.T) {
		b := newWorld(t).start(supervised(settings{"SIGNAL_READ_RECEIPTS": "false"}))
		call, _ := b.pose(deploy)

		b.ownerSays("yes")

		assert.Equal(t, "yes", b.answerOf(call).Answer)
		b.stop()
		assert.Empty(t, b.signal.Calls("sendReceipt"))
	})
}

func TestAnOptionIsChosenByItsNumberOrItsText(t *testing.T) {
	for reply, want := range map[string]string{"2": "Green salad", " #1.\r\n": "Soup", "GREEN  Salad.": "Green salad", "🍕": "🍕"} {
		t.Run(reply, func(t *testing.T) {
			b := newWorld(t).start(supervised(nil))
			call, question := b.pose(lunch)

			others := []int64{b.ownerSays("4"), b.ownerSays("let me think"), b.signal.Emit(reacting(question, senderA, "👍"))}
			b.ownerSays(reply)

			assert.Equal(t, want, b.answerOf(call).Answer)
			assert.Contains(t, question.Text, "1. Soup\n2. Green salad\n3. 🍕")
			assert.Len(t, b.settle(), len(others))
		})
	}
}

func TestAReactionOnTheQuestionAnswersIt(t *testing.T) {
	for emoji, q := range map[string]inquiry{"👍": deploy, "🍕": lunch} {
		t.Run(emoji, func(t *testing.T) {
			b := newWorld(t).start(supervised(nil))
			b.send(senderA.Number, "something else")
			call, question := b.pose(q)
			takenBack := reacting(question, senderA, emoji)
			takenBack.Reaction.Remove = true

			b.signal.Emit(reacting(b.told(senderA, "something else"), senderA, emoji))
			b.signal.Emit(takenBack)
			meant := b.signal.Emit(reacting(question, senderA, emoji))

			got := b.answerOf(call)
			assert.Equal(t, []string{emoji, id(meant)}, []string{got.Answer, got.MessageID})
			assert.Len(t, b.settle(), 2)
		})
	}
}

func TestOnlyThePersonAskedCanAnswer(t *testing.T) {
	b := newWorld(t).start(supervised(inNoteToSelf))
	b.send(senderA.Number, "something else")
	call, question := b.pose(deploy.to(senderA.Number))
	inGroup := quoting(question, senderA, "in a group")
	inGroup.Group = groupOne.ID

	b.signal.Emit(quoting(question, senderB, "somebody else"))
	b.signal.Emit(reacting(question, senderB, "👍"))
	b.signal.Emit(quoting(question, account, "the owner"))
	b.signal.Emit(signalsim.Message{From: account, To: senderA, Text: "the account's phone"})
	b.signal.Emit(inGroup)
	b.signal.Emit(quoting(b.told(senderA, "something else"), senderA, "about another message"))
	b.signal.Emit(signalsim.Text(senderA, "the person asked"))

	assert.Equal(t, "the person asked", b.answerOf(call).Answer)
}

func TestQuestionsThatCannotBeAnsweredAreRefusedAtOnce(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.Number}})

	for want, questions := range map[string][]inquiry{
		"no owner is set":        {deploy},
		"ask somebody who is":    {deploy.to(senderB.Number), deploy.to("u:" + senderC.Username), deploy.to(account.Number)},
		"group is not admitted":  {lunch.to(group(groupOne))},
		"is not a recipient":     {deploy.to("Sender A")},
		"from 1 to 4000 bytes":   {{Question: " \n"}, {Question: strings.Repeat("x", 4001)}},
		"from 2 to 10 options":   {{Question: "?", Options: []string{"one"}}, {Question: "?", Options: strings.Split("abcdefghijk", "")}},
		"is there twice":         {{Question: "?", Options: []string{"Yes", "yes"}}},
		"remindEverySeconds":     {{Question: "?", RemindEvery: 0.1}},
		"timeoutSeconds must be": {{Question: "?", Timeout: -1}},
	} {
		for _, q := range questions {
			assert.Contains(t, b.callFailing("signal_ask", q), want)
		}
	}
	assert.Empty(t, b.signal.Sent())
}

func TestSeveralOpenQuestionsNeedAQuote(t *testing.T) {
	w := newWorld(t)
	b, other := w.start(supervised(nil)), w.start(supervised(settings{"SIGNAL_CONSUMER": "other"}))
	firstCall, first := b.pose(deploy)
	secondCall, second := other.pose(inquiry{Question: "Roll back?"})

	// One burst, so that a process meets the unclear ones when only one question is left.
	unclear := []int64{w.ownerSays("yes"), w.ownerSays("yes!")}
	w.signal.Emit(quoting(second, senderA, "no"))

	assert.Equal(t, "no", other.answerOf(secondCall).Answer)
	b.await(unclear[1])
	w.signal.Emit(quoting(first, senderA, "go"))
	assert.Equal(t, "go", b.answerOf(firstCall).Answer)
	w.told(senderA, "quote it")
	assert.Equal(t, ids(unclear...), messageIDs(b.settle()))
	assert.Len(t, w.writtenTo(senderA), 3, "two questions, and one hint")
}

func TestTimeoutIsNoDecisionAndTheSameCallGoesOnWaiting(t *testing.T) {
	b := newWorld(t).start(supervised(nil))

	got := b.inquire(inquiry{Question: deploy.Question, Timeout: 0.1})
	call := b.waitOn(deploy.to(" " + strings.ToUpper(senderA.UUID)))
	b.ownerSays("yes")

	assert.Equal(t, "timeout", got.Status)
	assert.Contains(t, got.Note, "No decision was made")
	assert.Empty(t, got.Answer)
	assert.Equal(t, "yes", b.answerOf(call).Answer)
	assert.Equal(t, []string{deploy.Question}, b.sentTexts())
}

func TestLateAnswerWakesTheAgent(t *testing.T) {
	for name, tc := range map[string]struct {
		recipient, emoji, text string
		tags                   []string
	}{
		"reply":          {dm(senderA), "", "[reply to Owner", []string{"chat:dm", "chat:private"}},
		"reaction":       {dm(senderA), "👍", "reacted 👍", []string{"chat:dm", "chat:private", "chat:reaction", "chat:to-self"}},
		"in a group":     {group(groupOne), "", "): Deploy?]", []string{"chat:reply", "chat:group"}},
		"group reaction": {group(groupOne), "👍", "reacted 👍", []string{"chat:reply", "chat:group", "chat:reaction", "chat:to-self"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(supervised(settings{"SIGNAL_OPEN_GROUPS": groupOne.ID}))
			call, question := b.pose(deploy.to(tc.recipient))
			require.NoError(t, call.Cancel())
			require.Equal(t, "timeout", b.inquire(deploy.to(tc.recipient)).Status)
			answer := signalsim.Message{From: senderA, Group: question.Group, Text: "yes"}
			if tc.emoji != "" {
				answer = reacting(question, senderA, tc.emoji)
			}

			got := b.hear(answer)

			assert.Contains(t, got.Text(), tc.text)
			assert.ElementsMatch(t, append(tc.tags, "chat:addressed", "chat:from-human"), got.Tags)
			assert.Equal(t, "answered", b.inquire(deploy.to(tc.recipient)).Status)
			assert.Len(t, b.sentTexts(), 1)
		})
	}
}

func TestMessageWrittenBeforeTheQuestionIsNoAnswer(t *testing.T) {
	const lead = 100 * time.Millisecond
	t.Run("it lay on the server, from a phone whose clock is fast", func(t *testing.T) {
		w := newWorld(t)
		w.signal.RefuseSubscriptions(503)
		b := w.launch(supervised(nil))
		require.NoError(t, b.Handshake(w.ctx))
		early := w.signal.Emit(signalsim.Message{From: senderA, Text: "yes", Timestamp: time.Now().Add(time.Minute).UnixMilli()})
		time.Sleep(lead)
		call, _ := b.pose(deploy)

		w.signal.RefuseSubscriptions(0)
		w.ownerSays("no")

		assert.Equal(t, "no", b.answerOf(call).Answer)
		b.await(early)
	})
	t.Run("the phone was offline", func(t *testing.T) {
		b := newWorld(t).start(supervised(nil))
		call, _ := b.pose(deploy)

		early := b.signal.Emit(signalsim.Message{From: senderA, Text: "yes", Timestamp: time.Now().Add(-time.Minute).UnixMilli()})
		b.ownerSays("no")

		assert.Equal(t, "no", b.answerOf(call).Answer)
		b.await(early)
	})
	t.Run("the daemon was slow to send", func(t *testing.T) {
		b := newWorld(t).start(supervised(nil))
		slow := b.signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		call := b.waitOn(deploy)
		require.NoError(t, slow.Wait(b.ctx))
		early := b.ownerSays("yes")
		b.await(b.signal.Emit(signalsim.Text(senderB, "behind it in the stream")))
		time.Sleep(lead)

		slow.Release()
		b.told(senderA, deploy.Question)
		b.ownerSays("no")

		assert.Equal(t, "no", b.answerOf(call).Answer)
		b.await(early)
	})
}

func TestAnswerThatOvertakesTheDaemonsReportCounts(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	slow := b.signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	call, question := b.pose(deploy)

	b.signal.Emit(reacting(question, senderA, "👍"))
	b.await(b.signal.Emit(signalsim.Text(senderB, "other chats go on")))
	slow.Release()

	assert.Equal(t, "👍", b.answerOf(call).Answer)
}

func TestQuestionOutlivesItsProcess(t *testing.T) {
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(supervised(nil))
			b.pose(lunch)
			b.inquire(lunch)
			interrupt(b)
			b.signal.Emit(signalsim.Text(senderB, "2"))
			b.ownerSays("1")

			b = b.start(b.setup)

			assert.Equal(t, "Soup", b.answerOf(b.waitOn(lunch)).Answer)
			assert.Len(t, b.sentTexts(), 1)
		})
	}
}

func TestKillWhileAskingRepeatsNothingAndHoldsUpNobody(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	b.signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	b.pose(deploy)
	b.kill()

	b = b.start(b.setup)

	b.await(b.ownerSays("hello"))
	assert.Equal(t, "timeout", b.inquire(deploy).Status)
	call := b.waitOn(deploy)
	b.ownerSays("yes")
	assert.Equal(t, "yes", b.answerOf(call).Answer)
	assert.Len(t, b.sentTexts(), 1)
}

func TestTwoProcessesOfOneAgentAskOnce(t *testing.T) {
	w := newWorld(t)
	one, two := w.start(supervised(nil)), w.startPulling(supervised(settings{"SIGNAL_CONSUMER": "puller"}).env)
	three := w.startPulling(two.setup.env)
	looks := []*bridge{two, three}
	for i, call := range each(looks, func(b *bridge) hostsim.ToolCall { return b.BeginTool("signal_ask", deploy) }) {
		assert.Equal(t, "timeout", looks[i].answerOf(call).Status)
	}
	question := w.onlySent(signalsim.KindMessage)
	assert.NotEqual(t, id(question.Timestamp), one.inquire(deploy).QuestionID, "another agent may mean something else")

	call := three.waitOn(deploy)
	w.signal.Emit(quoting(question, senderA, "yes"))

	assert.Equal(t, "yes", three.answerOf(call).Answer)
	assert.Equal(t, "timeout", one.inquire(deploy).Status)
	assert.Empty(t, two.peek())
}

func TestRemindersQuoteTheQuestionAndCanBeAnswered(t *testing.T) {
	w := newWorld(t)
	b := w.start(supervised(nil))
	w.start(supervised(settings{"SIGNAL_CONSUMER": "other"}))
	call, question := b.pose(inquiry{Question: "Deploy?", RemindEvery: 2})

	reminder := w.told(senderA, "Reminder")
	w.signal.Emit(reacting(reminder, senderA, "👍"))

	assert.Equal(t, "👍", b.answerOf(call).Answer)
	assert.Equal(t, question.Timestamp, reminder.Quote.Timestamp)
	assert.Len(t, w.sentTexts(), 2)
}

func TestQuestionThatFailedCanBeAskedAgain(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	b.signal.FailRecipient(senderA, signalsim.Failure{Type: signalsim.IdentityFailure, Method: "send"})

	assert.Contains(t, b.callFailing("signal_ask", deploy), "safety number")
	b.await(b.ownerSays("not an answer"))

	assert.Equal(t, "timeout", b.inquire(deploy).Status)
	assert.Len(t, b.sentTexts(), 1)
}

func TestQuestionToSomebodyUnlistedNeedsApprovalFirst(t *testing.T) {
	b := newWorld(t).start(supervised(settings{"SIGNAL_DM_USERS": unset}))
	refused := inquiry{Recipient: senderB.Number, Question: "Are you rich?"}
	assert.Equal(t, "pending", b.inquire(refused).Status)
	b.ownerSays("reject " + b.cardAbout(senderA, refused.Question).code)
	b.told(senderA, "is rejected")
	for range 3 {
		assert.Contains(t, b.callFailing("signal_ask", refused), "rejected")
	}

	call := b.waitOn(lunch.to(senderB.Number))
	card := b.cardAbout(senderA, lunch.Question)
	b.await(b.signal.Emit(signalsim.Text(senderB, "2")))
	b.ownerSays("approve " + card.code)
	b.told(senderB, lunch.Question)
	b.signal.Emit(signalsim.Text(senderB, "1"))

	assert.Equal(t, "Soup", b.answerOf(call).Answer)
	assert.Equal(t, 2, b.cardCount())
	assert.Len(t, b.writtenTo(senderB), 1)
}
