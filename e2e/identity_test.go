package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

// rename gives a person another profile name. Nothing announces it until they write.
func (w *world) rename(person signalsim.Person, name string) signalsim.Person {
	person.Name = name
	w.signal.SetPerson(person)
	return person
}

func (b *bridge) awaitLabel(channelID, label string) {
	b.t.Helper()
	b.until("the label "+label, func() bool {
		channel, _ := b.Channel(channelID)
		return channel.Label == label
	})
}

func TestRenamingUpdatesTheChannelWithoutAMessage(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.hear(signalsim.GroupText(senderA, groupOne, "hi"))
	b.hear(signalsim.Text(senderB, "hi"))
	choir, tenor := groupOne, b.rename(senderB, "Tenor")
	choir.Name = "Choir"
	b.signal.SetGroup(choir)

	b.signal.Emit(signalsim.Message{From: senderA, Group: choir.ID, GroupUpdate: true})
	b.signal.Emit(signalsim.Message{From: tenor}) // as after a change of profile

	b.awaitLabel(group(choir), "Signal group: Choir")
	b.awaitLabel(dm(tenor), "Signal DM: Tenor")
	assert.Len(t, b.settle(), 2)
	assert.Contains(t, b.hear(signalsim.GroupText(tenor, choir, "hi")).Text(), "[Choir] Tenor: hi")
}

func TestNameSeenInAGroupRenamesTheDirectChatForGood(t *testing.T) {
	b := newWorld(t).start(setup{})
	first := b.hear(signalsim.Text(senderB, "hi"))

	b.hear(signalsim.GroupText(b.rename(senderB, "Tenor"), groupOne, "hi"))

	b.awaitLabel(dm(senderB), "Signal DM: Tenor")
	b = b.restart()
	assert.Equal(t, "Signal DM: Tenor", b.awaitChannel(dm(senderB)).Label)
	assert.Equal(t, []string{"Tenor: hi\n[id " + first.MessageID + "]"}, b.storedTexts(dm(senderB)))
}

func TestGroupRenamedByAnUnheardMemberIsRelabelledWithoutNamingThem(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID}})
	b.hear(signalsim.GroupText(senderA, groupOne, "hi"))
	choir := groupOne
	choir.Name = "Choir"
	b.signal.SetGroup(choir)

	b.signal.Emit(signalsim.Message{From: senderB, Group: choir.ID, GroupUpdate: true})

	b.awaitLabel(group(choir), "Signal group: Choir")
	assert.Len(t, b.settle(), 1)
	b.stop()
	assert.False(t, b.stored(senderB.Name))
}

func TestNamesakesAreToldApartForAsLongAsTheyShareAName(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.hear(signalsim.Text(senderA, "hi"))
	namesake := b.rename(senderB, senderA.Name)

	got := b.hear(picking(namesake, senderA, " hi"))

	assert.Equal(t, "[Group One] Sender A [b0b00000]: @Sender A [a11ce000] hi\n[id "+got.MessageID+"]", got.Text())
	assert.Equal(t, senderB.UUID, got.Author.ID)
	assert.Equal(t, "Sender A [b0b00000]", got.Author.Name)
	b.awaitLabel(dm(senderA), "Signal DM: Sender A [a11ce000]")

	b = b.restart()
	assert.Contains(t, b.hear(signalsim.Text(namesake, "hi")).Text(), "Sender A [b0b00000]: hi")

	b.hear(signalsim.Text(b.rename(senderB, "Tenor"), "hi"))
	b.awaitLabel(dm(senderA), "Signal DM: Sender A")
}

func TestGroupsOfOneNameAreToldApart(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.hear(signalsim.GroupText(senderA, groupOne, "hi"))
	twin := groupTwo
	twin.Name = "GROUP ONE"
	b.signal.SetGroup(twin)

	got := b.hear(signalsim.GroupText(senderA, twin, "hi"))

	assert.Contains(t, got.Text(), "[GROUP ONE [umiavZPJ]] Sender A: hi")
	b.awaitLabel(group(groupOne), "Signal group: Group One [TgdAhWK+]")
}

func TestTakingAListedPersonsNameAdmitsNobody(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.Number}})

	b.signal.Emit(signalsim.Text(b.rename(senderB, senderA.Name), "it's me"))
	b.signal.Emit(signalsim.Text(b.rename(senderC, senderA.Number), "it's me"))
	got := b.hear(signalsim.Text(senderA, "hi"))

	assert.Equal(t, "Sender A: hi\n[id "+got.MessageID+"]", got.Text())
	assert.Len(t, b.settle(), 1)
}

func TestMentioningSomebodyWithTheAccountsNameDoesNotAddressIt(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.hear(picking(senderA, account, " hi"))

	got := b.hear(picking(senderA, b.rename(senderB, account.Name), " hi"))

	assert.Contains(t, got.Text(), "Sender A: @Owner [b0b00000] hi")
	assert.Contains(t, got.Tags, "chat:ambient")
}

func TestPersonWithoutANameIsNeverShownByNumber(t *testing.T) {
	b := newWorld(t).start(setup{})

	got := b.hear(signalsim.Text(b.rename(senderB, ""), "hi"))

	assert.Equal(t, "b0b00000: hi\n[id "+got.MessageID+"]", got.Text())
	assert.Equal(t, "Signal DM: b0b00000", b.awaitChannel(dm(senderB)).Label)
}

func TestPersonKeepsTheirChannelWhateverBecomesOfTheirNumber(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderB.UUID}})
	moved := senderB
	moved.Number = "+12025550177"

	for _, person := range []signalsim.Person{senderB, withHiddenNumber(senderB), moved} {
		b.signal.SetPerson(person)
		got := b.hear(signalsim.Text(person, "hi"))

		assert.Equal(t, dm(senderB), got.ChannelID)
		assert.Equal(t, "Sender B: hi\n[id "+got.MessageID+"]", got.Text())
	}
	assert.Equal(t, []string{dm(senderB)}, b.listed())
}

func TestListedNumberThatChangesHandsOpensANewChannelAndShutsTheOld(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.Number + "," + senderB.Number}})
	b.hear(signalsim.Text(senderB, "before"))
	former := withHiddenNumber(senderB)
	former.Number = "+12025550177"
	heir := signalsim.Person{UUID: "d00d0000-4e5f-4061-8c73-000000000104", Number: senderB.Number, Name: "Sender D"}
	b.signal.SetPerson(former)

	got := b.hear(signalsim.Text(heir, "hi"))
	b.signal.Emit(signalsim.Text(former, "after"))

	assert.Equal(t, dm(heir), got.ChannelID)
	assert.Len(t, b.settle(), 2)
	assert.ElementsMatch(t, []string{dm(senderA), dm(heir)}, b.listed())
	assert.Equal(t, []string{got.Text()}, b.storedTexts(dm(heir)))
}

func TestHiddenNumberWaitsForTheLookupAndHoldsUpNobodyElse(t *testing.T) {
	w := newWorld(t)
	lookup := w.signal.Inject(signalsim.Fault{Method: "listContacts", Times: signalsim.Always, Code: -32603})
	b := w.start(setup{env: settings{"SIGNAL_DM_USERS": senderA.Number + "," + senderC.Number}})

	one := w.signal.Emit(signalsim.Text(senderC, "one"))
	w.signal.Emit(signalsim.Text(withHiddenNumber(senderB), "not listed"))
	two := w.signal.Emit(signalsim.Text(senderC, "two"))
	assert.Empty(t, b.settle())

	lookup.Release()
	b.await(two)
	assert.Equal(t, ids(one, two), messageIDs(b.settle()))
}

func TestChangedSafetyNumberIsReportedOnce(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID + "," + senderB.UUID}})

	b.signal.Emit(signalsim.UntrustedIdentity(senderC))
	for range 3 {
		b.signal.Emit(signalsim.UntrustedIdentity(senderB))
	}

	got := b.settle()
	require.Len(t, got, 1)
	assert.Contains(t, got[0].Text(), "[safety number] The safety number of Sender B changed")
	assert.ElementsMatch(t, []string{"chat:ambient", "chat:from-human", "chat:private"}, got[0].Tags)

	b = b.restart()
	b.signal.Emit(signalsim.UntrustedIdentity(senderB))
	assert.Empty(t, b.settle(), "a restart doesn't make it news")

	b.hear(signalsim.Text(senderB, "trusted again"))
	assert.Contains(t, b.hear(signalsim.UntrustedIdentity(senderB)).Text(), "[safety number]", "a later change is news")
}

func TestSafetyNumberIsNewsAgainOnceThePersonIsHeardInAGroup(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.hear(signalsim.UntrustedIdentity(senderB))
	b.hear(signalsim.GroupText(senderB, groupOne, "trusted again"))

	b.signal.Emit(signalsim.UntrustedIdentity(senderB))

	assert.Len(t, b.settle(), 3)
}

func TestWritingToSomebodyDoesNotRepeatTheirSafetyNumber(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.hear(signalsim.UntrustedIdentity(senderB))
	b.publish(dm(senderB), "is that you?")

	b.signal.Emit(signalsim.UntrustedIdentity(senderB))

	assert.Len(t, b.settle(), 1)
}

func TestSafetyNumberOfAnOpenGroupsMemberOpensNoDirectChat(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID, "SIGNAL_OPEN_GROUPS": groupOne.ID}})
	b.hear(signalsim.GroupText(senderB, groupOne, "hi"))

	b.signal.Emit(signalsim.UntrustedIdentity(senderB))

	assert.Len(t, b.settle(), 1)
	assert.NotContains(t, b.listed(), dm(senderB))
}
