package outbound_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func mixedFiles() []string {
	return []string{DataURI("application/pdf", []byte("pdf")), DataURI("text/csv", []byte("csv")), DataURI("image/png", []byte("png"))}
}

func TestOwnerGetsEveryFileBeforeTheCard(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		require.Equal(t, "pending", b.SendWith(SendRequest{Recipient: SenderC.UUID, Message: "three", Attachments: mixedFiles()}).Status)
		card := b.CardAbout(SenderA, "three")
		assert.Equal(t, []string{"", "", card.Text}, b.SentTexts())
		assert.Equal(t, "text/plain", card.Files[0].ContentType, "what only claims to be a picture can be opened")

		b.Signal.Emit(Reacting(card.Sent, SenderA, "👍"))

		b.AwaitTextTo(SenderA, "approved, and done")
		assert.Equal(t, []string{"three", "", ""}, b.WrittenTo(SenderC))
		assert.Equal(t, []int{1, 1, 1, 1, 1, 1, 0}, fileCounts(b.Signal.Sent(signalsim.KindMessage)))
	})
}

func TestCardIsWithdrawnIfAFileDoesNotReachTheOwner(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		b.Signal.Inject(signalsim.Fault{Method: "send", Skip: 1, Code: -1, Message: "refused"})

		assert.Contains(t, b.CallFailing("signal_send", SendRequest{Recipient: SenderC.UUID, Attachments: mixedFiles()}), "no owner could be reached")

		assert.Zero(t, b.CardCount())
		assert.Empty(t, b.QueryLog("SELECT 1 FROM records WHERE book = 'card'"))
	})
}

func TestOldMessageIsChangedOnlyInNoteToSelf(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": Account.Number}})
		old := time.Now().Add(-5 * 24 * time.Hour).UnixMilli()
		for _, to := range []signalsim.Person{SenderA, Account} {
			b.EditLog("UPDATE entries SET timestamp = ? WHERE timestamp = ?", old, b.Send(to.UUID, "first").MessageID)
		}

		assert.Contains(t, b.CallFailing("signal_edit", EditRequest{ChannelID: DM(SenderA), MessageID: ID(old), Message: "second"}), "47 hours")
		assert.Contains(t, b.CallFailing("signal_delete", EditRequest{ChannelID: DM(SenderA), MessageID: ID(old)}), "47 hours")

		assert.Empty(t, b.Signal.Sent(signalsim.KindEdit, signalsim.KindDelete))
		b.DeleteSent(b.EditSent(SendResult{ChannelID: DM(Account), MessageID: ID(old)}, "second"))
	})
}

func TestEditsEndAtAHundred(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_SEND_PER_MINUTE": "0"}})
		own := b.Send(SenderA.UUID, "first")
		for range 100 {
			b.EditSent(own, "again")
		}

		assert.Contains(t, b.CallFailing("signal_edit", EditRequest{ChannelID: own.ChannelID, MessageID: own.MessageID, Message: "once more"}), "100 edits")
	})
}

func TestReactionToADeletedMessageIsRefused(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		gone := b.EmitAndAwaitCommit(signalsim.Text(SenderA, "oops"))[0]
		b.EmitAndAwaitCommit(signalsim.Message{From: SenderA, Delete: gone})

		args := reactArgs{ChannelID: DM(SenderA), TargetTimestamp: json.RawMessage(ID(gone)), Emoji: "👍", TargetAuthor: SenderA.UUID}

		assert.Contains(t, b.CallFailing("signal_react", args), "was deleted")
	})
}

func TestVoteOutranksOneThatNeverReportedBack(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		poll := ID(b.EmitAndAwaitCommit(PollOfA(false, "Friday", "Saturday"))[0])
		b.Signal.Inject(signalsim.Fault{Method: "sendPollVote", Drop: true, AfterEffect: true})
		assert.Contains(t, b.CallFailing("signal_poll", VoteIn(poll, "1")), "may have been sent")

		b.CallPoll(VoteIn(poll, "2"))

		assert.Equal(t, 2, b.LastSent(signalsim.KindVote).VoteCount)
	})
}

func TestFailedUploadSendsNothingAndLeavesTheKeyFree(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		letters := []SendRequest{
			{Recipient: SenderA.UUID, Attachments: NumberedFiles(1), Key: "file"},
			{Recipient: Group(GroupOne), Attachments: NumberedFiles(1), Key: "group"},
			{Recipient: SenderA.UUID, Message: strings.Repeat("long ", 3000), Key: "text"},
		}
		for _, l := range letters {
			b.Signal.FailUploads(true)
			assert.Regexp(t, "^Nothing was sent.*uploaded.*500", b.CallFailing("signal_send", l))
			b.Signal.FailUploads(false)
			assert.Equal(t, "sent", b.SendWith(l).Status)
		}

		assert.Len(t, b.SentTexts(), len(letters))
	})
}

func TestGroupSendWithoutResultsIsUnknown(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		silent := GroupOne
		silent.EmptyResults = true
		b.Signal.SetGroup(silent)

		assert.Contains(t, b.CallFailing("signal_send", SendArgs{Recipient: Group(GroupOne), Message: "hello"}), "may have been sent")

		silent.Members = []string{Account.UUID}
		b.Signal.SetGroup(silent)
		assert.Equal(t, "sent", b.Send(Group(GroupOne), "to nobody else").Status)
	})
}

func TestMemberWhoIsOnlyInvitedIsNamedAsSuch(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		invited := SenderB
		invited.NoProfileKey = true
		w.Signal.SetPerson(invited)
		b := w.Start(Setup{})

		created := changeGroup(b, GroupChange{Action: "create", Name: "Choir", Members: []string{SenderA.UUID, SenderB.Number}})

		assert.Regexp(t, `^Only invited[^:]*: \`+SenderB.Number+`\.`, created.Reason)
		listing := b.List("groups", ListQuery{ChannelID: created.ChannelID})
		uuidOf := func(member ListItem) string { return member.UUID }
		assert.Equal(t, []string{SenderB.UUID}, Each(listing.InvitedMembers, uuidOf))
		assert.NotContains(t, Each(listing.Members, uuidOf), SenderB.UUID)
	})
}

func TestUnclearAdditionIsJudgedByTheGroupsListing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		invited := SenderB
		invited.NoProfileKey = true
		w.Signal.SetPerson(invited)
		b := w.Start(Setup{})
		choir := changeGroup(b, GroupChange{Action: "create", Name: "Choir", Members: []string{SenderA.UUID}}).ChannelID
		add := GroupChange{Action: "add", ChannelID: choir, Members: []string{SenderB.UUID}}
		fault := signalsim.Fault{Method: "updateGroup", Code: -32603, Message: "Failed requirement. (IllegalArgumentException)"}
		w.Signal.Inject(fault)
		assert.Contains(t, b.CallFailing("signal_group", add), "may have been sent")

		fault.AfterEffect = true
		w.Signal.Inject(fault)

		assert.Contains(t, changeGroup(b, add).Reason, "Only invited")
	})
}
