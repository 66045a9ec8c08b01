package e2e

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

var keyed = letter{Recipient: senderA.UUID, Message: "only once", Key: "reminder-1"}

// holdAfterSending makes the daemon take the next send and not answer it.
func (b *bridge) holdAfterSending(l letter) (hostsim.ToolCall, *signalsim.Injection) {
	b.t.Helper()
	hung := b.signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	call := b.BeginTool("signal_send", l)
	require.NoError(b.t, hung.Wait(b.ctx))
	return call, hung
}

func TestRepeatedKeyReturnsTheFirstResult(t *testing.T) {
	b := newWorld(t).start(setup{})
	first := b.post(keyed)
	require.False(t, first.Repeat)
	first.Repeat = true
	byNumber := keyed
	byNumber.Recipient = senderA.Number

	assert.Equal(t, first, b.post(keyed))
	assert.Equal(t, first, b.post(byNumber))
	b.hear(signalsim.Text(senderA, "the account is known from here on"))
	b = b.restart()
	assert.Equal(t, first, b.post(keyed))
	b.signal.Stop()
	assert.Equal(t, first, b.post(keyed))

	assert.Len(t, b.signal.Calls("send"), 1)
}

func TestKeyWithOtherContentIsAnError(t *testing.T) {
	b := newWorld(t).start(setup{})
	first := b.post(keyed)

	for _, change := range []func(*letter){
		func(l *letter) { l.Message = "another text" },
		func(l *letter) { l.Recipient = senderB.UUID },
		func(l *letter) { l.ReplyTo = first.MessageID },
		func(l *letter) { l.Attachments = numberedFiles(1) },
	} {
		other := keyed
		change(&other)
		assert.Contains(t, b.callFailing("signal_send", other), "idempotencyKey was already used")
	}

	assert.Len(t, b.signal.Calls("send"), 1)
}

func TestSameTextIsSentAgainUnderAnotherKeyOrNone(t *testing.T) {
	b := newWorld(t).start(setup{})

	for _, key := range []string{"one", "two", "", ""} {
		b.post(letter{Recipient: senderA.UUID, Message: "hello", Key: key})
	}

	assert.Len(t, b.sentTexts(), 4)
}

func TestKeyIsFreeAfterASendThatSurelyFailed(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.signal.Stop()
	assert.Regexp(t, "^Nothing was sent.*unreachable", b.callFailing("signal_send", keyed))
	require.NoError(t, b.signal.Restart())

	assert.False(t, b.post(keyed).Repeat)

	assert.Len(t, b.signal.Calls("send"), 1)
}

func TestKeyOfAPartialSendIsSpent(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.signal.FailRecipient(senderB, signalsim.Failure{Type: signalsim.NetworkFailure})
	toGroup := letter{Recipient: group(groupOne), Message: "hello", Key: "one"}

	first, repeat := b.post(toGroup), b.post(toGroup)

	assert.Equal(t, "partial", repeat.Status)
	assert.Equal(t, first.Missed, repeat.Missed)
	assert.Len(t, b.signal.Calls("send"), 1)
}

func TestDaemonThatDiesMidSendLeavesItUnknown(t *testing.T) {
	b := newWorld(t).start(setup{})
	call, _ := b.holdAfterSending(keyed)

	b.signal.Stop()

	assert.Contains(t, b.failureOf(call), "may have been sent")
	require.NoError(t, b.signal.Restart())
	assert.Contains(t, b.callFailing("signal_send", keyed), "may have been sent")
	assert.Len(t, b.signal.Calls("send"), 1)
}

func TestSendCutShortByTheProcessEndingIsNotRepeated(t *testing.T) {
	for name, end := range map[string]func(*bridge){"killed": (*bridge).kill, "stopped": (*bridge).stop} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			b := w.start(setup{})
			_, hung := b.holdAfterSending(keyed)

			end(b)
			hung.Release()

			assert.Contains(t, w.start(setup{}).callFailing("signal_send", keyed), "may have been sent")
			assert.Len(t, w.signal.Calls("send"), 1)
		})
	}
}

func TestCancelledSendIsStillRecorded(t *testing.T) {
	b := newWorld(t).start(setup{})
	call, hung := b.holdAfterSending(keyed)

	require.NoError(t, call.Cancel())
	require.NoError(t, b.Request(b.ctx, "ping", nil, nil))
	hung.Release()

	assert.Equal(t, id(b.onlySent(signalsim.KindMessage).Timestamp), b.post(keyed).MessageID)
	assert.Len(t, b.signal.Calls("send"), 1)
}

func TestTwoProcessesRacingUnderOneKeySendOnce(t *testing.T) {
	w := newWorld(t)
	one, other := w.start(setup{}), w.start(setup{host: &hostsim.PlainMCP})
	const races = 10

	for i := range races {
		l := letter{Recipient: senderA.UUID, Message: strconv.Itoa(i), Key: strconv.Itoa(i)}
		mine, theirs := one.BeginTool("signal_send", l), other.BeginTool("signal_send", l)

		a, b := one.reportOf(mine), other.reportOf(theirs)
		assert.Equal(t, a.sendResult, b.sendResult)
		assert.NotEqual(t, a.Repeat, b.Repeat)
	}

	assert.Len(t, w.signal.Calls("send"), races)
}

func TestProcessWaitingOnAKeyLearnsThatItsHolderDied(t *testing.T) {
	w := newWorld(t)
	holder, waiter := w.start(setup{}), w.start(setup{host: &hostsim.PlainMCP})
	holder.holdAfterSending(keyed)
	waiting := waiter.BeginTool("signal_send", keyed)

	holder.kill()

	assert.Contains(t, waiter.failureOf(waiting), "may have been sent")
	assert.Len(t, w.signal.Calls("send"), 1)
}
