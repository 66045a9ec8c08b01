package inbound_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestEditThatMayReplaceAMessageKeepsItsAddressingAndImages(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		host   hostsim.Profile
		tag    string
		images int
	}{
		"coalescing":    {hostsim.AgentFramework, "chat:mention", 1},
		"no coalescing": {hostsim.Plugin, "chat:ambient", 0},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Host: &tc.host})
			m := MentionOf(SenderA, Account, " look")
			m.Attachments = []signalsim.Attachment{{ContentType: "image/png", Filename: "score.png", Data: PNGFile(t, 4, 4)}}

			got := b.Hear(GroupEdit(SenderA, b.EmitAndAwait(m), "look at this"))

			assert.Contains(t, got.Tags, tc.tag)
			assert.Len(t, got.Content.OfType("image"), tc.images)
			assert.Contains(t, got.Text(), "score.png")
		})
	}
}

func TestOnlyItsAuthorChangesAMessage(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		mine := b.EmitAndAwait(signalsim.GroupText(SenderB, GroupOne, "mine"))
		edit := b.EmitAndAwait(GroupEdit(SenderB, mine, "still mine"))
		other := b.EmitAndAwait(signalsim.GroupText(SenderC, GroupOne, "hello"))
		b.MustPublish(Group(GroupOne), "the agent's")
		agents := b.OnlySent(signalsim.KindMessage).Timestamp
		before := b.StoredTexts(Group(GroupOne))

		for _, target := range []int64{mine, edit, agents} {
			b.Signal.Emit(GroupEdit(SenderC, target, "forged"))
			b.Signal.Emit(signalsim.Message{From: SenderC, Group: GroupOne.ID, Delete: target})
			// A direct chat has no admin.
			b.Signal.Emit(signalsim.Message{From: SenderC, AdminDelete: &signalsim.Ref{Author: SenderB, Timestamp: target}})
		}

		assert.Equal(t, IDs(mine, mine, other), MessageIDs(b.OfferedSoFar()))
		assert.Len(t, before, 3)
		assert.Equal(t, before, b.StoredTexts(Group(GroupOne)))
	})
}

func TestEditFromSomebodyWhoNeverWroteInTheGroupIsDropped(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		// The daemon doesn't check that an edit's sender is a member.
		b.Signal.Emit(signalsim.Message{From: SenderB, Group: GroupTwo.ID, EditOf: 1790000000000, Text: "let me in"})

		assert.Empty(t, b.OfferedSoFar())
	})
}

func TestAdminsDeleteErasesTheMessageEvenIfTheAdminIsNotHeard(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderB.UUID}})
		rude := b.EmitAndAwait(signalsim.GroupText(SenderB, GroupOne, "regrettable words"))

		got := b.Hear(signalsim.Message{From: SenderA, Group: GroupOne.ID, AdminDelete: &signalsim.Ref{Author: SenderB, Timestamp: rude}})

		assert.Equal(t, "[Group One] [deleted] An admin deleted a message from Sender B (id "+ID(rude)+")", got.Text())
		assert.Equal(t, ID(rude), got.MessageID)
		assert.NotEqual(t, SenderA.UUID, got.Author.ID)
		assert.Empty(t, b.StoredTexts(Group(GroupOne)))
		b.Stop()
		assert.False(t, b.Stored("regrettable words"))
	})
}

func TestDeletedTextComesBackNeitherByEditNorByQuote(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		secret := b.EmitAndAwait(signalsim.GroupText(SenderB, GroupOne, "the secret"))
		b.EmitAndAwait(signalsim.Message{From: SenderB, Group: GroupOne.ID, Delete: secret})
		reply := signalsim.GroupText(SenderA, GroupOne, "really?")
		reply.Quote = &signalsim.Quote{Author: SenderB, Timestamp: secret, Text: "the secret"}

		b.Signal.Emit(GroupEdit(SenderB, secret, "the secret again"))
		got := b.Hear(reply)

		assert.Contains(t, got.Text(), "really?\n[reply to Sender B (id "+ID(secret)+"): (no longer available)]\n")
	})
}

func TestEditThatArrivesLateDoesNotUndoANewerOne(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		first := b.EmitAndAwait(signalsim.Message{From: SenderA, Timestamp: 1790000000000, Text: "one"})
		b.EmitAndAwait(signalsim.Message{From: SenderA, Timestamp: first + 2000, EditOf: first, Text: "three"})

		b.Signal.Emit(signalsim.Message{From: SenderA, Timestamp: first + 1000, EditOf: first, Text: "two"})

		assert.Len(t, b.OfferedSoFar(), 2)
		assert.Equal(t, "[edited] Sender A: three\n[id 1790000000000]", b.StoredTexts(DM(SenderA))[0])
	})
}

func TestEditFindsItsMessageAfterARestart(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		first := b.EmitAndAwait(signalsim.Text(SenderA, "one"))
		second := b.EmitAndAwait(signalsim.Message{From: SenderA, EditOf: first, Text: "two"})
		b.AwaitReceipt(b.Signal.Emit(signalsim.Text(SenderA, "so all of that is recorded")))
		b = b.Restart()

		got := b.Hear(signalsim.Message{From: SenderA, EditOf: second, Text: "three"})

		assert.Equal(t, "[edited] Sender A: three\n[id "+ID(first)+"]", got.Text())
	})
}

func TestMessageEditedWhileQueuedComesAsItNowReadsAndThenAsANotice(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Launch(Setup{Host: &hostsim.Plugin})
		b.AwaitStream(nil)
		first := b.Signal.Emit(signalsim.Text(SenderA, "at six"))
		b.Signal.Emit(signalsim.Message{From: SenderA, EditOf: first, Text: "at seven"})
		b.Eventually("the edit to be stored", func() bool { return b.Stored("at seven") })

		require.NoError(t, b.Handshake(b.Ctx))

		got, text := b.AwaitCount(2), "[edited] Sender A: at seven\n[id "+ID(first)+"]"
		assert.Equal(t, []string{text, text}, Texts(got))
		assert.Contains(t, got[0].Tags, "chat:addressed")
		assert.Subset(t, got[1].Tags, []string{"chat:ambient", "chat:edited"})
	})
}
