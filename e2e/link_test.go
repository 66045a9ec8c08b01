package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"rsc.io/qr"

	"signal-mcpl/internal/dev/signalsim"
)

// A linking is a link command that is waiting for the phone.
type linking struct {
	*exec.Cmd
	stdout, stderr syncBuffer
	params         struct{ DeviceLinkURI, DeviceName string }
}

func (w *world) startLinking(args ...string) *linking {
	w.t.Helper()
	l := &linking{Cmd: w.command(settings{"SIGNAL_DEBUG_LOG": "~/debug.log"}, append([]string{"link"}, args...)...)}
	l.Stdout, l.Stderr = &l.stdout, &l.stderr
	require.NoError(w.t, l.Start())
	call, err := w.signal.WaitCall(w.ctx, func(c signalsim.Call) bool { return c.Method == "finishLink" })
	require.NoError(w.t, err)
	require.NoError(w.t, json.Unmarshal(call.Params, &l.params))
	return l
}

// darkModules reads the lines that are drawn in black on white, whatever the terminal's own colours.
func darkModules(printed string) (rows [][]bool) {
	for line := range strings.Lines(printed) {
		line, isCode := strings.CutPrefix(strings.TrimSuffix(line, "\x1b[0m\n"), "\x1b[38;5;16;48;5;231m")
		if isCode {
			rows = append(rows,
				each([]rune(line), func(r rune) bool { return r == '█' || r == '▀' }),
				each([]rune(line), func(r rune) bool { return r == '█' || r == '▄' }))
		}
	}
	return rows
}

func TestLinkShowsTheCodeAndWaitsForThePhone(t *testing.T) {
	w := newWorld(t, daemonWith())
	l := w.startLinking("--name", "Kitchen")
	w.eventually("the code, before the phone has answered", func() bool { return l.stdout.String() != "" })

	require.NoError(t, w.signal.CompleteLink(w.ctx, account))
	require.NoError(t, l.Wait())

	const quietZone = 4
	want, err := qr.Encode(l.params.DeviceLinkURI, qr.L)
	require.NoError(t, err)
	rows := darkModules(l.stdout.String())
	require.GreaterOrEqual(t, len(rows), want.Size+2*quietZone)
	for y, row := range rows {
		require.Len(t, row, want.Size+2*quietZone)
		for x, dark := range row {
			require.Equal(t, want.Black(x-quietZone, y-quietZone), dark, "module %d, %d", x, y)
		}
	}
	assert.Equal(t, "Kitchen", l.params.DeviceName)
	assert.Contains(t, l.stdout.String(), "Linked "+account.Number)
	assert.NotContains(t, l.stdout.String()+l.stderr.String(), "sgnl:")
	assert.Empty(t, w.filesIn(w.home))
	assert.Empty(t, w.signal.Streams())
	assert.Contains(t, w.start(setup{}).hear(signalsim.Text(senderA, "linked?")).Text(), "linked?")
}

func TestLinkSaysWhyItEnded(t *testing.T) {
	for want, end := range map[string]func(*world, *linking) error{
		"timed out":       func(w *world, _ *linking) error { return w.signal.TimeOutLink(w.ctx) },
		"stopped waiting": func(_ *world, l *linking) error { return l.Process.Signal(os.Interrupt) },
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, daemonWith())
			l := w.startLinking()

			require.NoError(t, end(w, l))

			require.Error(t, l.Wait())
			assert.Equal(t, 1, l.ProcessState.ExitCode())
			assert.Contains(t, l.stderr.String(), want)
			assert.NotContains(t, l.stdout.String(), "Linked")
		})
	}
}

func TestLinkNeedsADaemonForSeveralAccounts(t *testing.T) {
	w := newWorld(t)

	got := w.run(nil, "link")

	assert.Equal(t, 1, got.exitCode)
	assert.Contains(t, got.stderr, "without -a")
	assert.Empty(t, got.stdout)
}
