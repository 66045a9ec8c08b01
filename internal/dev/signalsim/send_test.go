package signalsim

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSendsAreRecorded(t *testing.T) {
	long := strings.Repeat("é", 1001)
	for _, c := range []struct {
		method, params string
		want           Sent
	}{
		{"send", `{"recipient":"(202) 555-0101","message":"hi","text-style":"0:9:BOLD","mentions":["0:1:u:sender_c.03"]}`, Sent{
			Kind: KindMessage, To: SenderA, Text: "hi", Styles: []Style{{"BOLD", 0, 9}}, Mentions: []Mention{{SenderC, 0, 1}},
		}},
		{"send", `{"groupIds":[$G2],"quoteTimestamp":$T,"quoteAuthor":$A}`, Sent{
			Kind: KindMessage, Group: GroupTwo.ID, Quote: &Quote{Author: SenderA, Timestamp: someTime},
		}},
		{"send", `{"recipient":$A,"attachment":["data:image/png;filename=a+b%2C.png;base64,aGk=","data:text/csv;filename=a;charset=x,hi"]}`, Sent{
			Kind: KindMessage, To: SenderA, Files: []Attachment{
				{ContentType: "image/png", Filename: "a b,.png", Data: []byte("hi")}, {ContentType: "text/csv", Data: []byte("hi")},
			},
		}},
		{"send", `{"noteToSelf":true,"message":"` + long + `"}`, Sent{Kind: KindMessage, To: Account, SyncOnly: true, Text: long, LongText: true}},
		{"send", `{"noteToSelf":true,"notifySelf":true,"message":"x"}`, Sent{Kind: KindMessage, To: Account, Text: "x"}},
		{"send", `{"recipient":$C,"message":"x","editTimestamp":$T}`, Sent{Kind: KindEdit, To: SenderC, Text: "x", Target: someTime}},
		{"sendReaction", `{"recipient":$A,"emoji":"👍","targetTimestamp":$T}`, Sent{Kind: KindReaction, To: SenderA, Emoji: "👍", Target: someTime, TargetAuthor: SenderA}},
		{"sendReceipt", `{"recipient":$A,"targetTimestamp":$T}`, Sent{Kind: KindReceipt, To: SenderA, Receipt: Read, Timestamps: []int64{someTime}}},
		{"sendTyping", `{"recipient":$A,"stop":true}`, Sent{Kind: KindTyping, To: SenderA, Stop: true}},
		{"remoteDelete", `{"username":"sender_c.03","targetTimestamp":$T}`, Sent{Kind: KindDelete, To: SenderC, Target: someTime}},
		{"sendPollCreate", `{"groupId":$G1,"question":"?","option":["a","b"]}`, Sent{Kind: KindPoll, Group: GroupOne.ID, Poll: &Poll{"?", true, []string{"a", "b"}}}},
		{"sendPollVote", `{"groupId":$G1,"pollAuthor":$A,"pollTimestamp":$T,"option":1,"voteCount":2}`, Sent{
			Kind: KindVote, Group: GroupOne.ID, Target: someTime, TargetAuthor: SenderA, Votes: []int{1}, VoteCount: 2,
		}},
		{"sendPollTerminate", `{"groupId":$G1,"pollTimestamp":$T}`, Sent{Kind: KindClosePoll, Group: GroupOne.ID, Target: someTime}},
		{"sendPinMessage", `{"recipient":$A,"targetTimestamp":$T,"pinDuration":-1}`, Sent{Kind: KindPin, To: SenderA, Target: someTime, TargetAuthor: SenderA}},
	} {
		t.Run(c.method, func(t *testing.T) {
			observed := make(chan Sent, 1)
			d := start(t, Options{OnSent: func(s Sent) { observed <- s }})
			var results sendResults
			require.NoError(t, json.Unmarshal([]byte(result(t, d, c.method, c.params)), &results))
			c.want.Account, c.want.Timestamp = Account, results.Timestamp
			for _, r := range results.Results {
				c.want.Reached = append(c.want.Reached, *r.Address.UUID)
			}
			assert.Equal(t, []Sent{c.want}, d.Sent())
			assert.Equal(t, c.want, <-observed)
		})
	}
}

func TestRefusals(t *testing.T) {
	announcements := GroupOne
	announcements.OnlyAdminsSend = true
	d := start(t, Options{Groups: []Group{announcements}})
	for _, c := range []struct {
		method, params string
		code           int
		text           string
	}{
		{"send", `{"group":$G1,"message":"x"}`, -1, "No recipients given"},
		{"send", `{"recipient":[],"recipients":[$A],"message":"x"}`, -1, "No recipients given"},
		{"send", `{"recipients":$A,"message":"x"}`, -32603, "ClassCastException"},
		{"send", `{"recipient":$A}`, -1, "Sending empty message"},
		{"send", `{"recipient":"name.123","message":"x"}`, -1, `"number":"+1123"`},
		{"send", `{"recipient":"name","message":"x"}`, -1, "Invalid phone number 'name'"},
		{"send", `{"groupId":"!","message":"x"}`, -1, "Invalid group id"},
		{"send", `{"groupId":$G2,"message":"x"}`, -1, "Group not found"},
		{"send", `{"groupId":$G1,"message":"x"}`, -1, "not allowed to send"},
		{"sendTyping", `{"groupId":$G2}`, -1, "Failed to send to group: Group not found"},
		{"send", `{"recipient":$A,"message":"x","textStyle":"0:1:bold"}`, -1, "Invalid style: bold"},
		{"send", `{"recipient":$A,"message":"x","mention":"0:1:+1999"}`, -1, "The user +1999 is not registered."},
		{"send", `{"recipient":$A,"message":"x","quoteTimestamp":$T}`, -1, "Quote author parameter is missing"},
		{"send", `{"recipient":$A,"attachment":"data:image/png;base64,"}`, -32603, "data:image/png;base64,"},
		{"remoteDelete", `{"recipient":$A,"targetTimestamp":2147483647}`, -32603, "ClassCastException"},
		{"remoteDelete", `{"recipient":$A,"targetTimestamp":"$T"}`, -32603, "ClassCastException"},
		{"sendReaction", `{"groupId":$G1,"emoji":"x","targetTimestamp":$T}`, -32603, "NullPointerException"},
		{"sendReceipt", `{"recipient":[$A],"targetTimestamp":$T}`, -1, "UNREGISTERED_FAILURE"},
		{"sendPollCreate", `{"recipient":$A,"question":"?","option":"a"}`, -1, "two options"},
		{"sendPinMessage", `{"recipient":$A,"targetTimestamp":$T}`, -32603, "pinDuration"},
		{"updateGroup", `{"groupId":$G1,"removeMember":$B}`, -32603, "Authorization"},
	} {
		failure := rpc(t, d, c.method, c.params).Error
		require.NotNil(t, failure, c.params)
		assert.Equal(t, c.code, failure.Code, c.params)
		assert.Contains(t, failure.Message+string(failure.Data), c.text, c.params)
	}
	assert.Empty(t, d.Sent())
}

func TestRecipientFailures(t *testing.T) {
	d := start(t, Options{})
	for kind, code := range map[ResultType]int{NetworkFailure: -1, IdentityFailure: -4, RateLimitFailure: -5} {
		d.FailRecipient(SenderA, Failure{Type: kind, RetryAfterSeconds: 40})
		failure := rpc(t, d, "send", `{"recipient":$A,"message":"x"}`).Error
		require.NotNil(t, failure)
		assert.Equal(t, code, failure.Code)
		assert.Contains(t, string(failure.Data), `{"response":{"results":[{"recipientAddress":{"uuid":"`+SenderA.UUID+
			`","number":"+12025550101","username":null},"type":"`+string(kind)+`","retryAfterSeconds":40}]`)
	}
	d.FailRecipient(SenderB, Failure{Type: NetworkFailure, Times: Always})
	assert.Contains(t, result(t, d, "send", `{"groupId":$G1,"message":"x"}`), "NETWORK_FAILURE")
	require.Len(t, d.Sent(), 1)
	assert.Equal(t, []string{SenderA.UUID, SenderC.UUID}, d.Sent()[0].Reached)
}

func TestReceiptsOffSendsNothing(t *testing.T) {
	d := start(t, Options{ReadReceiptsOff: true})
	assert.Contains(t, result(t, d, "sendReceipt", `{"recipient":$A,"targetTimestamp":$T}`), `"results":[]`)
	assert.Empty(t, d.Sent())
}

func TestLookups(t *testing.T) {
	d := start(t, Options{})
	assert.Equal(t, "[]", result(t, d, "listContacts", `{"recipient":["+12025550100"]}`))
	assert.Contains(t, result(t, d, "listContacts", `{"recipient":["+12025550100"],"allRecipients":true}`), Account.UUID)
	assert.Contains(t, result(t, d, "listIdentities", `{"number":"+12025550100"}`), Account.UUID)
	assert.NotContains(t, result(t, d, "listContacts", "{}")+result(t, d, "listGroups", "{}"), SenderC.Number)
	assert.JSONEq(t, `[{"recipient":"+1999","number":"+1999","uuid":null,"isRegistered":false}]`,
		result(t, d, "getUserStatus", `{"recipient":"+1999"}`))
}

func TestGroupChanges(t *testing.T) {
	const link = inviteLinkPrefix + "abc"
	d := start(t, Options{Groups: []Group{
		{ID: GroupOne.ID, Members: []string{SenderA.UUID}, Pending: []string{Account.UUID}},
		{ID: GroupTwo.ID, Members: []string{SenderA.UUID}, InviteLink: link, NeedsApproval: true, Unknown: true},
	}})
	assert.Contains(t, rpc(t, d, "send", `{"groupId":$G1,"message":"x"}`).Error.Message, "not a member")
	result(t, d, "updateGroup", `{"groupId":$G1}`)
	assert.Equal(t, []string{Account.UUID}, d.Sent(KindUpdateGroup)[0].Added)
	assert.Equal(t, "{}", result(t, d, "updateGroup", `{"groupId":$G1}`))

	assert.Equal(t, "[]", result(t, d, "listGroups", `{"groupId":$G2}`))
	assert.Contains(t, result(t, d, "joinGroup", `{"uri":"`+link+`"}`), `"onlyRequested":true`)

	created := result(t, d, "updateGroup", `{"name":"New","member":[$A,$B],"expiration":60}`)
	id := `{"groupId":"` + d.Groups()[2].ID + `"`
	assert.Contains(t, created, id[1:])
	result(t, d, "updateGroup", id+`,"removeMember":$B}`)
	result(t, d, "send", id+`,"message":"x"}`)
	assert.Equal(t, 60, d.Sent(KindMessage)[0].ExpiresIn)
	assert.Equal(t, codeUser, errorCode(t, d, "quitGroup", id+"}"))
	result(t, d, "quitGroup", id+`,"admin":$A}`)
	assert.Equal(t, []string{SenderA.UUID}, d.Groups()[2].Members)
	assert.Equal(t, "{}", result(t, d, "quitGroup", id+"}"))
}
