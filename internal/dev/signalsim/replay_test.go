package signalsim

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// nextID reads an event that has an id, and returns the id.
func (s subscriber) nextID(t *testing.T) string {
	t.Helper()
	line, err := s.body.ReadString('\n')
	require.NoError(t, err)
	require.Regexp(t, `^id:\d{13}-\d+\n$`, line)
	s.next(t)
	return strings.TrimSpace(line[len("id:"):])
}

func TestReplay(t *testing.T) {
	d := start(t, Options{Replay: true, ReceiveMode: OnStart, MultiAccount: true, Accounts: []Person{Account, SenderB}})
	d.Emit(Text(SenderA, "before the first subscription, so not recorded"))
	subscribe(t, d, "")
	d.CutStreams(Reset)
	d.EmitTo(SenderB, Text(SenderA, "1"))
	run := strings.TrimSuffix(d.LastEventID(), "1")
	for range ReplayBufferSize {
		d.Emit(Text(SenderA, "2 to 1001"))
	}
	d.EmitTo(SenderB, Text(SenderA, "1002"))

	for last, first := range map[string]string{run + "500": "501", run + "1": "3", "1-500": "3", run + "x": "3", "": "3"} {
		assert.Equal(t, run+first, subscribe(t, d, "", "Last-Event-ID: "+last).nextID(t), last)
		d.CutStreams(Reset)
	}
	assert.Equal(t, run+"1002", subscribe(t, d, "?account=%2B12025550102", "Last-Event-ID: 0").nextID(t))
	fresh := subscribe(t, d, "")
	d.Emit(Text(SenderA, "1003"))
	assert.Equal(t, run+"1003", fresh.nextID(t), "no header, no replay")

	require.NoError(t, d.Restart())
	resumed := subscribe(t, d, "", "Last-Event-ID: "+run+"500")
	d.Emit(Text(SenderA, "1"))
	id := resumed.nextID(t)
	assert.True(t, strings.HasSuffix(id, "-1") && !strings.HasPrefix(id, run), id)
}

func TestNoReplayByDefault(t *testing.T) {
	d := start(t, Options{})
	d.Emit(Text(SenderA, "first"))
	subscribe(t, d, "").next(t)
	client := subscribe(t, d, "", "Last-Event-ID: 0")
	d.Emit(Text(SenderA, "second"))
	assert.Contains(t, client.next(t), "second")
	assert.Equal(t, "0", d.Streams()[1].LastEventID)
}
