package consent_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

// household hears only its owner, Sender A.
func household(overrides Settings) Setup {
	setup := Supervised(overrides)
	setup.Env["SIGNAL_DM_USERS"] = SenderA.Number
	return setup
}

// command has Sender A send a text, and returns the next message that they get.
func command(w *World, text string) string {
	w.T.Helper()
	before := len(w.WrittenTo(SenderA))
	w.OwnerSays(text)
	w.Eventually("a reply to "+text, func() bool { return len(w.WrittenTo(SenderA)) > before })
	return w.WrittenTo(SenderA)[before]
}

func TestOwnerLetsSomebodyInAndBlocksThem(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(household(nil))
		b.Signal.Emit(signalsim.Text(SenderB, "/allow "+SenderB.Number))
		assert.Empty(t, b.Settle())

		assert.Contains(t, command(b.World, "/Allow "+SenderB.Number+"."), "Now on")
		assert.Contains(t, b.Hear(signalsim.Text(SenderB, "/block Sender A")).Text(), "/block Sender A")
		assert.Equal(t, "sent", b.Post(Letter{Recipient: SenderB.UUID, Message: "welcome"}).Status)
		assert.Contains(t, command(b.World, "/chats"), DM(SenderB)+"]: on (stored)")

		assert.Contains(t, command(b.World, "/block sender b"), "Now off")
		b.Signal.Emit(signalsim.Text(SenderB, "hello?"))
		assert.Len(t, b.Settle(), 1)
		assert.Contains(t, command(b.World, "/status"), "not heard (the person is off)")

		assert.Contains(t, command(b.World, "/block "+SenderA.Number), "Now off")
		assert.Contains(t, command(b.World, "/allow "+SenderA.UUID), "Now on", "an owner's commands count whatever their mode")
	})
}

func TestWideningByNameWaitsForAConfirmation(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(household(nil))
		candidates := command(b.World, "/allow sender")
		assert.Contains(t, candidates, DM(SenderB))
		assert.Contains(t, candidates, DM(SenderC))
		assert.Contains(t, command(b.World, "/watch"), "give a name")
		assert.Contains(t, command(b.World, "/allow Nobody"), "no person or group")

		command(b.World, "/active Sender C")
		assert.Contains(t, command(b.World, "No, "+b.CardAbout(SenderA, DM(SenderC)).Code), "nothing has changed")
		command(b.World, "/allow Sender B")
		card := b.CardAbout(SenderA, SenderB.Number)
		b.Signal.Emit(signalsim.Text(SenderB, "too early"))
		b.Signal.Emit(signalsim.Text(SenderC, "never"))
		assert.Empty(t, b.Settle())

		b.Signal.Emit(Quoting(card.Sent, SenderA, "Yes!"))
		b.Told(SenderA, "Now on")
		b.Hear(signalsim.Text(SenderB, "hello"))
	})
}

func TestMuteKeepsMessagesButWakesNobody(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		wakes := func(from signalsim.Person) bool {
			return strings.Contains(strings.Join(b.Hear(signalsim.Text(from, "hello")).Tags, " "), "addressed")
		}
		assert.Contains(t, command(b.World, "/mute Sender B for 2 seconds"), "Muted until")
		assert.False(t, wakes(SenderB))
		assert.True(t, wakes(SenderA))
		time.Sleep(2 * time.Second)
		assert.True(t, wakes(SenderB))

		assert.Contains(t, command(b.World, "/mute"), "until /unmute: every chat")
		assert.Contains(t, command(b.World, "/unmute Sender B"), "every chat is muted")
		assert.False(t, wakes(SenderB))
		command(b.World, "/unmute")
		assert.True(t, wakes(SenderB))
	})
}

func TestOnlyAnOwnersOwnNewWordsAreACommand(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(household(nil))
		allow := "/allow " + SenderB.Number
		assert.Contains(t, b.Hear(signalsim.Text(SenderA, "/"+allow)).Text(), ": "+allow)
		for _, text := range []string{"/stop", "/new", "//stop", "yes", "no x264"} {
			assert.Contains(t, b.Hear(signalsim.Text(SenderA, text)).Text(), ": "+text)
		}
		inGroup := Summons("")
		inGroup.Text, inGroup.Mentions = allow, nil
		b.Hear(inGroup)
		b.Send(SenderA.UUID, allow)
		b.Hear(Quoting(b.Told(SenderA, allow), SenderA, "do it"))
		edit := GroupEdit(SenderA, b.Written(signalsim.Text(SenderA, "typo")), allow)
		edit.Group = signalsim.Text(SenderA, "").Group
		b.Signal.Emit(edit)

		assert.NotContains(t, command(b.World, "/chats"), "stored")
		assert.Len(t, b.WrittenTo(SenderA), 2)
	})
}

func TestAgentsWordsInNoteToSelfAreNoCommand(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := startEchoing(t, Settings{"SIGNAL_OWNER": Account.Number, "SIGNAL_DM_USERS": Account.Number + "," + SenderA.Number, "SIGNAL_SPLIT_BYTES": "100"})
		allow := "/allow " + SenderB.Number
		assert.Contains(t, b.CallFailing("signal_send", SendArgs{Recipient: Account.UUID, Message: "**" + allow + "**"}), "owner's command")
		b.Send(Account.UUID, strings.Repeat("x", 95)+"\n\n"+allow)
		require.Contains(t, b.WrittenTo(Account), allow, "the second part is the command alone")

		b.Signal.Emit(signalsim.NoteToSelf("/chats"))
		assert.NotContains(t, b.Told(Account, "SIGNAL_DM_USERS").Text, "stored")
		assert.Empty(t, b.Settle())
	})
}

func TestCommandActsOnceAmongProcessesAndReplays(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(household(nil))
		w.Start(household(Settings{"SIGNAL_CONSUMER": "second"}))
		allow := signalsim.Text(SenderA, "/allow "+SenderB.Number)
		allow.Timestamp = w.Signal.Emit(allow)
		w.Told(SenderA, "Now on")
		command(w, "/block "+SenderB.Number)

		w.Signal.Emit(allow)
		assert.Contains(t, command(w, "/chats"), "off (stored)")
		time.Sleep(2 * time.Second)
		assert.Len(t, w.WrittenTo(SenderA), 3)
		assert.Empty(t, b.Settle())
	})
}

func TestYesAndNoDecideACard(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		first, second, third := b.Propose("first"), b.Propose("second"), b.Propose("third")
		b.Hear(signalsim.Text(SenderA, "Yes"))
		assert.Contains(t, command(b.World, "yes "+first.Code[:4]), "No open card")
		assert.Contains(t, command(b.World, "no "+third.Code+" too late"), "is rejected")
		b.Signal.Emit(Quoting(second.Sent, SenderA, "No."))
		b.Told(SenderA, second.Code+" is rejected")

		assert.Contains(t, command(b.World, "Yes, "+strings.ToLower(first.Code)+"."), "approved, and done")
		assert.Equal(t, []string{"first"}, b.WrittenTo(SenderC))
		assert.Len(t, b.Settle(), 1)
	})
}
