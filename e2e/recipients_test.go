package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

type circular struct {
	Recipients []string `json:"recipients"`
	Message    string   `json:"message"`
	Key        string   `json:"idempotencyKey,omitempty"`
}

type circularResult struct {
	Recipient string
	sendReport
}

type circularReport struct {
	Results []circularResult
	Retry   []string
}

func (r circularReport) statuses() []string {
	return each(r.Results, func(r circularResult) string { return r.Status })
}

func (b *bridge) circulate(key string, recipients ...string) circularReport {
	b.t.Helper()
	return resultOf[circularReport](b, b.BeginTool("signal_send", circular{recipients, "hello", key}))
}

// chatsWrittenTo has a UUID or a group's id for each message that has gone out.
func (w *world) chatsWrittenTo() []string {
	return each(w.signal.Sent(signalsim.KindMessage), func(s signalsim.Sent) string { return s.To.UUID + s.Group })
}

func TestEachRecipientIsReportedApart(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.signal.FailRecipient(senderB, signalsim.Failure{Type: signalsim.IdentityFailure, Times: 2})
	b.signal.FailRecipient(senderC, signalsim.Failure{Type: signalsim.NetworkFailure})

	report := b.circulate("", senderA.Number, senderB.UUID, "nobody", senderC.UUID, group(groupOne), dm(senderA), "u:"+senderC.Username)

	require.Equal(t, []string{"sent", "failed", "failed", "unknown", "partial"}, report.statuses())
	assert.Equal(t, []string{senderB.UUID, "nobody"}, report.Retry)
	assert.Equal(t, senderA.Number, report.Results[0].Recipient)
	assert.Equal(t, dm(senderA), report.Results[0].ChannelID)
	assert.Contains(t, report.Results[1].Reason, "safety number")
	assert.Len(t, report.Results[4].Missed, 1)
	assert.Equal(t, []string{senderA.UUID, groupOne.ID}, b.chatsWrittenTo())
}

func TestRetryUnderAKeyGoesOnlyToThoseWhoMissedIt(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.signal.FailRecipient(senderB, signalsim.Failure{Type: signalsim.IdentityFailure})
	first := b.circulate("news", senderA.UUID, senderB.Number, senderC.Number)
	require.Equal(t, []string{senderB.Number}, first.Retry)
	b = b.restart()

	again := b.circulate("news", "+1 (202) 555-0101", dm(senderB), "u:"+strings.ToUpper(senderC.Username))

	assert.Equal(t, []bool{true, false, true}, each(again.Results, func(r circularResult) bool { return r.Repeat }))
	assert.Equal(t, first.Results[0].sendResult, again.Results[0].sendResult)
	assert.Empty(t, again.Retry)
	assert.True(t, b.post(letter{Recipient: senderB.UUID, Message: "hello", Key: "news"}).Repeat)
	assert.Contains(t, b.callFailing("signal_send", circular{[]string{senderA.UUID, group(groupOne)}, "other news", "news"}), "already used")
	assert.Equal(t, []string{senderA.UUID, senderC.UUID, senderB.UUID}, b.chatsWrittenTo())
}

func TestListCutShortByAKillIsFinishedByTwoProcesses(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	all := circular{[]string{senderA.UUID, senderB.UUID, senderC.UUID, group(groupOne), group(groupTwo)}, "hello", "news"}
	hung := w.signal.Inject(signalsim.Fault{Method: "send", Skip: 1, Hold: true, AfterEffect: true})
	b.BeginTool("signal_send", all)
	require.NoError(t, hung.Wait(w.ctx))
	b.kill()
	one, other := w.start(setup{}), w.startPulling(nil)

	mine, theirs := one.BeginTool("signal_send", all), other.BeginTool("signal_send", all)

	want := []string{"sent", "unknown", "sent", "sent", "sent"}
	assert.Equal(t, want, resultOf[circularReport](one, mine).statuses())
	assert.Equal(t, want, resultOf[circularReport](other, theirs).statuses())
	assert.Equal(t, []string{senderA.UUID, senderB.UUID, senderC.UUID, groupOne.ID, groupTwo.ID}, w.chatsWrittenTo())
}

func TestPolicyDecidesForEachRecipient(t *testing.T) {
	for policy, want := range map[string]string{"allowlist": "failed", "ask": "pending"} {
		t.Run(policy, func(t *testing.T) {
			b := newWorld(t).start(setup{env: settings{"SIGNAL_SEND_POLICY": policy, "SIGNAL_OWNER": senderA.UUID, "SIGNAL_DM_USERS": senderC.UUID}})

			assert.Equal(t, []string{want, "sent"}, b.circulate("news", senderB.Number, senderC.Number).statuses())

			assert.NotContains(t, b.chatsWrittenTo(), senderB.UUID)
			if policy == "ask" {
				b.signal.Emit(signalsim.Text(senderA, "approve "+b.codeOfCardFor("hello", 1)))
				assert.Equal(t, []string{"sent", "sent"}, b.circulate("news", senderB.UUID, senderC.UUID).statuses())
				assert.Equal(t, 1, strings.Count(strings.Join(b.chatsWrittenTo(), " "), senderB.UUID))
			}
		})
	}
}

func TestListOfRecipientsIsBounded(t *testing.T) {
	b := newWorld(t).start(setup{})
	var nonsense []string
	for i := range 51 {
		nonsense = append(nonsense, fmt.Sprint(i, strings.Repeat(" the choir", 20)))
	}

	assert.Contains(t, b.callFailing("signal_send", circular{Recipients: nonsense, Message: "hello"}), "at most 50")
	assert.Less(t, len([]rune(b.callFailing("signal_send", circular{Recipients: nonsense[:50], Message: "hello"}))), resultLimit)
	for _, arguments := range []string{`{"recipients":[],"message":"a"}`, `{"recipient":"+12025550101","recipients":["+12025550102"],"message":"a"}`} {
		assert.Contains(t, b.callFailing("signal_send", json.RawMessage(arguments)), "either")
	}
	assert.Empty(t, b.signal.Calls("send"))
}
