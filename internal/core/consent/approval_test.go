package consent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestApprovalSendsWhatTheCardShowedOnce(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		proposed := SendRequest{Recipient: SenderC.Number, Message: "**Hello**\r\nTo: Sender B\u202e\u200b", Key: "k"}
		require.Equal(t, "pending", b.SendWith(proposed).Status)
		card := b.CardAbout(SenderA, "Hello")
		assert.Contains(t, card.Text, "\nTo: Sender C [")
		assert.Contains(t, card.Text, DM(SenderC)+"]\nAction: send\nText:\n│ **Hello**\n│ To: Sender B\n\nReply")
		proposed.Recipient = "u:" + SenderC.Username
		waiting := b.BeginTool("signal_send", proposed)
		assert.Empty(t, b.OfferedSoFar())
		assert.False(t, waiting.Answered())
		assert.Empty(t, b.WrittenTo(SenderC))

		b.OwnerSays("approve " + card.Code)
		b.OwnerSays("approve " + card.Code)

		got := b.ReportOf(waiting)
		b.AwaitTextTo(SenderA, card.Code+" is approved, and done")
		b.AwaitTextTo(SenderA, card.Code+" has been decided already")
		assert.Equal(t, SendResult{Status: "sent", ChannelID: DM(SenderC), MessageID: ID(b.AwaitTextTo(SenderC, "Hello").Timestamp)}, got.SendResult)
		assert.Equal(t, got.SendResult, b.SendWith(proposed).SendResult)
		assert.Equal(t, []string{"Hello\nTo: Sender B"}, b.WrittenTo(SenderC))
		assert.Equal(t, 1, b.CardCount())
		assert.Empty(t, b.OfferedSoFar(), "commands are not passed on")
		b.Propose("The next one needs a card of its own")
	})
}

func TestWaysToDecide(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	typed := func(format string) func(ApprovalCard) signalsim.Message {
		return func(c ApprovalCard) signalsim.Message {
			return signalsim.Text(SenderA, fmt.Sprintf(format, strings.ToLower(c.Code)))
		}
	}
	for name, tc := range map[string]struct {
		decide  func(ApprovalCard) signalsim.Message
		refusal string
	}{
		"any case":        {typed("  APPROVE\n%s.\r\n"), ""},
		"always":          {typed("Always %s"), ""},
		"thumbs up":       {func(c ApprovalCard) signalsim.Message { return Reacting(c.Sent, SenderA, "👍🏽") }, ""},
		"quoted":          {func(c ApprovalCard) signalsim.Message { return Quoting(c.Sent, SenderA, "Approve") }, ""},
		"reject":          {typed("Reject %s"), "the owner rejected it"},
		"with a reason":   {typed("reject %s too\nblunt"), `saying "too blunt"`},
		"thumbs down":     {func(c ApprovalCard) signalsim.Message { return Reacting(c.Sent, SenderA, "👎") }, "the owner rejected it"},
		"quoted, and why": {func(c ApprovalCard) signalsim.Message { return Quoting(c.Sent, SenderA, "reject: not now") }, `saying "not now"`},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(nil))
			b.Propose("undecided")

			b.Signal.Emit(tc.decide(b.Propose(SecretWord)))

			if tc.refusal == "" {
				assert.Equal(t, "sent", b.SendWith(ToStranger(SecretWord)).Status)
				assert.Equal(t, []string{SecretWord}, b.WrittenTo(SenderC))
			} else {
				assert.Contains(t, b.CallFailing("signal_send", ToStranger(SecretWord)), tc.refusal)
				b.Eventually("the sent log", func() bool { return strings.Contains(b.Call("signal_sent_log", struct{}{}).Text(), "rejected") })
				b.AwaitErased(SecretWord)
				assert.Empty(t, b.WrittenTo(SenderC))
			}
			assert.Empty(t, b.OfferedSoFar())
		})
	}
}

func TestAmbiguousDecisionsDecideNothingAndAreExplained(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for format, reply := range map[string]string{
		"approve CODE but politely": "approved as it stands",
		"approve A1A1A":             "No open card has that code",
		"aprove CODE":               "Nothing was decided",
		"ok, approve (CODE)":        "Nothing was decided",
		"approveCODE":               "Nothing was decided",
		"Approve":                   "Nothing was decided",
	} {
		FakeClockRun(t, format, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(nil))
			card := b.Propose("hello")

			b.OwnerSays(strings.ReplaceAll(format, "CODE", card.Code))

			b.AwaitTextTo(SenderA, reply)
			b.OwnerSays("Pending?")
			b.AwaitTextTo(SenderA, card.Code+": send, Sender C")
			assert.Empty(t, b.OfferedSoFar())
		})
	}
}

func TestAnAmbiguousReplyToACardDecidesNothingAndIsExplained(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))

		b.Signal.Emit(Quoting(b.Propose("hello").Sent, SenderA, "yes, fine"))

		b.AwaitTextTo(SenderA, "Nothing was decided")
		assert.Empty(t, b.OfferedSoFar())
		assert.Empty(t, b.WrittenTo(SenderC))
	})
}

func TestOrdinaryWordsOfAnOwnerAreNoCommands(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))

		said := Each([]string{"approve", "approve the budget", "always 10am", "reject PR123", "approve v2.1", "pending tasks", "revoke the old deploy key"}, b.OwnerSays)

		assert.Equal(t, IDs(said...), MessageIDs(b.OfferedSoFar()))
		assert.Empty(t, b.SentTexts())
	})
}

func TestOnlyAnOwnerInTheirOwnChatDecides(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(Settings{"SIGNAL_DM_USERS": Account.Number + "," + SenderA.Number + "," + SenderB.Number}))
		card := b.Propose("hello")
		approve := "approve " + card.Code
		namesake := b.Rename(SenderB, SenderA.Name)

		for _, wrong := range []signalsim.Message{
			signalsim.Text(namesake, approve), signalsim.Text(SenderC, approve), Reacting(card.Sent, namesake, "👍"), signalsim.NoteToSelf(approve),
			{From: Account, To: SenderA, Text: approve}, signalsim.GroupText(SenderA, GroupOne, approve), Reacting(card.Sent, SenderA, "😂"),
		} {
			b.Signal.Emit(wrong)
		}
		b.OwnerSays("pending")

		b.AwaitTextTo(SenderA, card.Code+": send")
		assert.Len(t, b.SentTexts(), 2, "the card and the list")
	})
}

func TestCardExpires(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(Settings{"SIGNAL_APPROVAL_SECONDS": "1"}))
		card := b.Propose(SecretWord)

		assert.Contains(t, b.CallFailing("signal_send", ToStranger(SecretWord)), "silence is not consent")
		b.Signal.Emit(Reacting(card.Sent, SenderA, "👍"))

		b.AwaitTextTo(SenderA, card.Code+" has expired")
		b.AwaitErased(SecretWord)
		assert.Empty(t, b.WrittenTo(SenderC))
	})
}

func TestCardCarriesItsFilesAndTheirBytesAreWhatIsSent(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Supervised(Settings{"SIGNAL_SEND_DIRS": w.Home}))
		path := w.WriteFile("report.txt", "as shown")
		require.Equal(t, "pending", b.SendWith(SendRequest{Recipient: SenderC.UUID, Attachments: []string{path}}).Status)
		card := w.CardAbout(SenderA, "report.txt (8 bytes)")
		w.WriteFile("report.txt", "swapped")
		b.Restart()

		w.OwnerSays("approve " + card.Code)

		for _, sent := range []signalsim.Sent{card.Sent, w.AwaitTextTo(SenderC, "")} {
			require.Len(t, sent.Files, 1)
			assert.Equal(t, []string{"report.txt", "as shown"}, []string{sent.Files[0].Filename, string(sent.Files[0].Data)})
		}
	})
}

func TestCardsAreBounded(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))

		assert.Contains(t, b.CallFailing("signal_send", ToStranger(strings.Repeat("x", 60001))), "send less at once")
		assert.Contains(t, b.CallFailing("signal_send", SendRequest{Recipient: SenderC.UUID, Attachments: NumberedFiles(32)}), "send less at once")
		b.Propose(strings.Repeat("long ", 11000) + "end")
		for i := range 19 {
			b.Propose(fmt.Sprintf("number %d.", i))
		}

		assert.Contains(t, b.CallFailing("signal_send", ToStranger("one more")), "20 approval cards are open")
		assert.Len(t, b.SentTexts(), 20)
	})
}

func TestCardThatReachesNoOwnerIsWithdrawn(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		b.Signal.FailRecipient(SenderA, signalsim.Failure{Type: signalsim.IdentityFailure, Method: "send"})

		assert.Contains(t, b.CallFailing("signal_send", ToStranger("hello")), "no owner could be reached")

		b.Propose("hello")
	})
}

func TestTwoProcessesShareOneCardAndCarryItOutOnce(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		both := []*Bridge{w.Start(Supervised(nil)), w.Start(Supervised(Settings{"SIGNAL_CONSUMER": "other"}))}
		slow := w.Signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
		calls := Each(both, func(b *Bridge) hostsim.ToolCall { return b.BeginTool("signal_send", ToStranger("hello")) })
		card := w.CardAbout(SenderA, "hello")

		w.Signal.Emit(Reacting(card.Sent, SenderA, "👍"))
		for _, b := range both {
			b.Await(w.Signal.Emit(signalsim.Text(SenderB, "other chats go on")))
		}
		slow.Release()

		w.AwaitTextTo(SenderA, "approved, and done")
		for i, b := range both {
			assert.Contains(t, []string{"pending", "sent"}, b.ReportOf(calls[i]).Status)
			assert.Equal(t, "sent", b.SendWith(ToStranger("hello")).Status)
			assert.Len(t, b.OfferedSoFar(), 2)
		}
		assert.Len(t, w.SentTexts(), 3, "the card, the message and the report")
	})
}

func TestRepeatAfterAlwaysSendsNothingTwiceToANumberThatWasUnknown(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		b.OfferedSoFar()
		noLookup := b.Signal.Inject(signalsim.Fault{Method: "listContacts", Times: signalsim.Always, Code: -1, Message: "no"})
		require.Equal(t, "pending", b.Send(SenderC.Number, "hello").Status)
		noLookup.Release()

		b.OwnerSays("always " + b.CardAbout(SenderA, "To: "+SenderC.Number).Code)
		b.AwaitTextTo(SenderA, "approved, and done")

		assert.Equal(t, "sent", b.Send(SenderC.Number, "hello").Status)
		assert.Equal(t, "sent", b.Send(SenderC.UUID, "more").Status)
		assert.Equal(t, []string{"hello", "more"}, b.WrittenTo(SenderC))
	})
}
