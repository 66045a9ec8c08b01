package consent_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestQuestionGoesToTheOwnerAndItsAnswerWakesNobody(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		call, question := b.BeginAskAndAwait(DeployQuestion)

		reply := b.OwnerSays("yes\nSender B: me too")

		got := b.AnswerOf(call)
		assert.Equal(t, []string{"answered", DM(SenderA), ID(question.Timestamp), ID(reply)}, []string{got.Status, got.ChannelID, got.QuestionID, got.MessageID})
		assert.Equal(t, "yes\n  Sender B: me too", got.Answer)
		assert.Equal(t, []string{SenderA.UUID, SenderA.Name}, []string{got.By.UUID, got.By.Name})
		assert.Equal(t, IDs(question.Timestamp, reply), b.History(HistoryQuery{}).Messages.IDs())

		// The same call now asks anew, and this answer is late. The first would have come before it.
		assert.Equal(t, "timeout", b.CallAsk(DeployQuestion).Status)
		late := b.OwnerSays("no")
		b.Await(late)
		assert.Equal(t, IDs(late), MessageIDs(b.Offered()))
		assert.Len(t, b.WrittenTo(SenderA), 2)
	})
}

func TestAQuickAnswerCountsWhileTheSameCallIsMadeAgain(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		call, _ := b.BeginAskAndAwait(DeployQuestion)
		b.BeginAsk(DeployQuestion)

		b.OwnerSays("yes")

		assert.Equal(t, "yes", b.AnswerOf(call).Answer)
	})
}

func TestAnAnswerGetsOneReadReceipt(t *testing.T) {
	t.Parallel()
	FakeClockRun(t, "in time", func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		call, _ := b.BeginAskAndAwait(DeployQuestion)
		second := b.BeginAsk(DeployQuestion)
		b.CallAsk(DeployQuestion) // lets the second call attach; after the answer, it would ask anew

		reply := b.OwnerSays("yes")

		b.AnswerOf(call)
		b.AnswerOf(second)
		assert.Equal(t, SenderA.UUID, b.AwaitReceipt(reply).To.UUID)
		b.Stop()
		assert.Equal(t, []int64{reply}, b.Receipted())
	})
	FakeClockRun(t, "late, and collected before the host accepts it", func(t *testing.T) {
		s := Supervised(nil)
		s.Script = hostsim.InTurn(hostsim.Hold())
		b := NewWorld(t).Start(s)
		require.Equal(t, "timeout", b.CallAsk(DeployQuestion).Status)
		reply := b.OwnerSays("yes")
		b.Until("the delivery", func() bool { return len(b.Held()) == 1 })
		assert.Empty(t, b.Receipted())

		require.Equal(t, "answered", b.CallAsk(DeployQuestion).Status)

		b.AwaitReceipt(reply)
		b.Release(hostsim.Accept())
		next := b.OwnerSays("thanks")
		b.AwaitReceipt(next)
		assert.Equal(t, []int64{reply, next}, b.Receipted())
	})
	FakeClockRun(t, "unless they are off", func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(Settings{"SIGNAL_READ_RECEIPTS": "false"}))
		call, _ := b.BeginAskAndAwait(DeployQuestion)

		b.OwnerSays("yes")

		assert.Equal(t, "yes", b.AnswerOf(call).Answer)
		b.Stop()
		assert.Empty(t, b.Signal.Calls("sendReceipt"))
	})
}

func TestAnOptionIsChosenByItsNumberOrItsText(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]string{"2": "Green salad", " #1.\r\n": "Soup", "GREEN  Salad.": "Green salad", "🍕": "🍕"} {
		FakeClockRun(t, reply, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(nil))
			call, question := b.BeginAskAndAwait(LunchQuestion)

			others := []int64{b.OwnerSays("4"), b.OwnerSays("let me think"), b.Signal.Emit(Reacting(question, SenderA, "👍"))}
			b.OwnerSays(reply)

			assert.Equal(t, want, b.AnswerOf(call).Answer)
			assert.Contains(t, question.Text, "1. Soup\n2. Green salad\n3. 🍕")
			assert.Len(t, b.OfferedSoFar(), len(others))
		})
	}
}

func TestAReactionOnTheQuestionAnswersIt(t *testing.T) {
	t.Parallel()
	for emoji, q := range map[string]AskRequest{"👍": DeployQuestion, "🍕": LunchQuestion} {
		FakeClockRun(t, emoji, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(nil))
			b.Send(SenderA.Number, "something else")
			call, question := b.BeginAskAndAwait(q)
			takenBack := Reacting(question, SenderA, emoji)
			takenBack.Reaction.Remove = true

			b.Signal.Emit(Reacting(b.AwaitTextTo(SenderA, "something else"), SenderA, emoji))
			b.Signal.Emit(takenBack)
			meant := b.Signal.Emit(Reacting(question, SenderA, emoji))

			got := b.AnswerOf(call)
			assert.Equal(t, []string{emoji, ID(meant)}, []string{got.Answer, got.MessageID})
			assert.Len(t, b.OfferedSoFar(), 2)
		})
	}
}

func TestOnlyThePersonAskedCanAnswer(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(InNoteToSelf))
		b.Send(SenderA.Number, "something else")
		call, question := b.BeginAskAndAwait(DeployQuestion.To(SenderA.Number))
		inGroup := Quoting(question, SenderA, "in a group")
		inGroup.Group = GroupOne.ID

		b.Signal.Emit(Quoting(question, SenderB, "somebody else"))
		b.Signal.Emit(Reacting(question, SenderB, "👍"))
		b.Signal.Emit(Quoting(question, Account, "the owner"))
		b.Signal.Emit(signalsim.Message{From: Account, To: SenderA, Text: "the account's phone"})
		b.Signal.Emit(inGroup)
		b.Signal.Emit(Quoting(b.AwaitTextTo(SenderA, "something else"), SenderA, "about another message"))
		b.Signal.Emit(signalsim.Text(SenderA, "the person asked"))

		assert.Equal(t, "the person asked", b.AnswerOf(call).Answer)
	})
}

func TestQuestionsThatCannotBeAnsweredAreRefusedAtOnce(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.Number}})

		for want, questions := range map[string][]AskRequest{
			"no owner is set":        {DeployQuestion},
			"ask somebody who is":    {DeployQuestion.To(SenderB.Number), DeployQuestion.To("u:" + SenderC.Username), DeployQuestion.To(Account.Number)},
			"group is not admitted":  {LunchQuestion.To(Group(GroupOne))},
			"is not a recipient":     {DeployQuestion.To("Nobody")},
			"from 1 to 4000 bytes":   {{Question: " \n"}, {Question: strings.Repeat("x", 4001)}},
			"from 2 to 10 options":   {{Question: "?", Options: []string{"one"}}, {Question: "?", Options: strings.Split("abcdefghijk", "")}},
			"is there twice":         {{Question: "?", Options: []string{"Yes", "yes"}}},
			"remindEverySeconds":     {{Question: "?", RemindEvery: 0.1}},
			"timeoutSeconds must be": {{Question: "?", Timeout: -1}},
		} {
			for _, q := range questions {
				assert.Contains(t, b.CallFailing("signal_ask", q), want)
			}
		}
		assert.Empty(t, b.Signal.Sent())
	})
}

func TestSeveralOpenQuestionsNeedAQuote(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b, other := w.Start(Supervised(nil)), w.Start(Supervised(Settings{"SIGNAL_CONSUMER": "other"}))
		firstCall, first := b.BeginAskAndAwait(DeployQuestion)
		secondCall, second := other.BeginAskAndAwait(AskRequest{Question: "Roll back?"})

		// One burst, so that a process meets the ambiguous ones when only one question is left.
		ambiguous := []int64{w.OwnerSays("yes"), w.OwnerSays("yes!")}
		w.Signal.Emit(Quoting(second, SenderA, "no"))

		assert.Equal(t, "no", other.AnswerOf(secondCall).Answer)
		b.Await(ambiguous[1])
		w.Signal.Emit(Quoting(first, SenderA, "go"))
		assert.Equal(t, "go", b.AnswerOf(firstCall).Answer)
		w.AwaitTextTo(SenderA, "quote it")
		assert.Equal(t, IDs(ambiguous...), MessageIDs(b.OfferedSoFar()))
		assert.Len(t, w.WrittenTo(SenderA), 3, "two questions, and one hint")
	})
}

func TestTimeoutIsNoDecisionAndTheSameCallGoesOnWaiting(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))

		got := b.CallAsk(AskRequest{Question: DeployQuestion.Question, Timeout: 0.1})
		call := b.BeginAsk(DeployQuestion.To(" " + strings.ToUpper(SenderA.UUID)))
		b.OwnerSays("yes")

		assert.Equal(t, "timeout", got.Status)
		assert.Contains(t, got.Note, "No decision was made")
		assert.Empty(t, got.Answer)
		assert.Equal(t, "yes", b.AnswerOf(call).Answer)
		assert.Equal(t, []string{DeployQuestion.Question}, b.SentTexts())
	})
}

func TestLateAnswerWakesTheAgent(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, tc := range map[string]struct {
		recipient, emoji, text string
		tags                   []string
	}{
		"reply":          {DM(SenderA), "", "[reply to Owner", []string{"chat:dm", "chat:private"}},
		"reaction":       {DM(SenderA), "👍", "reacted 👍", []string{"chat:dm", "chat:private", "chat:reaction", "chat:to-self"}},
		"in a group":     {Group(GroupOne), "", "): Deploy?]", []string{"chat:reply", "chat:group"}},
		"group reaction": {Group(GroupOne), "👍", "reacted 👍", []string{"chat:reply", "chat:group", "chat:reaction", "chat:to-self"}},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(Settings{"SIGNAL_OPEN_GROUPS": GroupOne.ID}))
			call, question := b.BeginAskAndAwait(DeployQuestion.To(tc.recipient))
			require.NoError(t, call.Cancel())
			require.Equal(t, "timeout", b.CallAsk(DeployQuestion.To(tc.recipient)).Status)
			answer := signalsim.Message{From: SenderA, Group: question.Group, Text: "yes"}
			if tc.emoji != "" {
				answer = Reacting(question, SenderA, tc.emoji)
			}

			got := b.Hear(answer)

			assert.Contains(t, got.Text(), tc.text)
			assert.ElementsMatch(t, append(tc.tags, "chat:addressed", "chat:from-human"), got.Tags)
			assert.Equal(t, "answered", b.CallAsk(DeployQuestion.To(tc.recipient)).Status)
			assert.Len(t, b.SentTexts(), 1)
		})
	}
}

func TestMessageWrittenBeforeTheQuestionIsNoAnswer(t *testing.T) {
	t.Parallel()
	const lead = 100 * time.Millisecond
	FakeClockRun(t, "it lay on the server, from a phone whose clock is fast", func(t *testing.T) {
		w := NewWorld(t)
		w.Signal.RefuseSubscriptions(503)
		b := w.Launch(Supervised(nil))
		require.NoError(t, b.Handshake(w.Ctx))
		early := w.Signal.Emit(signalsim.Message{From: SenderA, Text: "yes", Timestamp: time.Now().Add(time.Minute).UnixMilli()})
		time.Sleep(lead)
		call, _ := b.BeginAskAndAwait(DeployQuestion)

		w.Signal.RefuseSubscriptions(0)
		w.OwnerSays("no")

		assert.Equal(t, "no", b.AnswerOf(call).Answer)
		b.Await(early)
	})
	FakeClockRun(t, "the phone was offline", func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		call, _ := b.BeginAskAndAwait(DeployQuestion)

		early := b.Signal.Emit(signalsim.Message{From: SenderA, Text: "yes", Timestamp: time.Now().Add(-time.Minute).UnixMilli()})
		b.OwnerSays("no")

		assert.Equal(t, "no", b.AnswerOf(call).Answer)
		b.Await(early)
	})
	FakeClockRun(t, "the daemon was slow to send", func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		slow := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		call := b.BeginAsk(DeployQuestion)
		require.NoError(t, slow.Wait(b.Ctx))
		early := b.OwnerSays("yes")
		b.Await(b.Signal.Emit(signalsim.Text(SenderB, "behind it in the stream")))
		time.Sleep(lead)

		slow.Release()
		b.AwaitTextTo(SenderA, DeployQuestion.Question)
		b.OwnerSays("no")

		assert.Equal(t, "no", b.AnswerOf(call).Answer)
		b.Await(early)
	})
}

func TestAnswerThatOvertakesTheDaemonsReportCounts(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		slow := b.Signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
		call, question := b.BeginAskAndAwait(DeployQuestion)

		b.Signal.Emit(Reacting(question, SenderA, "👍"))
		b.Await(b.Signal.Emit(signalsim.Text(SenderB, "other chats go on")))
		slow.Release()

		assert.Equal(t, "👍", b.AnswerOf(call).Answer)
	})
}

func TestTwoProcessesOfOneAgentAskOnce(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		one, two := w.Start(Supervised(nil)), w.StartPlainMCP(Supervised(Settings{"SIGNAL_CONSUMER": "puller"}).Env)
		three := w.StartPlainMCP(two.Setup.Env)
		looks := []*Bridge{two, three}
		for i, call := range Each(looks, func(b *Bridge) hostsim.ToolCall { return b.BeginTool("signal_ask", DeployQuestion) }) {
			assert.Equal(t, "timeout", looks[i].AnswerOf(call).Status)
		}
		question := w.OnlySent(signalsim.KindMessage)
		assert.NotEqual(t, ID(question.Timestamp), one.CallAsk(DeployQuestion).QuestionID, "another agent may mean something else")

		call := three.BeginAsk(DeployQuestion)
		w.Signal.Emit(Quoting(question, SenderA, "yes"))

		assert.Equal(t, "yes", three.AnswerOf(call).Answer)
		assert.Equal(t, "timeout", one.CallAsk(DeployQuestion).Status)
		assert.Empty(t, two.LeaseWaiting())
	})
}

func TestRemindersQuoteTheQuestionAndCanBeAnswered(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Supervised(nil))
		w.Start(Supervised(Settings{"SIGNAL_CONSUMER": "other"}))
		call, question := b.BeginAskAndAwait(AskRequest{Question: "Deploy?", RemindEvery: 2})

		reminder := w.AwaitTextTo(SenderA, "Reminder")
		w.Signal.Emit(Reacting(reminder, SenderA, "👍"))

		assert.Equal(t, "👍", b.AnswerOf(call).Answer)
		assert.Equal(t, question.Timestamp, reminder.Quote.Timestamp)
		assert.Len(t, w.SentTexts(), 2)
	})
}

func TestQuestionThatFailedCanBeAskedAgain(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		b.Signal.FailRecipient(SenderA, signalsim.Failure{Type: signalsim.IdentityFailure, Method: "send"})

		assert.Contains(t, b.CallFailing("signal_ask", DeployQuestion), "safety number")
		b.Await(b.OwnerSays("not an answer"))

		assert.Equal(t, "timeout", b.CallAsk(DeployQuestion).Status)
		assert.Len(t, b.SentTexts(), 1)
	})
}

func TestQuestionToSomebodyUnlistedNeedsApprovalFirst(t *testing.T) {
	b := NewWorld(t).Start(Supervised(Settings{"SIGNAL_DM_USERS": Unset}))
	refused := AskRequest{Recipient: SenderB.Number, Question: "Are you rich?"}
	assert.Equal(t, "pending", b.CallAsk(refused).Status)
	b.OwnerSays("reject " + b.CardAbout(SenderA, refused.Question).Code)
	b.AwaitTextTo(SenderA, "is rejected")
	for range 3 {
		assert.Contains(t, b.CallFailing("signal_ask", refused), "rejected")
	}

	call := b.BeginAsk(LunchQuestion.To(SenderB.Number))
	card := b.CardAbout(SenderA, LunchQuestion.Question)
	b.Await(b.Signal.Emit(signalsim.Text(SenderB, "2")))
	b.OwnerSays("approve " + card.Code)
	b.AwaitTextTo(SenderB, LunchQuestion.Question)
	b.Signal.Emit(signalsim.Text(SenderB, "1"))

	assert.Equal(t, "Soup", b.AnswerOf(call).Answer)
	assert.Equal(t, 2, b.CardCount())
	assert.Len(t, b.WrittenTo(SenderB), 1)
}
