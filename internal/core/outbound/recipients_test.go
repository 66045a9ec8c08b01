package outbound_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func sendToMany(b *Bridge, key string, recipients ...string) MultiSendResult {
	b.T.Helper()
	return ResultOf[MultiSendResult](b, b.BeginTool("signal_send", MultiSendRequest{Recipients: recipients, Message: "hello", Key: key}))
}

func TestEachRecipientIsReportedApart(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Signal.FailRecipient(SenderB, signalsim.Failure{Type: signalsim.IdentityFailure, Times: 2})
		b.Signal.FailRecipient(SenderC, signalsim.Failure{Type: signalsim.NetworkFailure})

		report := sendToMany(b, "", SenderA.Number, SenderB.UUID, "nobody", SenderC.UUID, Group(GroupOne), DM(SenderA), "u:"+SenderC.Username)

		require.Equal(t, []string{"sent", "failed", "failed", "unknown", "partial"}, report.Statuses())
		assert.Equal(t, []string{SenderB.UUID, "nobody"}, report.Retry)
		assert.Equal(t, SenderA.Number, report.Results[0].Recipient)
		assert.Equal(t, DM(SenderA), report.Results[0].ChannelID)
		assert.Contains(t, report.Results[1].Reason, "safety number")
		assert.Len(t, report.Results[4].Missed, 1)
		assert.Equal(t, []string{SenderA.UUID, GroupOne.ID}, b.ChatsWrittenTo())
	})
}

func TestRetryUnderAKeyGoesOnlyToThoseWhoMissedIt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Signal.FailRecipient(SenderB, signalsim.Failure{Type: signalsim.IdentityFailure})
		first := sendToMany(b, "news", SenderA.UUID, SenderB.Number, SenderC.Number)
		require.Equal(t, []string{SenderB.Number}, first.Retry)
		b = b.Restart()

		again := sendToMany(b, "news", "+1 (202) 555-0101", DM(SenderB), "u:"+strings.ToUpper(SenderC.Username))

		assert.Equal(t, []bool{true, false, true}, Each(again.Results, func(r RecipientResult) bool { return r.Repeat }))
		assert.Equal(t, first.Results[0].SendResult, again.Results[0].SendResult)
		assert.Empty(t, again.Retry)
		assert.True(t, b.SendWith(SendRequest{Recipient: SenderB.UUID, Message: "hello", Key: "news"}).Repeat)
		assert.Contains(t, b.CallFailing("signal_send", MultiSendRequest{Recipients: []string{SenderA.UUID, Group(GroupOne)}, Message: "other news", Key: "news"}), "already used")
		assert.Equal(t, []string{SenderA.UUID, SenderC.UUID, SenderB.UUID}, b.ChatsWrittenTo())
	})
}

func TestPolicyDecidesForEachRecipient(t *testing.T) {
	t.Parallel()
	for policy, want := range map[string]string{"allowlist": "failed", "ask": "pending"} {
		FakeClockRun(t, policy, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_SEND_POLICY": policy, "SIGNAL_OWNER": SenderA.UUID, "SIGNAL_DM_USERS": SenderC.UUID}})

			assert.Equal(t, []string{want, "sent"}, sendToMany(b, "news", SenderB.Number, SenderC.Number).Statuses())

			assert.NotContains(t, b.ChatsWrittenTo(), SenderB.UUID)
			if policy == "ask" {
				b.Signal.Emit(signalsim.Text(SenderA, "approve "+b.CodeOfCardFor("hello", 1)))
				assert.Equal(t, []string{"sent", "sent"}, sendToMany(b, "news", SenderB.UUID, SenderC.UUID).Statuses())
				assert.Equal(t, 1, strings.Count(strings.Join(b.ChatsWrittenTo(), " "), SenderB.UUID))
			}
		})
	}
}

func TestListOfRecipientsIsBounded(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		var nonsense []string
		for i := range 51 {
			nonsense = append(nonsense, fmt.Sprint(i, strings.Repeat(" the choir", 20)))
		}

		assert.Contains(t, b.CallFailing("signal_send", MultiSendRequest{Recipients: nonsense, Message: "hello"}), "at most 50")
		assert.Less(t, len([]rune(b.CallFailing("signal_send", MultiSendRequest{Recipients: nonsense[:50], Message: "hello"}))), ResultLimit)
		for _, arguments := range []string{`{"recipients":[],"message":"a"}`, `{"recipient":"+12025550101","recipients":["+12025550102"],"message":"a"}`} {
			assert.Contains(t, b.CallFailing("signal_send", json.RawMessage(arguments)), "either")
		}
		assert.Empty(t, b.Signal.Calls("send"))
	})
}
