package bridgetest

import (
	"regexp"
	"strings"
	"time"

	"signal-mcpl/internal/dev/signalsim"
)

type ScheduleRequest struct {
	Recipient string `json:"recipient"`
	Message   string `json:"message"`
	At        string `json:"at,omitempty"`
	Cron      string `json:"cron,omitempty"`
	Zone      string `json:"timezone,omitempty"`
}

type Scheduled struct {
	ID, Recipient, Message, Cron, Timezone string
	Next                                   []time.Time
	NeedsApproval                          bool
}

func OnceIn(wait time.Duration, to signalsim.Person, message string) ScheduleRequest {
	return ScheduleRequest{Recipient: to.UUID, Message: message, At: time.Now().Add(wait).Format(time.RFC3339Nano)}
}

func (b *Bridge) Schedule(request ScheduleRequest) Scheduled {
	b.T.Helper()
	return ResultOf[Scheduled](b, b.BeginTool("signal_schedule", request))
}

func (b *Bridge) Schedules() []Scheduled {
	b.T.Helper()
	return ResultOf[struct{ Schedules []Scheduled }](b, b.BeginTool("signal_list_schedules", struct{}{})).Schedules
}

// Backdate makes a schedule's earliest open firing a time that has passed.
func (w *World) Backdate(s Scheduled, to time.Time) {
	w.T.Helper()
	w.EditLog("UPDATE records SET due = ?, value = json_set(value, '$.next', ?) WHERE key = ?", to.UnixMilli(), to.Format(time.RFC3339Nano), s.ID)
}

// AwaitFired waits until no schedule has a firing that is due.
func (w *World) AwaitFired() {
	w.T.Helper()
	w.Eventually("the firings", func() bool {
		return len(w.QueryLog("SELECT 1 FROM records WHERE book = 'schedule' AND unixepoch(value ->> 'next') < unixepoch() + 10")) == 0
	})
}

// UnderOwnerA makes Sender A approve whatever goes to anybody else.
var UnderOwnerA = Settings{"SIGNAL_SEND_POLICY": "ask", "SIGNAL_OWNER": SenderA.UUID}

// CodeOfCardFor waits for the nth card, from 1, that shows a text.
func (w *World) CodeOfCardFor(text string, n int) string {
	w.T.Helper()
	card := w.AwaitSent(func(s signalsim.Sent) bool {
		if strings.Contains(s.Text, "\n│ "+text) {
			n--
		}
		return n == 0
	})
	return regexp.MustCompile(`Approval request (\w+)`).FindStringSubmatch(card.Text)[1]
}
