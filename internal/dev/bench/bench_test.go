//go:build linux

package bench

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/short"
)

var smallLoad = Load{Rounds: 1, Starts: 1, Single: 3, Searches: 1, Chats: 3, History: 10, Burst: 20, ManyChats: 10, Stalled: 200, Stored: 300,
	Idle: 50 * time.Millisecond}

func TestRunMeasuresEveryRow(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	bridge, err := Build(t.Context(), t.TempDir())
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, Run(t.Context(), Options{Bridge: bridge, Peer: bridge, Dir: t.TempDir(), Scale: true, Load: smallLoad}, &out))

	judged := `(?m)^\| [^|]+( \| [\d.,]*[1-9][\d.,]* (ms|MiB)){2} \| [\d.]+× \| at most [\d.]+× \| (met|\*\*missed\*\*) \|$`
	rows := 0
	for line := range strings.Lines(out.String()) {
		if strings.Contains(line, "× | at most") {
			assert.Regexp(t, judged, line)
			rows++
		}
	}
	assert.Equal(t, 5+1+3+1, rows, "against the peer, in a stall, against an empty store, and an edit")
	assert.Regexp(t, `Wake-ups of an idle bridge \| [\d.,]+ a second \| at most 2 \|`, out.String())
	assert.Regexp(t, `another's host, median \| [\d.,]*[1-9][\d.,]* ms \| at most 20 ms \|`, out.String())
}

func TestRunSaysWhyACommandFailed(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	command := []string{"sh", "-c", "read request; echo no such account >&2"}
	err := Run(t.Context(), Options{Bridge: command, Dir: t.TempDir(), Load: smallLoad}, io.Discard)
	assert.EqualError(t, err, "the bridge: initialize: the command exited; its stderr:\nno such account")
}

func TestComparisonJudgesMedians(t *testing.T) {
	ours := rounds{{start: 10, idleMemory: 18}, {start: 900, idleMemory: 19}, {start: 9, idleMemory: 17}}
	var out strings.Builder
	writeComparison(&out, "A", "B", ours, rounds{{start: 20, idleMemory: 50}}, []target{{"Start", start, 0.5}, {"Idle", idleMemory, 0.35}})
	assert.Equal(t, `
|  | A | B | Ratio | Target | Result |
|---|---|---|---|---|---|
| Start | 10.0 ms | 20.0 ms | 0.50× | at most 0.5× | met |
| Idle | 18.0 MiB | 50.0 MiB | 0.36× | at most 0.35× | **missed** |
`, out.String())
}
