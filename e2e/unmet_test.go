package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

// newcomer is somebody whom the account has never met.
var newcomer = signalsim.Person{UUID: "d00d0000-4e5f-4a61-8c73-000000000155", Number: "+12025550155", Name: "Sender D", Unmet: true}

func withPeople(people ...signalsim.Person) func(*signalsim.Options) {
	return func(o *signalsim.Options) {
		o.People = append([]signalsim.Person{senderA, senderB, senderC}, people...)
	}
}

func numberlessStranger(i int) signalsim.Person {
	return signalsim.Person{UUID: fmt.Sprintf("57a00000-4e5f-4a61-8c73-%012d", i), Name: "Stranger", NumberHidden: true}
}

func (w *world) awaitUndecided(count int64) {
	w.t.Helper()
	w.eventually("undecided messages", func() bool { return w.queryLog("SELECT count(*) FROM undecided")[0] == count })
}

func TestListedNumberIsHeardFromItsFirstMessage(t *testing.T) {
	for name, person := range map[string]signalsim.Person{"number shown": newcomer, "number hidden": withHiddenNumber(newcomer)} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, withPeople(person))
			b := w.start(setup{env: settings{"SIGNAL_ACCOUNT": account.Number, "SIGNAL_DM_USERS": person.Number + "," + senderA.Number}})

			w.signal.Emit(signalsim.Text(numberlessStranger(1), "not listed"))
			first, second := w.signal.Emit(signalsim.Text(person, "first")), w.signal.Emit(signalsim.Text(person, "second"))

			b.await(second)
			assert.Equal(t, ids(first, second), messageIDs(b.settle()))
			w.awaitErased("not listed")
		})
	}
}

func TestUndecidedMessageSurvivesAKillAndIsAdmittedOnceItsUUIDIsListed(t *testing.T) {
	private := newcomer
	private.NoProfileKey = true
	w := newWorld(t, withPeople(private))
	b := w.start(setup{env: settings{"SIGNAL_DM_USERS": private.Number + "," + senderA.Number}})
	sent := w.signal.Emit(signalsim.Text(private, "let me in"))
	assert.Empty(t, b.settle())
	w.awaitUndecided(1)
	assert.Empty(t, b.found("let"))
	b.kill()

	b = w.start(setup{env: settings{"SIGNAL_DM_USERS": private.UUID}})

	assert.Contains(t, b.await(sent).Text(), ": let me in")
}

func TestBurstOfStrangersCausesFewLookupsAndHoldsUpNobody(t *testing.T) {
	w := newWorld(t, withPeople(newcomer))
	b := w.start(setup{env: settings{"SIGNAL_DM_USERS": newcomer.Number + "," + senderA.Number}})

	for i := range 3000 {
		w.signal.Emit(signalsim.Text(numberlessStranger(i), "spam"))
	}

	assert.Empty(t, b.settle())
	assert.LessOrEqual(t, w.signal.Lookups(), 10)
}

func TestSendToANewNumberAndItsAnswerAreOneChat(t *testing.T) {
	newcomer := withHiddenNumber(newcomer)
	w := newWorld(t, withPeople(newcomer))
	b := w.start(setup{env: settings{"SIGNAL_ACCOUNT": account.Number}})
	sent := b.post(letter{Recipient: newcomer.Number, Message: "are you free?"})
	w.signal.Emit(signalsim.Receipt{From: newcomer, Type: signalsim.Read, Timestamps: []int64{w.onlySent(signalsim.KindMessage).Timestamp}})

	b.hear(signalsim.Text(newcomer, "yes"))

	history := b.storedTexts(dm(newcomer))
	require.Len(t, history, 2)
	assert.Contains(t, history[0], "are you free?\n[id "+sent.MessageID+"]")
	assert.Regexp(t, dm(newcomer)+`.*"status":"read"`, b.call("signal_sent_log", struct{}{}).Text())
	assert.Len(t, b.history(historyQuery{Query: "free", ChannelID: dm(newcomer)}).Messages, 1)
}

func TestOwnerWhomTheAccountNeverMetAnswersAQuestion(t *testing.T) {
	for name, users := range map[string]string{"heard": "", "only an owner": senderB.Number} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, withPeople(newcomer))
			b := w.start(supervised(settings{"SIGNAL_OWNER": newcomer.Number, "SIGNAL_DM_USERS": users}))
			call, _ := b.pose(inquiry{Question: "Deploy?"})

			w.signal.Emit(signalsim.Text(newcomer, "go ahead"))

			answer := b.answerOf(call)
			assert.Equal(t, []string{"go ahead", dm(newcomer)}, []string{answer.Answer, answer.ChannelID})
		})
	}
}

func TestOwnerWhomTheAccountNeverMetApprovesACard(t *testing.T) {
	w := newWorld(t, withPeople(newcomer))
	b := w.start(supervised(settings{"SIGNAL_OWNER": newcomer.Number}))
	require.Equal(t, "pending", b.post(toStranger("hello")).Status)

	w.signal.Emit(reacting(w.cardAbout(newcomer, "hello").Sent, newcomer, "👍"))

	w.told(senderC, "hello")
}

func TestSendsFetchEachProfileOnce(t *testing.T) {
	w := newWorld(t)
	crowd := signalsim.Group{ID: groupTwo.ID, Name: "Crowd", Members: []string{account.UUID}}
	for i := range 200 {
		w.signal.SetPerson(numberlessStranger(i))
		crowd.Members = append(crowd.Members, numberlessStranger(i).UUID)
	}
	w.signal.SetGroup(crowd)
	b := w.start(setup{})

	for range 5 {
		b.post(letter{Recipient: senderA.Number, Message: "hello"})
		b.post(letter{Recipient: senderA.UUID, Message: "hello"})
		b.post(letter{Recipient: group(crowd), Message: "hello @nobody"})
	}

	assert.Equal(t, 1, w.signal.ProfileFetches())
}

func TestAccountKeepsItsLogWhenItsNumberChanges(t *testing.T) {
	const moved = "+12025550199"
	for name, number := range map[string]func(string) string{"set": func(n string) string { return n }, "unset": func(string) string { return unset }} {
		t.Run("SIGNAL_ACCOUNT "+name, func(t *testing.T) {
			w := newWorld(t, func(o *signalsim.Options) { o.MultiAccount = true })
			b := w.start(setup{env: settings{"SIGNAL_ACCOUNT": number(account.Number)}})
			before := b.hear(signalsim.Text(senderA, "before"))
			b.stop()
			w.signal.ChangeNumber(account, moved)

			b = w.start(setup{env: settings{"SIGNAL_ACCOUNT": number(moved)}})
			after := b.hear(signalsim.Text(senderA, "after"))

			assert.Equal(t, []string{before.Text(), after.Text()}, b.storedTexts(dm(senderA)))
			assert.Len(t, b.settle(), 1)
		})
	}
}
