package schedule_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func dailyAt(to signalsim.Person, message string, at time.Time) ScheduleRequest {
	return ScheduleRequest{Recipient: to.UUID, Message: message, Cron: at.UTC().Format("4 15 * * *"), Zone: "UTC"}
}

func TestOneOffIsSentAtItsTimeAndForgotten(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		made := b.Schedule(OnceIn(time.Second, SenderA, "**Tea** is ready"))

		b.AwaitFired()

		sent := b.OnlySent(signalsim.KindMessage)
		assert.Equal(t, "Tea is ready", sent.Text)
		assert.Equal(t, SenderA.UUID, sent.To.UUID)
		assert.GreaterOrEqual(t, sent.Timestamp, made.Next[0].UnixMilli())
		assert.Empty(t, b.Schedules())
		logged := b.SentLog("")[0]
		assert.Equal(t, ID(sent.Timestamp), logged.MessageID)
		assert.WithinDuration(t, made.Next[0], logged.ScheduledFor, time.Millisecond)
		assert.True(t, !logged.Late || sent.Timestamp >= made.Next[0].UnixMilli()+2000, "it is marked late, and wasn't")
	})
}

func TestLongMessageIsSentWholeThoughListsCutIt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		message := strings.Repeat("long ", 300) + "end"
		b.Schedule(OnceIn(time.Second, SenderA, message))
		assert.Equal(t, message[:500]+"…", b.Schedules()[0].Message)

		b.AwaitFired()

		assert.Equal(t, []string{message}, b.WrittenTo(SenderA))
	})
}

func TestBadSchedulesNameTheCause(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		for _, tc := range []struct{ at, cron, zone, cause string }{
			{"", "", "", "either at or cron"},
			{"2999-01-01T09:00Z", "* * * * *", "UTC", "either at or cron"},
			{"2999-01-01T09:00Z", "", "Berlin", "not a time zone"},
			{"2999-01-01T09:00+24:00", "", "", "out of range"},
			{"2001-01-01T09:00Z", "", "", "has passed; it is now"},
			{"tomorrow", "", "UTC", "not a time"},
			{"", "0 0 9 * * *", "UTC", "five fields"},
			{"", "@daily", "UTC", "five fields"},
			{"", "0 25 * * *", "UTC", "25"},
			{"", "0 9 30 2 *", "UTC", "never fires"},
			{"", strings.Repeat("1,", 500) + "1 * * * *", "UTC", "at most"},
		} {
			refusal := b.CallFailing("signal_schedule", ScheduleRequest{Recipient: SenderA.UUID, Message: "hello", At: tc.at, Cron: tc.cron, Zone: tc.zone})
			assert.Regexp(t, "^nothing was scheduled: .*"+tc.cause, refusal)
		}
		assert.Contains(t, b.CallFailing("signal_schedule", OnceIn(time.Hour, SenderA, " ")), "empty")
		assert.Contains(t, b.CallFailing("signal_schedule", OnceIn(time.Hour, signalsim.Person{UUID: "Nobody"}, "hello")), "Nobody")
		assert.Empty(t, b.Schedules())
	})
}

func TestSchedulesAreBoundedAndPaged(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		request := OnceIn(time.Hour, SenderA, strings.Repeat("long ", 200))
		first := b.Schedule(request)
		b.EditLog(`WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
		INSERT INTO records SELECT account, book, i, channel, due, value FROM records, n`)

		assert.Contains(t, b.CallFailing("signal_schedule", OnceIn(time.Hour, SenderB, "one more")), "500 schedules already")
		assert.Equal(t, first, b.Schedule(request))
		listed := ResultOf[struct {
			Schedules         []Scheduled
			Total, NextOffset int
		}](b, b.BeginTool("signal_list_schedules", json.RawMessage(`{"offset":100}`)))
		assert.Equal(t, 500, listed.Total)
		assert.Equal(t, 100+len(listed.Schedules), listed.NextOffset)
	})
}

func TestMissedOneOffIsSentLateAndMarked(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{})
		made := b.Schedule(OnceIn(time.Hour, SenderA, "better late"))
		b.Stop()
		due := time.Now().Add(-72 * time.Hour)
		w.Backdate(made, due)

		b = w.Start(Setup{})

		w.AwaitFired()
		assert.Equal(t, []string{"better late"}, w.SentTexts())
		logged := b.SentLog(DM(SenderA))[0]
		assert.True(t, logged.Late)
		assert.WithinDuration(t, due, logged.ScheduledFor, time.Millisecond)
	})
}

func TestOfMissedRepeatsOnlyTheLatestIsSentWithinAnHour(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{})
		recent, stale := time.Now().Add(-50*time.Minute).Truncate(time.Minute), time.Now().Add(-70*time.Minute).Truncate(time.Minute)
		caught, skipped := b.Schedule(dailyAt(SenderA, "recent", recent)), b.Schedule(dailyAt(SenderB, "stale", stale))
		before := b.Schedules()
		b.Stop()
		w.Backdate(caught, recent.Add(-72*time.Hour))
		w.Backdate(skipped, stale.Add(-72*time.Hour))

		b = w.Start(Setup{})

		w.AwaitFired()
		assert.Equal(t, []string{"recent"}, w.SentTexts())
		assert.Equal(t, before, b.Schedules(), "both go on tomorrow")
		late, missed := b.SentLog(DM(SenderA)), b.SentLog(DM(SenderB))
		require.Len(t, late, 1)
		assert.True(t, late[0].Late)
		assert.WithinDuration(t, recent, late[0].ScheduledFor, 0)
		require.Len(t, missed, 1)
		assert.Equal(t, "failed", missed[0].Status)
		assert.Contains(t, missed[0].Reason, "within an hour")
	})
}

func TestTwoProcessesFireEachScheduleOnce(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		one, other := w.Start(Setup{}), w.Start(Setup{Host: &hostsim.PlainMCP})
		var want []string

		for i := range 20 {
			request := OnceIn(500*time.Millisecond, SenderA, strconv.Itoa(i))
			mine, theirs := one.Schedule(request), other.Schedule(OnceIn(500*time.Millisecond, SenderB, request.Message))
			require.NotEqual(t, mine.ID, theirs.ID)
			want = append(want, request.Message, request.Message)
		}

		w.AwaitFired()
		assert.ElementsMatch(t, want, w.SentTexts())
	})
}

func TestFiringOutlastsADaemonThatIsDown(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		made := b.Schedule(OnceIn(time.Hour, SenderA, "once"))
		b.Signal.Stop()
		b.Backdate(made, time.Now())
		b.Eventually("the stream to end", func() bool { return !b.StatusNow().Stream.Live })

		require.NoError(t, b.Signal.Restart())

		b.AwaitFired()
		assert.Equal(t, []string{"once"}, b.SentTexts())
	})
}

func TestFiringIsRetriedOnlyIfItsFailureMayPass(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Signal.FailRecipient(SenderA, RateLimit(1, 3))
		b.Signal.FailRecipient(SenderB, signalsim.Failure{Type: signalsim.UnregisteredFailure})

		b.Schedule(OnceIn(0, SenderA, "held up"))
		b.Schedule(OnceIn(0, SenderB, "lost"))

		b.AwaitFired()
		assert.Equal(t, []string{"held up"}, b.SentTexts())
		assert.Equal(t, []string{"failed"}, b.SentLog(DM(SenderB)).Statuses())
	})
}

func TestPolicyIsCheckedWhenAScheduleIsMadeAndWhenItFires(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		allowing := func(p signalsim.Person) Setup {
			return Setup{Env: Settings{"SIGNAL_SEND_POLICY": "allowlist", "SIGNAL_DM_USERS": p.UUID}}
		}
		b := w.Start(allowing(SenderA))
		assert.Contains(t, b.CallFailing("signal_schedule", OnceIn(time.Hour, SenderB, "hello")), "send policy")
		made := b.Schedule(OnceIn(time.Hour, SenderA, "hello"))
		b.Stop()
		w.Backdate(made, time.Now())

		b = w.Start(allowing(SenderB))

		w.AwaitFired()
		assert.Empty(t, w.SentTexts())
		logged := b.SentLog("")
		require.Equal(t, []string{"failed"}, logged.Statuses())
		assert.Contains(t, logged[0].Reason, "send policy")
	})
}

func TestEachFiringGetsItsOwnCard(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{Env: UnderOwnerA})
		first, second := time.Now().Add(-2*time.Minute).Truncate(time.Minute), time.Now().Add(-time.Minute).Truncate(time.Minute)
		made := b.Schedule(dailyAt(SenderB, "good day", first))
		assert.True(t, made.NeedsApproval)
		assert.Empty(t, w.SentTexts())

		w.Backdate(made, first)
		w.Signal.Emit(signalsim.Text(SenderA, "approve "+w.CodeOfCardFor("good day", 1)))
		w.AwaitSent(func(s signalsim.Sent) bool { return s.To.UUID == SenderB.UUID })
		// Changing the stored rule stands in for a day's wait.
		w.EditLog("UPDATE records SET value = json_set(value, '$.cron', ?) WHERE key = ?", dailyAt(SenderB, "", second).Cron, made.ID)
		w.Backdate(made, second)
		w.Signal.Emit(signalsim.Text(SenderA, "reject "+w.CodeOfCardFor("good day", 2)))

		w.Eventually("the rejection", func() bool { return len(b.SentLog(DM(SenderB))) == 2 })
		logged := b.SentLog(DM(SenderB))
		assert.Equal(t, []string{"failed", "sent"}, logged.Statuses())
		assert.WithinDuration(t, first, logged[1].ScheduledFor, 0)
	})
}

func TestFiringWhoseCardReachesNobodyIsLogged(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: UnderOwnerA})
		b.Signal.FailRecipient(SenderA, signalsim.Failure{Type: signalsim.IdentityFailure})

		b.Schedule(OnceIn(0, SenderB, "hello"))

		b.AwaitFired()
		assert.Empty(t, b.SentTexts())
		logged := b.SentLog("")
		require.Equal(t, []string{"failed"}, logged.Statuses())
		assert.Contains(t, logged[0].Reason, "no owner could be reached")
	})
}

func TestProcessThatAsksNobodyLeavesWhatNeedsApproval(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{Env: UnderOwnerA})
		needingApproval := b.Schedule(OnceIn(time.Hour, SenderB, "needs approval"))
		b.Stop()
		w.Backdate(needingApproval, time.Now().Add(-time.Minute))

		w.StartPlainMCP(nil).Schedule(OnceIn(0, SenderC, Sentinel))

		assert.Equal(t, Sentinel, w.AwaitSent(func(signalsim.Sent) bool { return true }).Text)
		w.Start(b.Setup)
		assert.NotEmpty(t, w.CodeOfCardFor("needs approval", 1))
	})
}
