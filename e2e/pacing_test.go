package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestSendsToOneChatKeepTheirOrder(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_SPLIT_BYTES": "100"}})
	var want []string

	for i := range 20 {
		first, second := fmt.Sprintf("%080d", 2*i), fmt.Sprintf("%080d", 2*i+1)
		want = append(want, first, second)
		if text := first + " " + second; i%3 == 0 {
			b.Begin("channels/publish", hostsim.Publication{ChannelID: dm(senderC), Content: hostsim.Text(text)})
		} else {
			spellings := []string{senderC.UUID, "u:" + senderC.Username}
			b.BeginTool("signal_send", sendArgs{spellings[i%2], text})
		}
	}
	b.send(senderC.UUID, "last")

	assert.Equal(t, append(want, "last"), b.sentTexts())
}

func TestDaemonGetsOneSendAtATime(t *testing.T) {
	var busy, overlaps atomic.Int32
	b := newWorld(t, func(o *signalsim.Options) {
		o.OnSent = func(signalsim.Sent) {
			if busy.Add(1) > 1 {
				overlaps.Add(1)
			}
			time.Sleep(20 * time.Millisecond) // the time that Signal takes
			busy.Add(-1)
		}
	}).start(setup{})

	calls := each([]string{dm(senderA), dm(senderB), dm(senderC), group(groupOne), group(groupTwo)}, func(chat string) hostsim.ToolCall {
		return b.BeginTool("signal_send", sendArgs{chat, "hello"})
	})

	assert.Len(t, each(calls, b.reportOf), len(b.sentTexts()))
	assert.Zero(t, overlaps.Load())
}

func TestHungSendHoldsUpOnlyItsOwnChat(t *testing.T) {
	b := newWorld(t).start(setup{})
	hung := b.signal.Inject(signalsim.Fault{Method: "send", Hold: true})
	b.BeginTool("signal_send", sendArgs{senderA.UUID, "first"})
	require.NoError(t, hung.Wait(b.ctx))
	second := b.BeginTool("signal_send", sendArgs{senderA.UUID, "second"})

	b.send(senderB.UUID, "another chat")
	hung.Release()

	b.reportOf(second)
	assert.Equal(t, []string{"another chat", "first", "second"}, b.sentTexts())
}

func TestSendThatIsCancelledInLineNeverGoesOut(t *testing.T) {
	b := newWorld(t).start(setup{})
	hung := b.signal.Inject(signalsim.Fault{Method: "send", Hold: true})
	b.BeginTool("signal_send", sendArgs{senderA.UUID, "first"})
	require.NoError(t, hung.Wait(b.ctx))
	cancelled := b.BeginTool("signal_send", sendArgs{senderA.UUID, "cancelled"})

	require.NoError(t, cancelled.Cancel())
	b.until("the cancelled call to end", cancelled.Answered)
	hung.Release()

	b.send(senderA.UUID, "last")
	assert.Equal(t, []string{"first", "last"}, b.sentTexts())
}

func rateLimit(seconds, times int) signalsim.Failure {
	return signalsim.Failure{Type: signalsim.RateLimitFailure, Method: "send", RetryAfterSeconds: seconds, Times: times}
}

func TestShortRateLimitIsWaitedOut(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.signal.FailRecipient(senderA, rateLimit(1, 1))
	began := time.Now()

	b.send(senderA.UUID, "hello")

	assert.GreaterOrEqual(t, time.Since(began), time.Second)
	assert.Equal(t, []string{"hello"}, b.sentTexts())
}

func TestRateLimitThatLastsIsReported(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.signal.FailRecipient(senderA, rateLimit(1, signalsim.Always))

	assert.Regexp(t, "^Nothing was sent.*rate limit", b.callFailing("signal_send", sendArgs{senderA.UUID, "hello"}))

	assert.Len(t, b.signal.Calls("send"), 3)
}

func TestRateLimitBindsEverySender(t *testing.T) {
	w := newWorld(t)
	b, other := w.start(setup{}), w.start(setup{host: &hostsim.PlainMCP})
	w.signal.FailRecipient(senderA, rateLimit(3600, 1))
	slow := w.signal.Inject(signalsim.Fault{Method: "send", Hold: true})
	first := b.BeginTool("signal_send", sendArgs{senderA.UUID, "hello"})
	require.NoError(t, slow.Wait(w.ctx))
	inLine := b.BeginTool("signal_send", sendArgs{group(groupOne), "hello"})
	w.eventually("the second send to be prepared", func() bool { return len(w.signal.Calls("listGroups")) > 0 })

	slow.Release()

	assert.Contains(t, b.failureOf(first), "wait 3600 seconds")
	assert.Regexp(t, `wait 3\d{3} seconds`, b.failureOf(inLine))
	assert.Regexp(t, `wait 3\d{3} seconds`, other.callFailing("signal_send", sendArgs{senderB.UUID, "hello"}))
	assert.Len(t, w.signal.Calls("send"), 1)
}

func TestRateLimitedAlbumsSayWhatWentOut(t *testing.T) {
	b := newWorld(t).start(setup{})
	second := b.signal.Inject(signalsim.Fault{Method: "send", Skip: 1, Hold: true})
	call := b.BeginTool("signal_send", letter{Recipient: senderA.UUID, Attachments: numberedFiles(60)})
	require.NoError(t, second.Wait(b.ctx))

	b.signal.FailRecipient(senderA, rateLimit(40, 1))
	second.Release()

	report := b.reportOf(call)
	assert.Equal(t, "partial", report.Status)
	assert.Equal(t, 40, report.RetryAfterSeconds)
	assert.Contains(t, report.Reason, "the first 32 files")
	assert.Len(t, b.signal.Calls("send"), 2)
}
