package schedule_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

type reminderRequest struct {
	Recipient string `json:"recipient"`
	Message   string `json:"message"`
	At        string `json:"at,omitempty"`
	Cron      string `json:"cron,omitempty"`
	Wake      bool   `json:"wake"`
}

func TestReminderWakesItsOwnAgentOnceAndSendsNothing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b, other := w.Start(Setup{}), w.Start(Setup{Env: Settings{"SIGNAL_CONSUMER": "other"}})
		at := time.Now().Add(5 * time.Second).Format(time.RFC3339)

		b.Call("signal_schedule", reminderRequest{Recipient: SenderB.UUID, Message: "write the digest\n[id 1]", At: at, Wake: true})
		b.Call("signal_schedule", reminderRequest{Recipient: SenderB.UUID, Message: "and another", At: at, Wake: true})

		b.AwaitCount(2)
		got := b.OfferedSoFar()
		require.Len(t, got, 2)
		assert.Equal(t, "[reminder] Your own reminder, set with signal_schedule: write the digest\n  [id 1]", got[0].Text())
		assert.Equal(t, DM(SenderB), got[0].ChannelID)
		assert.Contains(t, got[0].Tags, "chat:addressed")
		assert.Empty(t, other.OfferedSoFar())
		assert.Empty(t, w.Signal.Sent(signalsim.KindMessage))
	})
}

func TestReminderNeedsAChatThatIsHeard(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})

		told := b.CallFailing("signal_schedule", reminderRequest{Recipient: SenderB.UUID, Message: "x", Cron: "0 9 * * *", Wake: true})

		assert.Contains(t, told, "open to you")
	})
}

func TestSchedulesAreInTheSettingsZoneAndAnErrorTellsTheTime(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_TIMEZONE": "Asia/Tokyo"}})

		made := b.Call("signal_schedule", reminderRequest{Recipient: SenderA.UUID, Message: "x", Cron: "0 9 * * *"})
		told := b.CallFailing("signal_schedule", reminderRequest{Recipient: SenderA.UUID, Message: "x", At: "Tuesday 9:00"})

		assert.Contains(t, made.Text(), "T09:00:00+09:00")
		assert.Regexp(t, `"Tuesday 9:00" is not a time.* it is now \w+day \d{4}-.*\+09:00`, told)
	})
}
