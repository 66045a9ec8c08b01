package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestSchedulesAreListedAndCancelledByAnyProcess(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{})
	request := ScheduleRequest{Recipient: SenderA.Number, Message: SecretWord, Cron: " 30  8 1 Jan * ", Zone: "Asia/Kolkata"}
	yearly, soon := b.Schedule(request), b.Schedule(OnceIn(time.Minute, SenderB, "soon"))

	require.Len(t, yearly.Next, 3)
	for i, next := range yearly.Next {
		assert.Equal(t, fmt.Sprint(yearly.Next[0].Year()+i, "-01-01T08:30:00+05:30"), next.Format(time.RFC3339))
	}
	request.Recipient = DM(SenderA)
	assert.Equal(t, yearly, b.Schedule(request), "the same call again")
	b.Stop()
	other := w.StartPlainMCP(nil)
	assert.Equal(t, []Scheduled{soon, yearly}, other.Schedules())

	cancel := json.RawMessage(`{"id":" ` + strings.ToUpper(yearly.ID) + `"}`)
	other.Call("signal_cancel_schedule", cancel)

	assert.Equal(t, []Scheduled{soon}, other.Schedules())
	assert.Contains(t, other.CallFailing("signal_cancel_schedule", cancel), "no such schedule")
	w.AwaitErased(SecretWord)
	mustRun(w, "forget", DM(SenderB))
	assert.Empty(t, other.Schedules())
	assert.Empty(t, w.SentTexts())
}

func TestFiringCutShortByAKillHappensOnce(t *testing.T) {
	t.Parallel()
	for status, fault := range map[string]signalsim.Fault{
		"unknown": {Method: "send", Hold: true, AfterEffect: true},
		"sent":    {Method: "listContacts", Hold: true}, // taken, and not yet recorded
	} {
		t.Run(status, func(t *testing.T) {
			w := NewWorld(t)
			b := w.Start(Setup{})
			made := b.Schedule(OnceIn(time.Hour, SenderA, "once"))
			b = b.Restart() // so that the recipient is looked up again
			hung := w.Signal.Inject(fault)
			w.Backdate(made, time.Now())
			require.NoError(t, hung.Wait(w.Ctx))
			survivor := w.StartPlainMCP(nil)

			b.Kill()
			hung.Release()

			w.AwaitFired()
			assert.Equal(t, []string{"once"}, w.SentTexts())
			assert.Equal(t, []string{status}, survivor.SentLog("").Statuses())
		})
	}
}

func TestLimitedTokenCanCancelItsScheduleToAnUnknownNumber(t *testing.T) {
	w := NewWorld(t)
	b := w.Serve(nil).Socket("token=" + w.NewToken("people", "--channels", "signal:dm:*"))

	made := b.Schedule(OnceIn(time.Hour, signalsim.Person{UUID: "+12025550198"}, "hello"))

	assert.Equal(t, []Scheduled{made}, b.Schedules())
	b.Call("signal_cancel_schedule", json.RawMessage(`{"id":"`+made.ID+`"}`))
}
