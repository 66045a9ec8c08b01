package account_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func awaitLabel(b *Bridge, channelID, label string) {
	b.T.Helper()
	b.Until("the label "+label, func() bool {
		channel, _ := b.Channel(channelID)
		return channel.Label == label
	})
}

func TestRenamingUpdatesTheChannelWithoutAMessage(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(signalsim.GroupText(SenderA, GroupOne, "hi"))
		b.Hear(signalsim.Text(SenderB, "hi"))
		choir, tenor := GroupOne, b.Rename(SenderB, "Tenor")
		choir.Name = "Choir"
		b.Signal.SetGroup(choir)

		b.Signal.Emit(signalsim.Message{From: SenderA, Group: choir.ID, GroupUpdate: true})
		b.Signal.Emit(signalsim.Message{From: tenor}) // as after a change of profile

		awaitLabel(b, Group(choir), "Signal group: Choir")
		awaitLabel(b, DM(tenor), "Signal DM: Tenor")
		assert.Len(t, b.OfferedSoFar(), 2)
		assert.Contains(t, b.Hear(signalsim.GroupText(tenor, choir, "hi")).Text(), "[Choir] Tenor: hi")
	})
}

func TestNameSeenInAGroupRenamesTheDirectChatForGood(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		first := b.Hear(signalsim.Text(SenderB, "hi"))

		b.Hear(signalsim.GroupText(b.Rename(SenderB, "Tenor"), GroupOne, "hi"))

		awaitLabel(b, DM(SenderB), "Signal DM: Tenor")
		b = b.Restart()
		assert.Equal(t, "Signal DM: Tenor", b.AwaitChannel(DM(SenderB)).Label)
		assert.Equal(t, []string{"Tenor: hi\n[id " + first.MessageID + "]"}, b.StoredTexts(DM(SenderB)))
	})
}

func TestGroupRenamedByAnUnheardMemberIsRelabelledWithoutNamingThem(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})
		b.Hear(signalsim.GroupText(SenderA, GroupOne, "hi"))
		choir := GroupOne
		choir.Name = "Choir"
		b.Signal.SetGroup(choir)

		b.Signal.Emit(signalsim.Message{From: SenderB, Group: choir.ID, GroupUpdate: true})

		awaitLabel(b, Group(choir), "Signal group: Choir")
		assert.Len(t, b.OfferedSoFar(), 1)
		b.Stop()
		assert.False(t, b.Stored(SenderB.Name))
	})
}

func TestNamesakesAreToldApartForAsLongAsTheyShareAName(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(signalsim.Text(SenderA, "hi"))
		namesake := b.Rename(SenderB, SenderA.Name)

		got := b.Hear(MentionOf(namesake, SenderA, " hi"))

		assert.Equal(t, "[Group One] Sender A [b0b00000]: @Sender A [a11ce000] hi\n[id "+got.MessageID+"]", got.Text())
		assert.Equal(t, SenderB.UUID, got.Author.ID)
		assert.Equal(t, "Sender A [b0b00000]", got.Author.Name)
		awaitLabel(b, DM(SenderA), "Signal DM: Sender A [a11ce000]")

		b = b.Restart()
		assert.Contains(t, b.Hear(signalsim.Text(namesake, "hi")).Text(), "Sender A [b0b00000]: hi")

		b.Hear(signalsim.Text(b.Rename(SenderB, "Tenor"), "hi"))
		awaitLabel(b, DM(SenderA), "Signal DM: Sender A")
	})
}

func TestGroupsOfOneNameAreToldApart(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(signalsim.GroupText(SenderA, GroupOne, "hi"))
		twin := GroupTwo
		twin.Name = "GROUP ONE"
		b.Signal.SetGroup(twin)

		got := b.Hear(signalsim.GroupText(SenderA, twin, "hi"))

		assert.Contains(t, got.Text(), "[GROUP ONE [umiavZPJ]] Sender A: hi")
		awaitLabel(b, Group(GroupOne), "Signal group: Group One [TgdAhWK+]")
	})
}

func TestTakingAListedPersonsNameAdmitsNobody(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.Number}})

		b.Signal.Emit(signalsim.Text(b.Rename(SenderB, SenderA.Name), "it's me"))
		b.Signal.Emit(signalsim.Text(b.Rename(SenderC, SenderA.Number), "it's me"))
		got := b.Hear(signalsim.Text(SenderA, "hi"))

		assert.Equal(t, "Sender A: hi\n[id "+got.MessageID+"]", got.Text())
		assert.Len(t, b.OfferedSoFar(), 1)
	})
}

func TestMentioningSomebodyWithTheAccountsNameDoesNotAddressIt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(MentionOf(SenderA, Account, " hi"))

		got := b.Hear(MentionOf(SenderA, b.Rename(SenderB, Account.Name), " hi"))

		assert.Contains(t, got.Text(), "Sender A: @Owner [b0b00000] hi")
		assert.Contains(t, got.Tags, "chat:ambient")
	})
}

func TestPersonWithoutANameIsNeverShownByNumber(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		got := b.Hear(signalsim.Text(b.Rename(SenderB, ""), "hi"))

		assert.Equal(t, "b0b00000: hi\n[id "+got.MessageID+"]", got.Text())
		assert.Equal(t, "Signal DM: b0b00000", b.AwaitChannel(DM(SenderB)).Label)
	})
}

func TestPersonKeepsTheirChannelWhateverBecomesOfTheirNumber(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderB.UUID}})
		moved := SenderB
		moved.Number = "+12025550177"

		for _, person := range []signalsim.Person{SenderB, WithHiddenNumber(SenderB), moved} {
			b.Signal.SetPerson(person)
			got := b.Hear(signalsim.Text(person, "hi"))

			assert.Equal(t, DM(SenderB), got.ChannelID)
			assert.Equal(t, "Sender B: hi\n[id "+got.MessageID+"]", got.Text())
		}
		assert.Equal(t, []string{DM(SenderB)}, b.Listed())
	})
}

func TestHiddenNumberWaitsForTheLookupAndHoldsUpNobodyElse(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		lookup := w.Signal.Inject(signalsim.Fault{Method: "listContacts", Times: signalsim.Always, Code: -32603})
		b := w.Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.Number + "," + SenderC.Number}})

		one := w.Signal.Emit(signalsim.Text(SenderC, "one"))
		w.Signal.Emit(signalsim.Text(WithHiddenNumber(SenderB), "not listed"))
		two := w.Signal.Emit(signalsim.Text(SenderC, "two"))
		assert.Empty(t, b.OfferedSoFar())

		lookup.Release()
		b.Await(two)
		assert.Equal(t, IDs(one, two), MessageIDs(b.OfferedSoFar()))
	})
}

func TestChangedSafetyNumberIsReportedOnce(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID + "," + SenderB.UUID}})

		b.Signal.Emit(signalsim.UntrustedIdentity(SenderC))
		for range 3 {
			b.Signal.Emit(signalsim.UntrustedIdentity(SenderB))
		}

		got := b.OfferedSoFar()
		require.Len(t, got, 1)
		assert.Contains(t, got[0].Text(), "[safety number] The safety number of Sender B changed")
		assert.ElementsMatch(t, []string{"chat:ambient", "chat:from-human", "chat:private"}, got[0].Tags)

		b = b.Restart()
		b.Signal.Emit(signalsim.UntrustedIdentity(SenderB))
		assert.Empty(t, b.OfferedSoFar(), "a restart doesn't make it news")

		b.Hear(signalsim.Text(SenderB, "trusted again"))
		assert.Contains(t, b.Hear(signalsim.UntrustedIdentity(SenderB)).Text(), "[safety number]", "a later change is news")
	})
}

func TestSafetyNumberIsNewsAgainOnceThePersonIsHeardInAGroup(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(signalsim.UntrustedIdentity(SenderB))
		b.Hear(signalsim.GroupText(SenderB, GroupOne, "trusted again"))

		b.Signal.Emit(signalsim.UntrustedIdentity(SenderB))

		assert.Len(t, b.OfferedSoFar(), 3)
	})
}

func TestWritingToSomebodyDoesNotRepeatTheirSafetyNumber(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(signalsim.UntrustedIdentity(SenderB))
		b.MustPublish(DM(SenderB), "is that you?")

		b.Signal.Emit(signalsim.UntrustedIdentity(SenderB))

		assert.Len(t, b.OfferedSoFar(), 1)
	})
}

func TestSafetyNumberOfAnOpenGroupsMemberOpensNoDirectChat(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID, "SIGNAL_OPEN_GROUPS": GroupOne.ID}})
		b.Hear(signalsim.GroupText(SenderB, GroupOne, "hi"))

		b.Signal.Emit(signalsim.UntrustedIdentity(SenderB))

		assert.Len(t, b.OfferedSoFar(), 1)
		assert.NotContains(t, b.Listed(), DM(SenderB))
	})
}
