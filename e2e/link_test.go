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

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

// A linking is a link command that is waiting for the phone.
type linking struct {
	*exec.Cmd
	stdout, stderr SyncBuffer
	params         struct{ DeviceLinkURI, DeviceName string }
}

func startLinking(w *World, args ...string) *linking {
	w.T.Helper()
	l := &linking{Cmd: w.Command(Settings{"SIGNAL_DEBUG_LOG": "~/debug.log"}, append([]string{"link"}, args...)...)}
	l.Stdout, l.Stderr = &l.stdout, &l.stderr
	require.NoError(w.T, l.Start())
	call, err := w.Signal.WaitCall(w.Ctx, func(c signalsim.Call) bool { return c.Method == "finishLink" })
	require.NoError(w.T, err)
	require.NoError(w.T, json.Unmarshal(call.Params, &l.params))
	return l
}

// darkModules reads the lines that are drawn in black on white, whatever the terminal's own colours.
func darkModules(printed string) (rows [][]bool) {
	for line := range strings.Lines(printed) {
		line, isCode := strings.CutPrefix(strings.TrimSuffix(line, "\x1b[0m\n"), "\x1b[38;5;16;48;5;231m")
		if isCode {
			rows = append(rows,
				Each([]rune(line), func(r rune) bool { return r == '█' || r == '▀' }),
				Each([]rune(line), func(r rune) bool { return r == '█' || r == '▄' }))
		}
	}
	return rows
}

func TestLinkShowsTheCodeAndWaitsForThePhone(t *testing.T) {
	w := NewWorld(t, daemonWith())
	l := startLinking(w, "--name", "Kitchen")
	w.Eventually("the code, before the phone has answered", func() bool { return l.stdout.String() != "" })

	require.NoError(t, w.Signal.CompleteLink(w.Ctx, Account))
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
	assert.Contains(t, l.stdout.String(), "Linked "+Account.Number)
	assert.NotContains(t, l.stdout.String()+l.stderr.String(), "sgnl:")
	assert.Empty(t, w.FilesIn(w.Home))
	assert.Empty(t, w.Signal.Streams())
	assert.Contains(t, w.Start(Setup{}).Hear(signalsim.Text(SenderA, "linked?")).Text(), "linked?")
}

func TestLinkSaysWhyItEnded(t *testing.T) {
	t.Parallel()
	for want, end := range map[string]func(*World, *linking) error{
		"timed out":       func(w *World, _ *linking) error { return w.Signal.TimeOutLink(w.Ctx) },
		"stopped waiting": func(_ *World, l *linking) error { return l.Process.Signal(os.Interrupt) },
	} {
		t.Run(want, func(t *testing.T) {
			w := NewWorld(t, daemonWith())
			l := startLinking(w)

			require.NoError(t, end(w, l))

			require.Error(t, l.Wait())
			assert.Equal(t, 1, l.ProcessState.ExitCode())
			assert.Contains(t, l.stderr.String(), want)
			assert.NotContains(t, l.stdout.String(), "Linked")
		})
	}
}

func TestLinkNeedsADaemonForSeveralAccounts(t *testing.T) {
	w := NewWorld(t)

	got := w.Run(nil, "link")

	assert.Equal(t, 1, got.ExitCode)
	assert.Contains(t, got.Stderr, "without -a")
	assert.Empty(t, got.Stdout)
}
