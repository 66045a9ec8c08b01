package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestFullDiskSendsNoKeyTwice(t *testing.T) {
	w := NewWorld(t)
	first, second := w.Start(Setup{}), w.Start(Setup{Host: &hostsim.PlainMCP})
	for _, b := range []*Bridge{first, second} {
		limitFiles(b, 0)
		assert.Contains(t, b.CallFailing("signal_send", KeyedSend), "disk")
	}
	first.Kill()

	w.Start(Setup{}).Call("signal_send", KeyedSend)

	assert.Len(t, w.Signal.Calls("send"), 1)
}

func TestFullDiskIsNamedInPlaceOfSchedulesAndAnswers(t *testing.T) {
	b := NewWorld(t).Start(Supervised(nil))
	made := ResultOf[Scheduled](b, b.BeginTool("signal_schedule", map[string]string{"recipient": SenderA.UUID, "message": "tea", "cron": "0 9 1 1 *"}))
	asking := b.BeginTool("signal_ask", map[string]string{"question": "Tea?"})
	b.AwaitTextTo(SenderA, "Tea?")

	limitFiles(b, 0)
	b.Hear(signalsim.Text(SenderB, "in memory"))

	assert.Contains(t, b.FailureOf(asking), "disk")
	assert.Contains(t, b.CallFailing("signal_list_schedules", struct{}{}), "disk")
	assert.Contains(t, b.CallFailing("signal_cancel_schedule", map[string]string{"id": made.ID}), "disk")
	limitFiles(b, unix.RLIM_INFINITY)
	b.AwaitLog(diskRecovered)
	b.Call("signal_cancel_schedule", map[string]string{"id": made.ID})
}

func TestFullDiskLetsNoCodeThrough(t *testing.T) {
	b := NewWorld(t).Start(Supervised(nil))
	b.BeginTool("signal_send", SendRequest{Recipient: SenderC.UUID, Message: "needs approval"})
	code := b.CodeOfCardFor("needs approval", 1)
	limitFiles(b, 0)

	for _, text := range []string{"approve " + code, "I think " + strings.ToLower(code) + " is fine", "ok" + code} {
		b.OwnerSays(text)
	}
	b.Await(b.OwnerSays("something else"))

	b.AwaitTextTo(SenderA, "disk")
	require.Len(t, b.Offered(), 1)
}

func TestFullDiskIsNamedWhenItCutsAnApprovedSendShort(t *testing.T) {
	b := NewWorld(t).WithTimeout(time.Minute).Start(Supervised(nil))
	letter := ToStranger("the files")
	letter.Attachments = slices.Repeat([]string{DataURI("application/zip", []byte("content"))}, 3)
	b.SendWith(letter)
	code := b.CardAbout(SenderA, letter.Message).Code
	first := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
	b.OwnerSays("approve " + code)
	require.NoError(t, first.Wait(b.Ctx))

	limitFiles(b, 0)
	first.Release()
	b.AwaitLog("following up on approvals")
	limitFiles(b, unix.RLIM_INFINITY)

	assert.Contains(t, b.AwaitTextTo(SenderA, "only in part").Text, "disk")
}
