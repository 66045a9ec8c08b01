package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

type scheduleRequest struct {
	Recipient string `json:"recipient"`
	Message   string `json:"message"`
	At        string `json:"at,omitempty"`
	Cron      string `json:"cron,omitempty"`
	Zone      string `json:"timezone,omitempty"`
}

type scheduled struct {
	ID, Recipient, Message, Cron, Timezone string
	Next                                   []time.Time
	NeedsApproval                          bool
}

func onceIn(wait time.Duration, to signalsim.Person, message string) scheduleRequest {
	return scheduleRequest{Recipient: to.UUID, Message: message, At: time.Now().Add(wait).Format(time.RFC3339Nano)}
}

func dailyAt(to signalsim.Person, message string, at time.Time) scheduleRequest {
	return scheduleRequest{Recipient: to.UUID, Message: message, Cron: at.UTC().Format("4 15 * * *"), Zone: "UTC"}
}

func (b *bridge) schedule(request scheduleRequest) scheduled {
	b.t.Helper()
	return resultOf[scheduled](b, b.BeginTool("signal_schedule", request))
}

func (b *bridge) schedules() []scheduled {
	b.t.Helper()
	return resultOf[struct{ Schedules []scheduled }](b, b.BeginTool("signal_list_schedules", struct{}{})).Schedules
}

// backdate makes a schedule's earliest open firing a time that has passed.
func (w *world) backdate(s scheduled, to time.Time) {
	w.t.Helper()
	w.editLog("UPDATE records SET due = ?, value = json_set(value, '$.next', ?) WHERE key = ?", to.UnixMilli(), to.Format(time.RFC3339Nano), s.ID)
}

// awaitFired waits until no schedule has a firing that is due.
func (w *world) awaitFired() {
	w.t.Helper()
	w.eventually("the firings", func() bool {
		return len(w.queryLog("SELECT 1 FROM records WHERE book = 'schedule' AND unixepoch(value ->> 'next') < unixepoch() + 10")) == 0
	})
}

func TestOneOffIsSentAtItsTimeAndForgotten(t *testing.T) {
	b := newWorld(t).start(setup{})
	made := b.schedule(onceIn(time.Second, senderA, "**Tea** is ready"))

	b.awaitFired()

	sent := b.onlySent(signalsim.KindMessage)
	assert.Equal(t, "Tea is ready", sent.Text)
	assert.Equal(t, senderA.UUID, sent.To.UUID)
	assert.GreaterOrEqual(t, sent.Timestamp, made.Next[0].UnixMilli())
	assert.Empty(t, b.schedules())
	logged := b.sentLog("")[0]
	assert.Equal(t, id(sent.Timestamp), logged.MessageID)
	assert.WithinDuration(t, made.Next[0], logged.ScheduledFor, time.Millisecond)
	assert.True(t, !logged.Late || sent.Timestamp >= made.Next[0].UnixMilli()+2000, "it is marked late, and wasn't")
}

func TestSchedulesAreListedAndCancelledByAnyProcess(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	request := scheduleRequest{Recipient: senderA.Number, Message: secretWord, Cron: " 30  8 1 Jan * ", Zone: "Asia/Kolkata"}
	yearly, soon := b.schedule(request), b.schedule(onceIn(time.Minute, senderB, "soon"))

	require.Len(t, yearly.Next, 3)
	for i, next := range yearly.Next {
		assert.Equal(t, fmt.Sprint(yearly.Next[0].Year()+i, "-01-01T08:30:00+05:30"), next.Format(time.RFC3339))
	}
	request.Recipient = dm(senderA)
	assert.Equal(t, yearly, b.schedule(request), "the same call again")
	b.stop()
	other := w.startPulling(nil)
	assert.Equal(t, []scheduled{soon, yearly}, other.schedules())

	cancel := json.RawMessage(`{"id":" ` + strings.ToUpper(yearly.ID) + `"}`)
	other.call("signal_cancel_schedule", cancel)

	assert.Equal(t, []scheduled{soon}, other.schedules())
	assert.Contains(t, other.callFailing("signal_cancel_schedule", cancel), "no such schedule")
	w.awaitErased(secretWord)
	w.operate("forget", dm(senderB))
	assert.Empty(t, other.schedules())
	assert.Empty(t, w.sentTexts())
}

func TestBadSchedulesNameTheCause(t *testing.T) {
	b := newWorld(t).start(setup{})

	for _, tc := range []struct{ at, cron, zone, cause string }{
		{"", "", "", "either at or cron"},
		{"2999-01-01T09:00Z", "* * * * *", "UTC", "either at or cron"},
		{"2999-01-01T09:00", "", "", "give a timezone"},
		{"2999-01-01T09:00Z", "", "Berlin", "not a time zone"},
		{"2999-01-01T09:00+24:00", "", "", "out of range"},
		{"2001-01-01T09:00Z", "", "", "has passed; it is now"},
		{"tomorrow", "", "UTC", "not a time"},
		{"", "0 9 * * *", "", "give a timezone"},
		{"", "0 9 * * *", "Local", "not a time zone"},
		{"", "0 0 9 * * *", "UTC", "five fields"},
		{"", "@daily", "UTC", "five fields"},
		{"", "0 25 * * *", "UTC", "25"},
		{"", "0 9 30 2 *", "UTC", "never fires"},
		{"", strings.Repeat("1,", 500) + "1 * * * *", "UTC", "at most"},
	} {
		refusal := b.callFailing("signal_schedule", scheduleRequest{senderA.UUID, "hello", tc.at, tc.cron, tc.zone})
		assert.Regexp(t, "^nothing was scheduled: .*"+tc.cause, refusal)
	}
	assert.Contains(t, b.callFailing("signal_schedule", onceIn(time.Hour, senderA, " ")), "empty")
	assert.Contains(t, b.callFailing("signal_schedule", onceIn(time.Hour, signalsim.Person{UUID: "Sender A"}, "hello")), "not a recipient")
	assert.Empty(t, b.schedules())
}

func TestSchedulesAreBoundedAndPaged(t *testing.T) {
	b := newWorld(t).start(setup{})
	request := onceIn(time.Hour, senderA, strings.Repeat("long ", 200))
	first := b.schedule(request)
	b.editLog(`WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
		INSERT INTO records SELECT account, book, i, channel, due, value FROM records, n`)

	assert.Contains(t, b.callFailing("signal_schedule", onceIn(time.Hour, senderB, "one more")), "500 schedules already")
	assert.Equal(t, first, b.schedule(request))
	listed := resultOf[struct {
		Schedules         []scheduled
		Total, NextOffset int
	}](b, b.BeginTool("signal_list_schedules", json.RawMessage(`{"offset":100}`)))
	assert.Equal(t, 500, listed.Total)
	assert.Equal(t, 100+len(listed.Schedules), listed.NextOffset)
}

func TestMissedOneOffIsSentLateAndMarked(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	made := b.schedule(onceIn(time.Hour, senderA, "better late"))
	b.stop()
	due := time.Now().Add(-72 * time.Hour)
	w.backdate(made, due)

	b = w.start(setup{})

	w.awaitFired()
	assert.Equal(t, []string{"better late"}, w.sentTexts())
	logged := b.sentLog(dm(senderA))[0]
	assert.True(t, logged.Late)
	assert.WithinDuration(t, due, logged.ScheduledFor, time.Millisecond)
}

func TestOfMissedRepeatsOnlyTheLatestIsSentWithinAnHour(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	recent, stale := time.Now().Add(-50*time.Minute).Truncate(time.Minute), time.Now().Add(-70*time.Minute).Truncate(time.Minute)
	caught, skipped := b.schedule(dailyAt(senderA, "recent", recent)), b.schedule(dailyAt(senderB, "stale", stale))
	before := b.schedules()
	b.stop()
	w.backdate(caught, recent.Add(-72*time.Hour))
	w.backdate(skipped, stale.Add(-72*time.Hour))

	b = w.start(setup{})

	w.awaitFired()
	assert.Equal(t, []string{"recent"}, w.sentTexts())
	assert.Equal(t, before, b.schedules(), "both go on tomorrow")
	late, missed := b.sentLog(dm(senderA)), b.sentLog(dm(senderB))
	require.Len(t, late, 1)
	assert.True(t, late[0].Late)
	assert.WithinDuration(t, recent, late[0].ScheduledFor, 0)
	require.Len(t, missed, 1)
	assert.Equal(t, "failed", missed[0].Status)
	assert.Contains(t, missed[0].Reason, "within an hour")
}

func TestTwoProcessesFireEachScheduleOnce(t *testing.T) {
	w := newWorld(t)
	one, other := w.start(setup{}), w.start(setup{host: &hostsim.PlainMCP})
	var want []string

	for i := range 20 {
		request := onceIn(500*time.Millisecond, senderA, strconv.Itoa(i))
		mine, theirs := one.schedule(request), other.schedule(onceIn(500*time.Millisecond, senderB, request.Message))
		require.NotEqual(t, mine.ID, theirs.ID)
		want = append(want, request.Message, request.Message)
	}

	w.awaitFired()
	assert.ElementsMatch(t, want, w.sentTexts())
}

func TestFiringCutShortByAKillHappensOnce(t *testing.T) {
	for status, fault := range map[string]signalsim.Fault{
		"unknown": {Method: "send", Hold: true, AfterEffect: true},
		"sent":    {Method: "listContacts", Hold: true}, // taken, and not yet recorded
	} {
		t.Run(status, func(t *testing.T) {
			w := newWorld(t)
			b := w.start(setup{})
			made := b.schedule(onceIn(time.Hour, senderA, "once"))
			b = b.restart() // so that the recipient is looked up again
			hung := w.signal.Inject(fault)
			w.backdate(made, time.Now())
			require.NoError(t, hung.Wait(w.ctx))
			survivor := w.startPulling(nil)

			b.kill()
			hung.Release()

			w.awaitFired()
			assert.Equal(t, []string{"once"}, w.sentTexts())
			assert.Equal(t, []string{status}, survivor.sentLog("").statuses())
		})
	}
}

func TestFiringOutlastsADaemonThatIsDown(t *testing.T) {
	b := newWorld(t).start(setup{})
	made := b.schedule(onceIn(time.Hour, senderA, "once"))
	b.signal.Stop()
	b.backdate(made, time.Now())
	b.eventually("the stream to end", func() bool { return !b.statusNow().Stream.Live })

	require.NoError(t, b.signal.Restart())

	b.awaitFired()
	assert.Equal(t, []string{"once"}, b.sentTexts())
}

func TestFiringIsRetriedOnlyIfItsFailureMayPass(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.signal.FailRecipient(senderA, rateLimit(1, 3))
	b.signal.FailRecipient(senderB, signalsim.Failure{Type: signalsim.UnregisteredFailure})

	b.schedule(onceIn(0, senderA, "held up"))
	b.schedule(onceIn(0, senderB, "lost"))

	b.awaitFired()
	assert.Equal(t, []string{"held up"}, b.sentTexts())
	assert.Equal(t, []string{"failed"}, b.sentLog(dm(senderB)).statuses())
}

func TestPolicyIsCheckedWhenAScheduleIsMadeAndWhenItFires(t *testing.T) {
	w := newWorld(t)
	allowing := func(p signalsim.Person) setup {
		return setup{env: settings{"SIGNAL_SEND_POLICY": "allowlist", "SIGNAL_DM_USERS": p.UUID}}
	}
	b := w.start(allowing(senderA))
	assert.Contains(t, b.callFailing("signal_schedule", onceIn(time.Hour, senderB, "hello")), "send policy")
	made := b.schedule(onceIn(time.Hour, senderA, "hello"))
	b.stop()
	w.backdate(made, time.Now())

	b = w.start(allowing(senderB))

	w.awaitFired()
	assert.Empty(t, w.sentTexts())
	logged := b.sentLog("")
	require.Equal(t, []string{"failed"}, logged.statuses())
	assert.Contains(t, logged[0].Reason, "send policy")
}

// underOwnerA makes Sender A approve whatever goes to anybody else.
var underOwnerA = settings{"SIGNAL_SEND_POLICY": "ask", "SIGNAL_OWNER": senderA.UUID}

// codeOfCardFor waits for the nth card, from 1, that shows a text.
func (w *world) codeOfCardFor(text string, n int) string {
	w.t.Helper()
	card := w.awaitSent(func(s signalsim.Sent) bool {
		if strings.Contains(s.Text, "\n│ "+text) {
			n--
		}
		return n == 0
	})
	return regexp.MustCompile(`Approval request (\w+)`).FindStringSubmatch(card.Text)[1]
}

func TestEachFiringGetsItsOwnCard(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{env: underOwnerA})
	first, second := time.Now().Add(-2*time.Minute).Truncate(time.Minute), time.Now().Add(-time.Minute).Truncate(time.Minute)
	made := b.schedule(dailyAt(senderB, "good day", first))
	assert.True(t, made.NeedsApproval)
	assert.Empty(t, w.sentTexts())

	w.backdate(made, first)
	w.signal.Emit(signalsim.Text(senderA, "approve "+w.codeOfCardFor("good day", 1)))
	w.awaitSent(func(s signalsim.Sent) bool { return s.To.UUID == senderB.UUID })
	// Changing the stored rule stands in for a day's wait.
	w.editLog("UPDATE records SET value = json_set(value, '$.cron', ?) WHERE key = ?", dailyAt(senderB, "", second).Cron, made.ID)
	w.backdate(made, second)
	w.signal.Emit(signalsim.Text(senderA, "reject "+w.codeOfCardFor("good day", 2)))

	w.eventually("the rejection", func() bool { return len(b.sentLog(dm(senderB))) == 2 })
	logged := b.sentLog(dm(senderB))
	assert.Equal(t, []string{"failed", "sent"}, logged.statuses())
	assert.WithinDuration(t, first, logged[1].ScheduledFor, 0)
}

func TestFiringWhoseCardReachesNobodyIsLogged(t *testing.T) {
	b := newWorld(t).start(setup{env: underOwnerA})
	b.signal.FailRecipient(senderA, signalsim.Failure{Type: signalsim.IdentityFailure})

	b.schedule(onceIn(0, senderB, "hello"))

	b.awaitFired()
	assert.Empty(t, b.sentTexts())
	logged := b.sentLog("")
	require.Equal(t, []string{"failed"}, logged.statuses())
	assert.Contains(t, logged[0].Reason, "no owner could be reached")
}

func TestProcessThatAsksNobodyLeavesWhatNeedsApproval(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{env: underOwnerA})
	gated := b.schedule(onceIn(time.Hour, senderB, "needs approval"))
	b.stop()
	w.backdate(gated, time.Now().Add(-time.Minute))

	w.startPulling(nil).schedule(onceIn(0, senderC, sentinel))

	assert.Equal(t, sentinel, w.awaitSent(func(signalsim.Sent) bool { return true }).Text)
	w.start(b.setup)
	assert.NotEmpty(t, w.codeOfCardFor("needs approval", 1))
}

func TestLimitedTokenCanCancelItsScheduleToAnUnknownNumber(t *testing.T) {
	w := newWorld(t)
	b := w.serve(nil).socket("token=" + w.newToken("people", "--channels", "signal:dm:*"))

	made := b.schedule(onceIn(time.Hour, signalsim.Person{UUID: "+12025550198"}, "hello"))

	assert.Equal(t, []scheduled{made}, b.schedules())
	b.call("signal_cancel_schedule", json.RawMessage(`{"id":"`+made.ID+`"}`))
}
