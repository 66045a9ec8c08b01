package tools

import (
	"context"
	"fmt"

	"signal-mcpl/internal/core/schedule"
)

// maxScheduledChars of a message are enough to know it by.
const maxScheduledChars = 500

func (s *Set) scheduleTools() []tool {
	return []tool{
		define(spec{
			name: "signal_schedule", title: "Schedule a message", effect: plans,
			description: "Send a Signal message later: once with `at`, or repeatedly with `cron`. Check the next times in the result. " +
				"It goes out while any process of the bridge runs. If none does, a one-off is sent late; of a rule's missed times only the latest is, " +
				"within an hour. signal_sent_log shows each firing.",
		}, s.schedule),
		define(spec{
			name: "signal_list_schedules", title: "List schedules", effect: reads,
			description: "List the scheduled Signal messages, the soonest first, with their ids and next times.",
		}, s.listSchedules),
		define(spec{
			name: "signal_cancel_schedule", title: "Cancel a schedule", effect: changes,
			description: "Cancel a scheduled Signal message, with all its later firings.",
		}, s.cancelSchedule),
	}
}

type scheduleArgs struct {
	Recipient string `json:"recipient" jsonschema:"As in signal_send"`
	Message   string `json:"message" jsonschema:"The text, in Markdown"`
	At        string `json:"at,omitempty" jsonschema:"One time: 2026-03-01T09:00, or 2026-03-01T09:00:00+01:00"`
	Cron      string `json:"cron,omitempty" jsonschema:"Minute, hour, day of month, month and day of week, as in 30 8 * * mon-fri"`
	Zone      string `json:"timezone,omitempty" jsonschema:"An IANA name, such as Europe/Berlin. By default the operator's."`
	Wake      bool   `json:"wake,omitempty" jsonschema:"Send nothing: you get the message yourself in that chat, as a reminder"`
}

func (s *Set) schedule(ctx context.Context, _ *request, args scheduleArgs) (*schedule.Schedule, error) {
	added, err := s.Scheduler.Add(ctx, s.agent.Sender, schedule.Request(args))
	if err != nil {
		return nil, fmt.Errorf("nothing was scheduled: %w", err)
	}
	return new(shortened(added)), nil
}

func shortened(s schedule.Schedule) schedule.Schedule {
	if text := []rune(s.Message); len(text) > maxScheduledChars {
		s.Message = string(text[:maxScheduledChars]) + "…"
	}
	return s
}

type scheduleList struct {
	Schedules []schedule.Schedule `json:"schedules"`
	paging
}

func (s *Set) listSchedules(_ context.Context, _ *request, args pageArgs) (*scheduleList, error) {
	all, err := s.Scheduler.List(s.agent.Sender)
	if err != nil {
		return nil, err
	}
	schedules, paging, err := page(all, args.Offset, shortened)
	return &scheduleList{schedules, paging}, err
}

type cancelArgs struct {
	ID string `json:"id" jsonschema:"The schedule's id"`
}

type cancelResult struct {
	Cancelled bool `json:"cancelled"`
}

func (s *Set) cancelSchedule(_ context.Context, _ *request, args cancelArgs) (cancelResult, error) {
	return cancelResult{true}, s.Scheduler.Cancel(s.agent.Sender, args.ID)
}
