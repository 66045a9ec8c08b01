package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// storedTexts returns a chat's messages as they now read in the log.
func (b *bridge) storedTexts(channelID string) []string {
	b.t.Helper()
	opened, err := b.OpenChannel(b.ctx, channelID, hostsim.History{Limit: 100})
	require.NoError(b.t, err)
	return each(opened.History, hostsim.Message.Text)
}

// written has a message arrive, and returns its timestamp once the host has it.
func (b *bridge) written(m signalsim.Message) int64 {
	b.t.Helper()
	before := b.AcceptedCount()
	timestamp := b.signal.Emit(m)
	b.awaitCount(before + 1)
	return timestamp
}

func groupEdit(from signalsim.Person, of int64, text string) signalsim.Message {
	return signalsim.Message{From: from, Group: groupOne.ID, EditOf: of, Text: text}
}

func TestEditsAndDeletesKeepTheFirstID(t *testing.T) {
	for name, host := range map[string]hostsim.Profile{
		"coalescing": hostsim.AgentFramework, "no coalescing": hostsim.Plugin, "MCPL 0.4": hostsim.OldAgentFramework,
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{host: &host})

			first := b.written(signalsim.Text(senderA, "at six"))
			second := b.written(signalsim.Message{From: senderA, EditOf: first, Text: "at seven"})
			b.written(signalsim.Message{From: senderA, EditOf: second, Text: "at eight"})
			last := b.written(signalsim.Message{From: senderA, EditOf: first, Text: "at nine"})
			idLine := "\n[id " + id(first) + "]"
			assert.Equal(t, []string{"[edited] Sender A: at nine" + idLine}, b.storedTexts(dm(senderA)))
			b.written(signalsim.Message{From: senderA, Delete: last})

			got := b.Accepted()
			assert.Equal(t, ids(first, first, first, first, first), messageIDs(got))
			assert.Equal(t, []string{
				"Sender A: at six" + idLine,
				"[edited] Sender A: at seven" + idLine,
				"[edited] Sender A: at eight" + idLine,
				"[edited] Sender A: at nine" + idLine,
				"[deleted] Sender A deleted their message (id " + id(first) + ")",
			}, texts(got))
			assert.Subset(t, got[4].Tags, []string{"chat:deleted", "chat:ambient"})
			assert.Empty(t, b.storedTexts(dm(senderA)))

			if !host.Coalesces {
				assert.ElementsMatch(t, []string{"chat:edited", "chat:ambient", "chat:from-human", "chat:private"}, got[1].Tags)
				assert.Equal(t, make([]*hostsim.Coalesce, 5), each(got, func(d hostsim.Delivery) *hostsim.Coalesce { return d.Coalesce }))
				return
			}
			assert.Subset(t, got[1].Tags, []string{"chat:edited", "chat:addressed", "chat:dm"})
			key := got[0].Coalesce.Key
			assert.Equal(t,
				[]hostsim.Coalesce{{Key: key, Initial: true}, {Key: key}, {Key: key}, {Key: key}, {Key: key, Retract: true}},
				each(got, func(d hostsim.Delivery) hostsim.Coalesce { return *d.Coalesce }))
		})
	}
}

func TestEditThatMayReplaceAMessageKeepsItsAddressingAndImages(t *testing.T) {
	for name, tc := range map[string]struct {
		host   hostsim.Profile
		tag    string
		images int
	}{
		"coalescing":    {hostsim.AgentFramework, "chat:mention", 1},
		"no coalescing": {hostsim.Plugin, "chat:ambient", 0},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{host: &tc.host})
			m := picking(senderA, account, " look")
			m.Attachments = []signalsim.Attachment{{ContentType: "image/png", Filename: "score.png", Data: pngFile(t, 4, 4)}}

			got := b.hear(groupEdit(senderA, b.written(m), "look at this"))

			assert.Contains(t, got.Tags, tc.tag)
			assert.Len(t, got.Content.OfType("image"), tc.images)
			assert.Contains(t, got.Text(), "score.png")
		})
	}
}

func TestOnlyItsAuthorChangesAMessage(t *testing.T) {
	b := newWorld(t).start(setup{})
	mine := b.written(signalsim.GroupText(senderB, groupOne, "mine"))
	edit := b.written(groupEdit(senderB, mine, "still mine"))
	other := b.written(signalsim.GroupText(senderC, groupOne, "hello"))
	b.publish(group(groupOne), "the agent's")
	agents := b.onlySent(signalsim.KindMessage).Timestamp
	before := b.storedTexts(group(groupOne))

	for _, target := range []int64{mine, edit, agents} {
		b.signal.Emit(groupEdit(senderC, target, "forged"))
		b.signal.Emit(signalsim.Message{From: senderC, Group: groupOne.ID, Delete: target})
		// A direct chat has no admin.
		b.signal.Emit(signalsim.Message{From: senderC, AdminDelete: &signalsim.Ref{Author: senderB, Timestamp: target}})
	}

	assert.Equal(t, ids(mine, mine, other), messageIDs(b.settle()))
	assert.Len(t, before, 3)
	assert.Equal(t, before, b.storedTexts(group(groupOne)))
}

func TestEditFromSomebodyWhoNeverWroteInTheGroupIsDropped(t *testing.T) {
	b := newWorld(t).start(setup{})

	// The daemon doesn't check that an edit's sender is a member.
	b.signal.Emit(signalsim.Message{From: senderB, Group: groupTwo.ID, EditOf: 1790000000000, Text: "let me in"})

	assert.Empty(t, b.settle())
}

func TestAdminsDeleteErasesTheMessageEvenIfTheAdminIsNotHeard(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderB.UUID}})
	rude := b.written(signalsim.GroupText(senderB, groupOne, "regrettable words"))

	got := b.hear(signalsim.Message{From: senderA, Group: groupOne.ID, AdminDelete: &signalsim.Ref{Author: senderB, Timestamp: rude}})

	assert.Equal(t, "[Group One] [deleted] An admin deleted a message from Sender B (id "+id(rude)+")", got.Text())
	assert.Equal(t, id(rude), got.MessageID)
	assert.NotEqual(t, senderA.UUID, got.Author.ID)
	assert.Empty(t, b.storedTexts(group(groupOne)))
	b.stop()
	assert.False(t, b.stored("regrettable words"))
}

func TestDeletedTextComesBackNeitherByEditNorByQuote(t *testing.T) {
	b := newWorld(t).start(setup{})
	secret := b.written(signalsim.GroupText(senderB, groupOne, "the secret"))
	b.written(signalsim.Message{From: senderB, Group: groupOne.ID, Delete: secret})
	reply := signalsim.GroupText(senderA, groupOne, "really?")
	reply.Quote = &signalsim.Quote{Author: senderB, Timestamp: secret, Text: "the secret"}

	b.signal.Emit(groupEdit(senderB, secret, "the secret again"))
	got := b.hear(reply)

	assert.Contains(t, got.Text(), "really?\n[reply to Sender B (id "+id(secret)+"): (no longer available)]\n")
}

func TestEditThatArrivesLateDoesNotUndoANewerOne(t *testing.T) {
	b := newWorld(t).start(setup{})
	first := b.written(signalsim.Message{From: senderA, Timestamp: 1790000000000, Text: "one"})
	b.written(signalsim.Message{From: senderA, Timestamp: first + 2000, EditOf: first, Text: "three"})

	b.signal.Emit(signalsim.Message{From: senderA, Timestamp: first + 1000, EditOf: first, Text: "two"})

	assert.Len(t, b.settle(), 2)
	assert.Equal(t, "[edited] Sender A: three\n[id 1790000000000]", b.storedTexts(dm(senderA))[0])
}

func TestEditFindsItsMessageAfterARestart(t *testing.T) {
	b := newWorld(t).start(setup{})
	first := b.written(signalsim.Text(senderA, "one"))
	second := b.written(signalsim.Message{From: senderA, EditOf: first, Text: "two"})
	b.awaitReceipt(b.signal.Emit(signalsim.Text(senderA, "so all of that is recorded")))
	b = b.restart()

	got := b.hear(signalsim.Message{From: senderA, EditOf: second, Text: "three"})

	assert.Equal(t, "[edited] Sender A: three\n[id "+id(first)+"]", got.Text())
}

func TestMessageEditedWhileQueuedComesAsItNowReadsAndThenAsANotice(t *testing.T) {
	b := newWorld(t).launch(setup{host: &hostsim.Plugin})
	b.awaitStream(nil)
	first := b.signal.Emit(signalsim.Text(senderA, "at six"))
	b.signal.Emit(signalsim.Message{From: senderA, EditOf: first, Text: "at seven"})
	b.eventually("the edit to be stored", func() bool { return b.stored("at seven") })

	require.NoError(t, b.Handshake(b.ctx))

	got, text := b.awaitCount(2), "[edited] Sender A: at seven\n[id "+id(first)+"]"
	assert.Equal(t, []string{text, text}, texts(got))
	assert.Contains(t, got[0].Tags, "chat:addressed")
	assert.Subset(t, got[1].Tags, []string{"chat:ambient", "chat:edited"})
}
