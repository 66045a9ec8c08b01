package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // not every system has the zones

	"github.com/netresearch/go-cron"

	"signal-mcpl/channels"
)

const maxRuleBytes = 400

// A rule is a cron expression in a time zone.
//
// One that names hours follows the wall clock: a time that occurs twice fires the
// first time, and one that is skipped fires as much later. One that fires every
// hour follows real time.
type rule struct {
	fields cron.Schedule // read in UTC
	zone   *time.Location
	hourly bool
}

func loadZone(name string) (*time.Location, error) {
	if name == "" {
		return nil, errors.New("give a timezone, such as Europe/Berlin")
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone: use an IANA name, in its letter case, such as Europe/Berlin or UTC",
			channels.OneLine(name, 60))
	}
	return zone, nil
}

func parseRule(expression, zoneName string) (rule, error) {
	zone, err := loadZone(zoneName)
	if err != nil {
		return rule{}, err
	}
	fields := strings.Fields(expression)
	if len(expression) > maxRuleBytes {
		return rule{}, fmt.Errorf("cron has at most %d bytes", maxRuleBytes)
	}
	if len(fields) != 5 || strings.Contains(expression, "=") {
		return rule{}, errors.New(`cron has five fields, from minute to day of the week, as in "30 8 * * mon-fri"`)
	}
	parser := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom)
	parsed, err := parser.Parse("TZ=UTC " + strings.Join(fields, " "))
	if err != nil {
		return rule{}, fmt.Errorf("cron: %s", channels.OneLine(err.Error(), 200))
	}
	return rule{parsed, zone, fields[1] == "*"}, nil
}

// next returns the first firing after a time, or zero if there is none.
func (r rule) next(after time.Time) (first time.Time) {
	// Around a change of the clocks, wall times and real ones are not in the same order.
	const widestChange = 3 * time.Hour
	for wall := r.fields.Next(wallClock(after, r.zone).Add(-widestChange)); !wall.IsZero(); wall = r.fields.Next(wall) {
		if !first.IsZero() && wall.After(wallClock(first, r.zone).Add(widestChange)) {
			break
		}
		for _, t := range r.firings(wall) {
			if t.After(after) && (first.IsZero() || t.Before(first)) {
				first = t
			}
		}
	}
	return first
}

func (r rule) firings(wall time.Time) []time.Time {
	if r.hourly {
		return instants(wall, r.zone)
	}
	return []time.Time{instant(wall, r.zone)}
}

// wallClock returns what the zone's clocks show at t, as a time in UTC.
func wallClock(t time.Time, zone *time.Location) time.Time {
	return t.UTC().Add(offset(t, zone))
}

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

const day = 24 * time.Hour

// instants returns the times at which the zone's clocks show wall, if any, earliest first.
func instants(wall time.Time, zone *time.Location) (found []time.Time) {
	for _, nearby := range []time.Time{wall.Add(-day), wall.Add(day)} {
		if t := wall.Add(-offset(nearby, zone)); wallClock(t, zone).Equal(wall) {
			found = append(found, t.In(zone))
		}
	}
	return found
}

// instant returns the first of the instants or, for a skipped time, when it would have been.
func instant(wall time.Time, zone *time.Location) time.Time {
	if found := instants(wall, zone); found != nil {
		return found[0]
	}
	return wall.Add(-offset(wall.Add(-day), zone)).In(zone)
}

// parseTime reads a time with an offset, or a wall time in a zone.
func parseTime(typed, zoneName string) (time.Time, error) {
	s := strings.Replace(strings.ToUpper(typed), " ", "T", 1)
	zone, noZone := loadZone(zoneName)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		wall, notWall := time.Parse(layout, s)
		exact, notExact := time.Parse(layout+"Z07:00", s)
		switch {
		case notWall != nil && notExact != nil:
		case notExact == nil && zoneName == "":
			return exact, nil
		case noZone != nil:
			return time.Time{}, noZone
		case notExact == nil:
			return exact.In(zone), nil
		default:
			return instant(wall, zone), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write 2026-03-01T09:00, or 2026-03-01T09:00:00+01:00", channels.OneLine(typed, 60))
}
