package signalcli

import (
	"strconv"
	"strings"
	"unicode"
)

// An EventID is the daemon's start time, a dash, and the event's place among
// those of all its accounts, counted from 1.
type EventID string

// BeforeAll asks for every event that the daemon has kept, as any id of another run does.
const BeforeAll EventID = "0-0"

// parseEventID returns "" for an id that could not be sent back as a header.
func parseEventID(raw []byte) EventID {
	const maxBytes = 100
	if id := string(raw); len(id) <= maxBytes && !strings.ContainsFunc(id, unicode.IsControl) {
		return EventID(id)
	}
	return ""
}

// Since returns how many events came between an earlier one and id. After a
// restart of the daemon, only those of the new run can be counted.
func (id EventID) Since(earlier EventID) int {
	run, place := id.split()
	earlierRun, earlierPlace := earlier.split()
	if run != earlierRun {
		earlierPlace = 0
	}
	return max(place-earlierPlace-1, 0)
}

func (id EventID) split() (run string, place int) {
	run, digits, _ := strings.Cut(string(id), "-")
	place, _ = strconv.Atoi(digits) // an id of another form shows no gap
	return run, place
}
