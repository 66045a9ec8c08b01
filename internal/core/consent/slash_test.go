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

// ownerOnlySetup hears only its owner, Sender A.
func ownerOnlySetup(overrides Settings) Setup {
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
		b := NewWorld(t).Start(ownerOnlySetup(nil))
		b.Signal.Emit(signalsim.Text(SenderB, "/allow "+SenderB.Number))
		assert.Empty(t, b.OfferedSoFar())

		assert.Contains(t, command(b.World, "/Allow "+SenderB.Number+"."), "Now on")
		assert.Contains(t, b.Hear(signalsim.Text(SenderB, "/block Sender A")).Text(), "/block Sender A")
		assert.Equal(t, "sent", b.SendWith(SendRequest{Recipient: SenderB.UUID, Message: "welcome"}).Status)
		assert.Contains(t, command(b.World, "/chats"), DM(SenderB)+"]: on (stored)")

		assert.Contains(t, command(b.World, "/block sender b"), "Now off")
		b.Signal.Emit(signalsim.Text(SenderB, "hello?"))
		assert.Len(t, b.OfferedSoFar(), 1)
		assert.Contains(t, command(b.World, "/status"), "not heard (the person is off)")

		assert.Contains(t, command(b.World, "/block "+SenderA.Number), "Now off")
		assert.Contains(t, command(b.World, "/allow "+SenderA.UUID), "Now on", "an owner's commands count whatever their mode")
	})
}

func TestWideningByNameWaitsForAConfirmation(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(ownerOnlySetup(nil))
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
		assert.Empty(t, b.OfferedSoFar())

		b.Signal.Emit(Quoting(card.Sent, SenderA, "Yes!"))
		b.AwaitTextTo(SenderA, "Now on")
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
		b := NewWorld(t).Start(ownerOnlySetup(nil))
		allow := "/allow " + SenderB.Number
		assert.Contains(t, b.Hear(signalsim.Text(SenderA, "/"+allow)).Text(), ": "+allow)
		for _, text := range []string{"/stop", "/new", "//stop", "yes", "no x264"} {
			assert.Contains(t, b.Hear(signalsim.Text(SenderA, text)).Text(), ": "+text)
		}
		inGroup := GroupMention("")
		inGroup.Text, inGroup.Mentions = allow, nil
		b.Hear(inGroup)
		b.Send(SenderA.UUID, allow)
		b.Hear(Quoting(b.AwaitTextTo(SenderA, allow), SenderA, "do it"))
		edit := GroupEdit(SenderA, b.EmitAndAwait(signalsim.Text(SenderA, "typo")), allow)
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
		assert.NotContains(t, b.AwaitTextTo(Account, "SIGNAL_DM_USERS").Text, "stored")
		assert.Empty(t, b.OfferedSoFar())
	})
}

func TestCommandActsOnceAmongProcessesAndReplays(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(ownerOnlySetup(nil))
		w.Start(ownerOnlySetup(Settings{"SIGNAL_CONSUMER": "second"}))
		allow := signalsim.Text(SenderA, "/allow "+SenderB.Number)
		allow.Timestamp = w.Signal.Emit(allow)
		w.AwaitTextTo(SenderA, "Now on")
		command(w, "/block "+SenderB.Number)

		w.Signal.Emit(allow)
		assert.Contains(t, command(w, "/chats"), "off (stored)")
		time.Sleep(2 * time.Second)
		assert.Len(t, w.WrittenTo(SenderA), 3)
		assert.Empty(t, b.OfferedSoFar())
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
		b.AwaitTextTo(SenderA, second.Code+" is rejected")

		assert.Contains(t, command(b.World, "Yes, "+strings.ToLower(first.Code)+"."), "approved, and done")
		assert.Equal(t, []string{"first"}, b.WrittenTo(SenderC))
		assert.Len(t, b.OfferedSoFar(), 1)
	})
}

func TestCommandHoldsForTheMessageRightBehindIt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(ownerOnlySetup(nil))
		// The command is still looking up its chat when the message comes.
		behind := func(command string) int64 {
			lookup := b.Signal.Inject(signalsim.Fault{Method: "listGroups", Hold: true})
			b.OwnerSays(command)
			id := b.Signal.Emit(signalsim.Text(SenderB, "behind "+command))
			time.Sleep(time.Second)
			lookup.Release()
			time.Sleep(time.Second)
			return id
		}
		allowed, muted, unmuted := behind("/allow "+DM(SenderB)), behind("/mute "+DM(SenderB)), behind("/unmute "+DM(SenderB))
		behind("/block " + DM(SenderB))

		require.Equal(t, IDs(allowed, muted, unmuted), MessageIDs(b.OfferedSoFar()))
		assert.Contains(t, b.Await(muted).Tags, "chat:ambient")
		assert.Contains(t, b.Await(unmuted).Tags, "chat:addressed")
	})
}

func TestStuckCommandHoldsUpNoMessageForLong(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(ownerOnlySetup(nil))
		defer b.Signal.Inject(signalsim.Fault{Method: "listGroups", Hold: true}).Release()
		start := time.Now()
		b.OwnerSays("/block Sender B")
		b.Hear(signalsim.Text(SenderA, "hello"))
		assert.Less(t, time.Since(start), 4*time.Second)
	})
}

func TestBlockingANumberFindsSomebodyWhoHidesIt(t *testing.T) {
	t.Parallel()
	hidden := UnknownPerson
	hidden.NumberHidden = true
	inGroup, block := signalsim.Text(hidden, "hello"), "/block "+hidden.Number
	inGroup.Group = GroupOne.ID
	for name, blockThem := range map[string]func(*Bridge){
		"before they have written": func(b *Bridge) {
			assert.Contains(b.T, command(b.World, block), "whose number that is")
		},
		"after they have written": func(b *Bridge) {
			command(b.World, "/unmute "+hidden.Number) // the daemon now has the number, and doesn't look it up again by itself
			b.Hear(inGroup)
			assert.Contains(b.T, command(b.World, block), DM(hidden))
		},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t, WithPeople(hidden)).Start(Supervised(Settings{"SIGNAL_DM_USERS": Unset, "SIGNAL_SEND_POLICY": Unset}))
			blockThem(b)

			blocked := b.Signal.Emit(inGroup)
			time.Sleep(time.Second)

			assert.NotContains(t, MessageIDs(b.OfferedSoFar()), ID(blocked))
			b.CallFailing("signal_send", SendArgs{Recipient: hidden.UUID, Message: "hello"})
		})
	}
}
