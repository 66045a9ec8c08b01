package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

func mixedFiles() []string {
	return []string{dataURI("application/pdf", []byte("pdf")), dataURI("text/csv", []byte("csv")), dataURI("image/png", []byte("png"))}
}

func TestOwnerGetsEveryFileBeforeTheCard(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	require.Equal(t, "pending", b.post(letter{Recipient: senderC.UUID, Message: "three", Attachments: mixedFiles()}).Status)
	card := b.cardAbout(senderA, "three")
	assert.Equal(t, []string{"", "", card.Text}, b.sentTexts())
	assert.Equal(t, "text/plain", card.Files[0].ContentType, "what only claims to be a picture can be opened")

	b.signal.Emit(reacting(card.Sent, senderA, "👍"))

	b.told(senderA, "approved, and done")
	assert.Equal(t, []string{"three", "", ""}, b.writtenTo(senderC))
	assert.Equal(t, []int{1, 1, 1, 1, 1, 1, 0}, fileCounts(b.signal.Sent(signalsim.KindMessage)))
}

func TestCardIsWithdrawnIfAFileDoesNotReachTheOwner(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	b.signal.Inject(signalsim.Fault{Method: "send", Skip: 1, Code: -1, Message: "refused"})

	assert.Contains(t, b.callFailing("signal_send", letter{Recipient: senderC.UUID, Attachments: mixedFiles()}), "no owner could be reached")

	assert.Zero(t, b.cardCount())
	assert.Empty(t, b.queryLog("SELECT 1 FROM records WHERE book = 'card'"))
}

func TestOldMessageIsChangedOnlyInNoteToSelf(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_ACCOUNT": account.Number}})
	old := time.Now().Add(-5 * 24 * time.Hour).UnixMilli()
	for _, to := range []signalsim.Person{senderA, account} {
		b.editLog("UPDATE entries SET timestamp = ? WHERE timestamp = ?", old, b.send(to.UUID, "first").MessageID)
	}

	assert.Contains(t, b.callFailing("signal_edit", amendment{dm(senderA), id(old), "second"}), "47 hours")
	assert.Contains(t, b.callFailing("signal_delete", amendment{ChannelID: dm(senderA), MessageID: id(old)}), "47 hours")

	assert.Empty(t, b.signal.Sent(signalsim.KindEdit, signalsim.KindDelete))
	b.deleteSent(b.editSent(sendResult{ChannelID: dm(account), MessageID: id(old)}, "second"))
}

func TestEditsEndAtAHundred(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_SEND_PER_MINUTE": "0"}})
	own := b.send(senderA.UUID, "first")
	for range 100 {
		b.editSent(own, "again")
	}

	assert.Contains(t, b.callFailing("signal_edit", amendment{own.ChannelID, own.MessageID, "once more"}), "100 edits")
}

func TestReactionToADeletedMessageIsRefused(t *testing.T) {
	b := newWorld(t).start(setup{})
	gone := b.logged(signalsim.Text(senderA, "oops"))[0]
	b.logged(signalsim.Message{From: senderA, Delete: gone})

	args := reactArgs{ChannelID: dm(senderA), TargetTimestamp: json.RawMessage(id(gone)), Emoji: "👍", TargetAuthor: senderA.UUID}

	assert.Contains(t, b.callFailing("signal_react", args), "was deleted")
}

func TestVoteOutranksOneThatNeverReportedBack(t *testing.T) {
	b := newWorld(t).start(setup{})
	poll := id(b.logged(pollOfA(false, "Friday", "Saturday"))[0])
	b.signal.Inject(signalsim.Fault{Method: "sendPollVote", Drop: true, AfterEffect: true})
	assert.Contains(t, b.callFailing("signal_poll", voteIn(poll, "1")), "may have been sent")

	b.usePoll(voteIn(poll, "2"))

	assert.Equal(t, 2, b.lastSent(signalsim.KindVote).VoteCount)
}

func TestFailedUploadSendsNothingAndLeavesTheKeyFree(t *testing.T) {
	b := newWorld(t).start(setup{})
	letters := []letter{
		{Recipient: senderA.UUID, Attachments: numberedFiles(1), Key: "file"},
		{Recipient: group(groupOne), Attachments: numberedFiles(1), Key: "group"},
		{Recipient: senderA.UUID, Message: strings.Repeat("long ", 3000), Key: "text"},
	}
	for _, l := range letters {
		b.signal.FailUploads(true)
		assert.Regexp(t, "^Nothing was sent.*uploaded.*500", b.callFailing("signal_send", l))
		b.signal.FailUploads(false)
		assert.Equal(t, "sent", b.post(l).Status)
	}

	assert.Len(t, b.sentTexts(), len(letters))
}

func TestDeletedAccountDoesNotMakeAGroupsSendPartial(t *testing.T) {
	w := newWorld(t)
	deleted := senderB
	deleted.Unregistered = true
	w.signal.SetPerson(deleted)

	assert.Zero(t, w.run(nil, "send", group(groupOne), "hello").exitCode)
}

func TestGroupSendWithoutResultsIsUnknown(t *testing.T) {
	b := newWorld(t).start(setup{})
	silent := groupOne
	silent.EmptyResults = true
	b.signal.SetGroup(silent)

	assert.Contains(t, b.callFailing("signal_send", sendArgs{group(groupOne), "hello"}), "may have been sent")

	silent.Members = []string{account.UUID}
	b.signal.SetGroup(silent)
	assert.Equal(t, "sent", b.send(group(groupOne), "to nobody else").Status)
}

func TestMemberWhoIsOnlyInvitedIsNamedAsSuch(t *testing.T) {
	w := newWorld(t)
	invited := senderB
	invited.NoProfileKey = true
	w.signal.SetPerson(invited)
	b := w.start(setup{})

	created := b.changeGroup(groupChange{Action: "create", Name: "Choir", Members: []string{senderA.UUID, senderB.Number}})

	assert.Regexp(t, `^Only invited[^:]*: \`+senderB.Number+`\.`, created.Reason)
	listing := b.list("groups", listQuery{ChannelID: created.ChannelID})
	uuidOf := func(member listItem) string { return member.UUID }
	assert.Equal(t, []string{senderB.UUID}, each(listing.InvitedMembers, uuidOf))
	assert.NotContains(t, each(listing.Members, uuidOf), senderB.UUID)
}

func TestUnclearAdditionIsJudgedByTheGroupsListing(t *testing.T) {
	w := newWorld(t)
	invited := senderB
	invited.NoProfileKey = true
	w.signal.SetPerson(invited)
	b := w.start(setup{})
	choir := b.changeGroup(groupChange{Action: "create", Name: "Choir", Members: []string{senderA.UUID}}).ChannelID
	add := groupChange{Action: "add", ChannelID: choir, Members: []string{senderB.UUID}}
	fault := signalsim.Fault{Method: "updateGroup", Code: -32603, Message: "Failed requirement. (IllegalArgumentException)"}
	w.signal.Inject(fault)
	assert.Contains(t, b.callFailing("signal_group", add), "may have been sent")

	fault.AfterEffect = true
	w.signal.Inject(fault)

	assert.Contains(t, b.changeGroup(add).Reason, "Only invited")
}
