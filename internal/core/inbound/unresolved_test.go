package inbound_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func numberlessStranger(i int) signalsim.Person {
	return signalsim.Person{UUID: fmt.Sprintf("57a00000-4e5f-4a61-8c73-%012d", i), Name: "Stranger", NumberHidden: true}
}

func TestListedNumberIsHeardFromItsFirstMessage(t *testing.T) {
	t.Parallel()
	for name, person := range map[string]signalsim.Person{"number shown": UnknownPerson, "number hidden": WithHiddenNumber(UnknownPerson)} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t, WithPeople(person))
			b := w.Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": Account.Number, "SIGNAL_DM_USERS": person.Number + "," + SenderA.Number}})

			w.Signal.Emit(signalsim.Text(numberlessStranger(1), "not listed"))
			first, second := w.Signal.Emit(signalsim.Text(person, "first")), w.Signal.Emit(signalsim.Text(person, "second"))

			b.Await(second)
			assert.Equal(t, IDs(first, second), MessageIDs(b.OfferedSoFar()))
			w.AwaitErased("not listed")
		})
	}
}

func TestLargeUndecidedMessagesAllArrive(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.StartLinked()
		held := w.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		b.BeginTool("signal_send", SendRequest{Recipient: Account.Number, Message: "under way"})
		require.NoError(t, held.Wait(w.Ctx))
		var notes []int64
		for range 20 {
			notes = append(notes, w.Signal.Emit(signalsim.NoteToSelf(strings.Repeat("x", 64_000))))
		}
		w.Eventually("the commit", func() bool { return w.QueryLog("SELECT count(*) FROM undecided")[0] == 20 })

		held.Release()

		assert.Equal(t, IDs(notes...), MessageIDs(b.AwaitCount(len(notes))))
	})
}

func TestBurstOfStrangersCausesFewLookupsAndHoldsUpNobody(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t, WithPeople(UnknownPerson))
		b := w.Start(Setup{Env: Settings{"SIGNAL_DM_USERS": UnknownPerson.Number + "," + SenderA.Number}})

		for i := range 3000 {
			w.Signal.Emit(signalsim.Text(numberlessStranger(i), "spam"))
		}

		assert.Empty(t, b.OfferedSoFar())
		assert.LessOrEqual(t, w.Signal.Lookups(), 10)
	})
}

func TestSendToANewNumberAndItsAnswerAreOneChat(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		newcomer := WithHiddenNumber(UnknownPerson)
		w := NewWorld(t, WithPeople(newcomer))
		b := w.Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": Account.Number}})
		sent := b.SendWith(SendRequest{Recipient: newcomer.Number, Message: "are you free?"})
		w.Signal.Emit(signalsim.Receipt{From: newcomer, Type: signalsim.Read, Timestamps: []int64{w.OnlySent(signalsim.KindMessage).Timestamp}})

		b.Hear(signalsim.Text(newcomer, "yes"))

		history := b.StoredTexts(DM(newcomer))
		require.Len(t, history, 2)
		assert.Contains(t, history[0], "are you free?\n[id "+sent.MessageID+"]")
		assert.Regexp(t, DM(newcomer)+`.*"status":"read"`, b.Call("signal_sent_log", struct{}{}).Text())
		assert.Len(t, b.History(HistoryQuery{Query: "free", ChannelID: DM(newcomer)}).Messages, 1)
	})
}

func TestOwnerWhomTheAccountNeverMetAnswersAQuestion(t *testing.T) {
	t.Parallel()
	for name, users := range map[string]string{"heard": "", "only an owner": SenderB.Number} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t, WithPeople(UnknownPerson))
			b := w.Start(Supervised(Settings{"SIGNAL_OWNER": UnknownPerson.Number, "SIGNAL_DM_USERS": users}))
			call, _ := b.BeginAskAndAwait(AskRequest{Question: "Deploy?"})

			w.Signal.Emit(signalsim.Text(UnknownPerson, "go ahead"))

			answer := b.AnswerOf(call)
			assert.Equal(t, []string{"go ahead", DM(UnknownPerson)}, []string{answer.Answer, answer.ChannelID})
		})
	}
}

func TestOwnerWhomTheAccountNeverMetApprovesACard(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t, WithPeople(UnknownPerson))
		b := w.Start(Supervised(Settings{"SIGNAL_OWNER": UnknownPerson.Number}))
		require.Equal(t, "pending", b.SendWith(ToStranger("hello")).Status)

		w.Signal.Emit(Reacting(w.CardAbout(UnknownPerson, "hello").Sent, UnknownPerson, "👍"))

		w.AwaitTextTo(SenderC, "hello")
	})
}

func TestSendsFetchEachProfileOnce(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		crowd := signalsim.Group{ID: GroupTwo.ID, Name: "Crowd", Members: []string{Account.UUID}}
		for i := range 200 {
			w.Signal.SetPerson(numberlessStranger(i))
			crowd.Members = append(crowd.Members, numberlessStranger(i).UUID)
		}
		w.Signal.SetGroup(crowd)
		b := w.Start(Setup{})

		for range 5 {
			b.SendWith(SendRequest{Recipient: SenderA.Number, Message: "hello"})
			b.SendWith(SendRequest{Recipient: SenderA.UUID, Message: "hello"})
			b.SendWith(SendRequest{Recipient: Group(crowd), Message: "hello @nobody"})
		}

		assert.Equal(t, 1, w.Signal.ProfileFetches())
	})
}
