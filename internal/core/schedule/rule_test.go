package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/short"
)

func moment(t *testing.T, s string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02 15:04Z07:00", s)
	require.NoError(t, err)
	return parsed
}

func TestRuleAcrossAChangeOfTheClocks(t *testing.T) {
	for name, tc := range map[string]struct{ zone, cron, after, want string }{
		"skipped":                {"America/New_York", "30 2 * * *", "2026-03-07 03:00-05:00", "08 03:30-04:00, 09 02:30-04:00"},
		"repeated":               {"America/New_York", "30 1 * * *", "2026-10-31 03:00-04:00", "01 01:30-04:00, 02 01:30-05:00"},
		"made in the repeat":     {"America/New_York", "30 1 * * *", "2026-11-01 01:10-05:00", "02 01:30-05:00"},
		"skipped onto another":   {"Europe/Berlin", "30 2,3 * * *", "2026-03-29 00:00+01:00", "29 03:30+02:00, 30 02:30+02:00"},
		"hourly, forward":        {"Europe/Berlin", "15 * * * *", "2026-03-29 01:00+01:00", "29 01:15+01:00, 29 03:15+02:00"},
		"hourly, back":           {"Europe/Berlin", "15 * * * *", "2026-10-25 02:00+02:00", "25 02:15+02:00, 25 02:15+01:00, 25 03:15+01:00"},
		"half an hour skipped":   {"Australia/Lord_Howe", "10,35 2 * * *", "2026-10-04 00:00+10:30", "04 02:35+11:00, 04 02:40+11:00, 05 02:10+11:00"},
		"half an hour repeated":  {"Australia/Lord_Howe", "45 1 * * *", "2026-04-05 00:00+11:00", "05 01:45+11:00, 06 01:45+10:30"},
		"midnight skipped":       {"America/Santiago", "0 0 * * sun", "2026-09-05 12:00-04:00", "06 01:00-03:00, 13 00:00-03:00"},
		"back over midnight":     {"America/Santiago", "30 23 * * SAT", "2026-04-04 12:00-03:00", "04 23:30-03:00, 11 23:30-04:00"},
		"midnight repeated":      {"America/Havana", "0 0 * * *", "2026-10-31 12:00-04:00", "01 00:00-04:00, 02 00:00-05:00"},
		"either of the two days": {"UTC", "0 9 15 * 7", "2026-06-08 00:00Z", "14 09:00Z, 15 09:00Z, 21 09:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := parseRule(tc.cron, tc.zone)
			require.NoError(t, err)
			at := moment(t, tc.after)
			for want := range strings.SplitSeq(tc.want, ", ") {
				at = r.next(at)
				assert.Equal(t, want, at.Format("02 15:04Z07:00"))
			}
		})
	}
}

// watchClock finds the firings between two times by reading the zone's clock every minute.
func watchClock(zone *time.Location, from, to time.Time, hourly bool, matches func(wall time.Time) bool) (firings []int64) {
	reading := func(t time.Time) time.Time {
		t = t.In(zone)
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, time.UTC)
	}
	highest := reading(from)
	for t := from.Add(time.Minute); t.Before(to); t = t.Add(time.Minute) {
		if hourly && matches(reading(t)) {
			firings = append(firings, t.Unix())
		}
		// Readings that the clock has jumped over are made up for, a minute apart.
		for at := t; !hourly && highest.Before(reading(t)); {
			if highest = highest.Add(time.Minute); highest.Equal(reading(t)) {
				at = t
			}
			if matches(highest) {
				firings = append(firings, at.Unix())
			}
			at = at.Add(time.Minute)
		}
	}
	slices.Sort(firings)
	return slices.Compact(firings)
}

func TestRandomRulesFireAsSomebodyWatchingTheClockWould(t *testing.T) {
	short.Skip(t)
	random := rand.New(rand.NewPCG(1, 2))
	list := func(numbers []int) string {
		return strings.Join(strings.Fields(strings.Trim(fmt.Sprint(numbers), "[]")), ",")
	}
	for _, name := range []string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "America/Havana", "Antarctica/Troll"} {
		zone, err := loadZone(name)
		require.NoError(t, err)
		for range 40 {
			_, change := time.Date(2023+random.IntN(3), time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, zone).ZoneBounds()
			from, to := change.Add(-2*day), change.Add(2*day)
			minutes, hours := random.Perm(60)[:1+random.IntN(4)], []int{(23 + random.IntN(5)) % 24, (23 + random.IntN(5)) % 24}
			hourly, weekdays := random.IntN(4) == 0, random.Perm(7)[:4+random.IntN(4)]
			expression := fmt.Sprintf("%s %s * * %s", list(minutes), list(hours), list(weekdays))
			if hourly {
				expression = fmt.Sprintf("%s * * * %s", list(minutes), list(weekdays))
			}
			want := watchClock(zone, from, to, hourly, func(wall time.Time) bool {
				return slices.Contains(minutes, wall.Minute()) && (hourly || slices.Contains(hours, wall.Hour())) && slices.Contains(weekdays, int(wall.Weekday()))
			})
			r, err := parseRule(expression, name)
			require.NoError(t, err)

			var got []int64
			for at := r.next(from); at.Before(to); at = r.next(at) {
				got = append(got, at.Unix())
			}
			require.Equal(t, want, got, "%q in %s around %s", expression, name, change)
			// A process may start at any moment, and must agree.
			start := change.Add(time.Duration(random.IntN(4*3600)-2*3600) * time.Second)
			if i, _ := slices.BinarySearch(want, start.Unix()+1); i < len(want) {
				require.Equal(t, want[i], r.next(start).Unix(), "%q in %s after %s", expression, name, start)
			}
		}
	}
}

func TestOneTimeAsItIsTyped(t *testing.T) {
	for _, tc := range []struct{ at, zone, want string }{
		{"2026-03-01t09:00:30z", "", "2026-03-01T09:00:30Z"},
		{"2026-03-01T09:00+05:30", "", "2026-03-01T09:00:00+05:30"},
		{"2026-03-01T09:00:00.000Z", "Europe/Berlin", "2026-03-01T10:00:00+01:00"},
		{"2026-03-01 9:00", "Europe/Berlin", "2026-03-01T09:00:00+01:00"},
		{"2026-03-29T02:30", "Europe/Berlin", "2026-03-29T03:30:00+02:00"},
		{"2026-10-25T02:30:00", "Europe/Berlin", "2026-10-25T02:30:00+02:00"},
	} {
		got, err := parseTime(tc.at, tc.zone)
		require.NoError(t, err, tc.at)
		assert.Equal(t, tc.want, got.Format(time.RFC3339), tc.at)
	}
}

func TestOnlyTheLatestMissedFiringIsSentWithinTheGraceTime(t *testing.T) {
	daily := plan{Cron: "0,30 9 * * *", Zone: "UTC", Next: moment(t, "2026-06-01 09:00Z")}
	for now, want := range map[string]string{
		"2026-06-01 09:00Z": "2026-06-01 09:00Z",
		"2026-06-01 09:45Z": "2026-06-01 09:30Z",
		"2027-01-01 10:29Z": "2027-01-01 09:30Z",
		"2026-06-01 10:31Z": "0001-01-01 00:00Z",
	} {
		assert.WithinDuration(t, moment(t, want), daily.latest(moment(t, now)), 0, now)
	}
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{"30 8 * * mon-fri", "0 0 31 2 *", "*/0 * * * *", "0 0 L * *", "0 0 * * fri#3", "H H ? * ,", "59-0 23-1 15W * 7"} {
		f.Add(seed)
	}
	now := time.Date(2026, 3, 29, 0, 30, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, expression string) {
		if p, err := (Request{Cron: expression, Zone: "Europe/Berlin"}).plan(now); err == nil {
			assert.True(t, p.Next.After(now))
			assert.Equal(t, p.Next, p.after(now), "the stored rule reads the same")
		}
	})
}
