package e2e

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// A chaosRecord is what the daemon, the hosts and the log saw. Messages go by
// their timestamps, which rise in the order of sending.
type chaosRecord struct {
	replay       bool // the daemon replays, so no loss is excused
	sent         []chaosMessage
	lostByDaemon []int64
	streams      []signalsim.Stream
	streamEnds   []chaosFault // of all streams but the last
	// committed is the log at the end, and seenCommitted what it showed along the way.
	committed, seenCommitted []int64
	processes                []processRecord
	receiptedIn              map[int64]int // the life during which a receipt reached the daemon
}

type chaosMessage struct {
	timestamp int64
	chat      int
}

// A processRecord is what one process's host saw.
type processRecord struct{ offered, accepted []hostsim.Delivery }

type chaosReport struct {
	sent, delivered, lostByDaemon  int
	inTransit                      map[chaosFault]int
	replayed, longestTail          int
	repeats, overtakes             int // that the promise allows
	lost, badRepeats, badOvertakes []int64
}

func (r chaosReport) String() string {
	return fmt.Sprintf(`sent %d, delivered %d, replayed by the daemon %d
lost by the bridge: %d
lost by the daemon, with no reader there: %d
lost in transit, written to a stream and not yet committed: %d at kills, %d at host restarts, %d at resets; at most %d at once
repeated: %d within the window, %d outside it
reordered: %d within the exception, %d outside it`,
		r.sent, r.delivered, r.replayed, len(r.lost), r.lostByDaemon,
		r.inTransit[killFault], r.inTransit[hostRestartFault], r.inTransit[resetFault], r.longestTail,
		r.repeats, len(r.badRepeats), r.overtakes, len(r.badOvertakes))
}

func timestampOf(d hostsim.Delivery) int64 {
	timestamp, _ := strconv.ParseInt(d.MessageID, 10, 64) // anything else leaves a message missing
	return timestamp
}

func setOf(lists ...[]int64) map[int64]bool {
	set := map[int64]bool{}
	for _, timestamp := range slices.Concat(lists...) {
		set[timestamp] = true
	}
	return set
}

func (c chaosRecord) audit() chaosReport {
	report := chaosReport{sent: len(c.sent), inTransit: map[chaosFault]int{}}
	delivered := map[int64]bool{}
	for _, life := range c.processes {
		for _, d := range life.accepted {
			delivered[timestampOf(d)] = true
		}
	}
	for _, stream := range c.streams {
		report.replayed += stream.Replayed
	}
	c.auditLosses(&report, delivered)
	c.auditRepeats(&report)
	c.auditOrder(&report, delivered)
	return report
}

func (c chaosRecord) auditLosses(report *chaosReport, delivered map[int64]bool) {
	// The bridge surely had what it committed or offered, and all that its stream carried before that.
	had := setOf(c.committed, c.seenCommitted)
	for _, life := range c.processes {
		for _, d := range life.offered {
			had[timestampOf(d)] = true
		}
	}
	inTransit := map[int64]bool{}
	for i, end := range c.streamEnds {
		if c.replay || end == cleanEndFault || end == daemonRestartFault {
			continue // a reader that resumes, or stays alive, gets everything that was written
		}
		tail := 0
		for _, timestamp := range slices.Backward(c.streams[i].Written) {
			if had[timestamp] {
				break
			}
			inTransit[timestamp], tail = true, tail+1
		}
		report.inTransit[end] += tail
		report.longestTail = max(report.longestTail, tail)
	}
	lostByDaemon := setOf(c.lostByDaemon)
	for _, m := range c.sent {
		switch {
		case delivered[m.timestamp]:
			report.delivered++
		case inTransit[m.timestamp]:
		case lostByDaemon[m.timestamp] && !had[m.timestamp] && !c.replay:
			report.lostByDaemon++
		default:
			report.lost = append(report.lost, m.timestamp)
		}
	}
}

// auditRepeats allows a message to be offered again only if the process that it
// was accepted from ended with no sign of having recorded that. The signs are a
// later request for the same chat, and a read receipt.
func (c chaosRecord) auditRepeats(report *chaosReport) {
	type acceptance struct {
		hostsim.Delivery
		life          int
		lastInItsChat bool
	}
	latest := map[int64]acceptance{}
	for i, life := range c.processes {
		lastBatch := map[string]int{}
		for _, d := range life.offered {
			lastBatch[d.ChannelID] = d.Batch
		}
		acceptedIn := map[int64]int{}
		for _, d := range slices.Backward(life.accepted) {
			acceptedIn[timestampOf(d)] = d.Batch
		}
		for _, d := range life.offered {
			timestamp := timestampOf(d)
			if earlier, repeat := latest[timestamp]; repeat {
				receiptedIn, receipted := c.receiptedIn[timestamp]
				recorded := !earlier.lastInItsChat || (receipted && receiptedIn <= earlier.life)
				if earlier.life == i || recorded || !reflect.DeepEqual(earlier.Message, d.Message) {
					report.badRepeats = append(report.badRepeats, timestamp)
				} else if acceptedIn[timestamp] == d.Batch {
					report.repeats++
				}
			}
			if acceptedIn[timestamp] == d.Batch {
				latest[timestamp] = acceptance{d, i, d.Batch == lastBatch[d.ChannelID]}
			}
		}
	}
}

// auditOrder allows a message to be accepted ahead of an earlier one of its chat
// only if the host refused that one in the same request.
func (c chaosRecord) auditOrder(report *chaosReport, delivered map[int64]bool) {
	chatOf, awaited := map[int64]int{}, map[int][]int64{}
	for _, m := range c.sent {
		if delivered[m.timestamp] {
			chatOf[m.timestamp], awaited[m.chat] = m.chat, append(awaited[m.chat], m.timestamp)
		}
	}
	for _, life := range c.processes {
		batches := map[int][]int64{}
		for _, d := range life.offered {
			batches[d.Batch] = append(batches[d.Batch], timestampOf(d))
		}
		for _, d := range life.accepted {
			timestamp := timestampOf(d)
			chat := chatOf[timestamp]
			place := slices.Index(awaited[chat], timestamp)
			if place < 0 {
				continue // a repeat
			}
			batch := batches[d.Batch]
			refused := batch[:slices.Index(batch, timestamp)] // or they would be awaited no longer
			if slices.ContainsFunc(awaited[chat][:place], func(earlier int64) bool { return !slices.Contains(refused, earlier) }) {
				report.badOvertakes = append(report.badOvertakes, timestamp)
			} else if place > 0 {
				report.overtakes++
			}
			awaited[chat] = slices.Delete(awaited[chat], place, place+1)
		}
	}
}

// The audit is worth only as much as the faults that it finds.
func TestChaosAuditFindsFaults(t *testing.T) {
	request := func(batch int, timestamps ...int64) []hostsim.Delivery {
		return Each(timestamps, func(timestamp int64) hostsim.Delivery {
			return hostsim.Delivery{Message: hostsim.Message{MessageID: ID(timestamp)}, Batch: batch}
		})
	}
	accepting := func(requests ...[]hostsim.Delivery) processRecord {
		return processRecord{slices.Concat(requests...), slices.Concat(requests...)}
	}
	for name, tc := range map[string]struct {
		end                        chaosFault
		replay                     bool
		committed, lostByDaemon    []int64
		processes                  []processRecord
		receiptedIn                map[int64]int
		lost, repeated, overtaking []int64
	}{
		"a tail at a kill":       {end: killFault, processes: []processRecord{accepting(request(1, 1))}},
		"a tail despite replay":  {end: killFault, replay: true, lostByDaemon: []int64{3}, processes: []processRecord{accepting(request(1, 1))}, lost: []int64{2, 3}},
		"a tail at a clean end":  {end: cleanEndFault, processes: []processRecord{accepting(request(1, 1, 2))}, lost: []int64{3}},
		"a gap":                  {end: killFault, processes: []processRecord{accepting(request(1, 1, 3))}, lost: []int64{2}},
		"a committed tail":       {end: killFault, committed: []int64{3}, processes: []processRecord{accepting(request(1, 1))}, lost: []int64{2, 3}},
		"the last request again": {end: killFault, processes: []processRecord{accepting(request(1, 1), request(2, 2)), accepting(request(1, 2))}},
		"an earlier request again": {
			end: killFault, processes: []processRecord{accepting(request(1, 1), request(2, 2)), accepting(request(1, 1))}, repeated: []int64{1},
		},
		"a repeat after its receipt": {
			end: killFault, processes: []processRecord{accepting(request(1, 1)), accepting(request(1, 1))}, receiptedIn: map[int64]int{1: 0}, repeated: []int64{1},
		},
		"a repeat on one connection": {end: killFault, processes: []processRecord{accepting(request(1, 1), request(2, 1))}, repeated: []int64{1}},
		"overtaking a refusal": {end: killFault, processes: []processRecord{{
			offered: slices.Concat(request(1, 1, 2), request(2, 1)), accepted: slices.Concat(request(1, 2), request(2, 1)),
		}}},
		"overtaking in a later request": {end: killFault, overtaking: []int64{2}, processes: []processRecord{{
			offered: slices.Concat(request(1, 1), request(2, 2), request(3, 1)), accepted: slices.Concat(request(2, 2), request(3, 1)),
		}}},
		"a request out of order": {end: killFault, processes: []processRecord{accepting(request(1, 2, 1))}, overtaking: []int64{2}},
	} {
		t.Run(name, func(t *testing.T) {
			report := chaosRecord{
				sent:    []chaosMessage{{timestamp: 1}, {timestamp: 2}, {timestamp: 3}},
				streams: []signalsim.Stream{{Written: []int64{1, 2, 3}}}, streamEnds: []chaosFault{tc.end},
				committed: tc.committed, processes: tc.processes, receiptedIn: tc.receiptedIn,
				replay: tc.replay, lostByDaemon: tc.lostByDaemon,
			}.audit()

			assert.Equal(t, tc.lost, report.lost)
			assert.Equal(t, tc.repeated, report.badRepeats)
			assert.Equal(t, tc.overtaking, report.badOvertakes)
		})
	}
}
