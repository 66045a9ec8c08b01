package signalsim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ReplayBufferSize is how many events a daemon with [Options.Replay] keeps, over all its accounts.
const ReplayBufferSize = 1000

// replayBuffer numbers the events of one run of the daemon, and keeps the latest.
type replayBuffer struct {
	idPrefix string
	last     int64
	recorded []*account // those that have had a subscription
	events   []frame
}

// frame is an event as it goes onto a stream.
type frame struct {
	account   *account
	sequence  int64
	timestamp int64
	text      []byte
}

// LastEventID is the id of the newest event of this run. It is empty before the first, and without [Options.Replay].
func (d *Daemon) LastEventID() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.process == nil || d.process.replay.last == 0 {
		return ""
	}
	return fmt.Sprint(d.process.replay.idPrefix, d.process.replay.last)
}

// add frames an event. If its account is recorded, it also numbers and keeps it.
func (b *replayBuffer) add(a *account, event Emitted) frame {
	f := frame{account: a, timestamp: event.Timestamp}
	f.text = slices.Concat([]byte("event:receive\ndata:"), event.delivered(), []byte("\n\n"))
	if slices.Contains(b.recorded, a) {
		b.last++
		f.sequence, f.text = b.last, fmt.Appendf(nil, "id:%s%d\n%s", b.idPrefix, b.last, f.text)
		b.events = append(b.events[max(0, len(b.events)+1-ReplayBufferSize):], f)
	}
	return f
}

// connect starts recording a stream's accounts, and returns their kept events after its Last-Event-ID: none without
// that header, and all for an id that is not of this run.
func (b *replayBuffer) connect(s *stream) []frame {
	b.recorded = including(b.recorded, s.accounts...)
	if !s.resumes {
		return nil
	}
	var last int64
	if text, ok := strings.CutPrefix(s.LastEventID, b.idPrefix); ok {
		if sequence, err := strconv.ParseInt(text, 10, 64); err == nil {
			last = sequence
		}
	}
	return slices.DeleteFunc(slices.Clone(b.events), func(f frame) bool {
		return f.sequence <= last || !slices.Contains(s.accounts, f.account)
	})
}
