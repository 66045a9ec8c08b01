package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

const (
	diskFailed    = "can't write to the disk"
	diskRecovered = "the disk works again"
)

// limitFiles makes the process's writes past an offset fail, as on a full disk.
func limitFiles(b *Bridge, bytes uint64) {
	b.T.Helper()
	require.NoError(b.T, unix.Prlimit(b.Process.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
}

func TestFullDiskIsLoudAndDeliveryGoesOn(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{Script: hostsim.InTurn(hostsim.Hold())})
	onDisk := w.Signal.Emit(signalsim.Text(SenderB, "on disk"))
	b.Until("the delivery", func() bool { return len(b.Held()) == 1 })

	limitFiles(b, 0)
	inMemory := w.Signal.Emit(signalsim.Text(SenderB, "in memory"))
	b.AwaitLog(diskFailed)
	b.Release(hostsim.Accept())

	w.AwaitReceipt(inMemory)
	assert.Equal(t, IDs(onDisk, inMemory), MessageIDs(b.OfferedSoFar()))
	assert.Contains(t, b.Stderr.String(), "64 MiB")
	assert.Equal(t, "sent", b.Send(SenderB.UUID, "an answer").Status)
	assert.False(t, w.Stored("in memory"))
}

func TestWhatMemoryHeldIsWrittenWhenTheDiskRecovers(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{})
	deleted := w.Signal.Emit(signalsim.Text(SenderB, SecretWord))
	w.AwaitReceipt(deleted)
	limitFiles(b, 0)
	b.Hear(signalsim.Message{From: SenderB, Delete: deleted})
	delivered := w.Signal.Emit(signalsim.Text(SenderB, "delivered"))
	w.AwaitReceipt(delivered)
	b.SetScript(hostsim.Always(hostsim.Hold()))
	waiting := w.Signal.Emit(signalsim.Text(SenderB, "waiting"))
	b.Until("the delivery", func() bool { return len(b.Held()) == 1 })

	limitFiles(b, unix.RLIM_INFINITY)

	b.AwaitLog(diskRecovered)
	w.AwaitErased(SecretWord)
	b.Kill()
	b = w.Start(Setup{})
	assert.Equal(t, IDs(waiting), MessageIDs(b.OfferedSoFar()))
	assert.Equal(t, IDs(delivered, waiting), b.HistoryIDs(DM(SenderB)))
}

func TestDiskThatIsFullFromTheStart(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*Bridge){"after a stop": (*Bridge).Stop, "after a kill": (*Bridge).Kill, "on a first run": nil} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			var want []int64
			if end != nil {
				want = append(want, w.LeaveQueued(nil, signalsim.Text(SenderB, "on disk"), end))
			}
			cmd := w.Command(nil, "--stdio")
			cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -S -f 0 && exec "$@"`, "sh"}, cmd.Args...)

			b := w.StartCommand(cmd, nil, nil)

			b.AwaitLog(diskFailed)
			want = append(want, w.Signal.Emit(signalsim.Text(SenderB, "in memory")))
			w.AwaitReceipt(want[len(want)-1])
			assert.Equal(t, IDs(want...), MessageIDs(b.Offered()))

			limitFiles(b, unix.RLIM_INFINITY)
			b.AwaitLog(diskRecovered)
			b = b.Restart()
			assert.Empty(t, b.OfferedSoFar())
			assert.Equal(t, IDs(want...), b.HistoryIDs(DM(SenderB)))
		})
	}
}

// withoutPrivilege gives the command and the state folder to an ordinary user
// if the test runs as root, whom file modes don't bind.
func withoutPrivilege(w *World, cmd *exec.Cmd) *exec.Cmd {
	w.T.Helper()
	if os.Getuid() != 0 {
		return cmd
	}
	const nobody = 65534
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	for _, path := range append(w.FilesIn(w.StateDir), w.StateDir) {
		require.NoError(w.T, os.Chown(path, nobody, nobody))
	}
	for _, dir := range []string{filepath.Dir(Binary), filepath.Dir(w.Home), w.Home, filepath.Dir(w.StateDir)} {
		require.NoError(w.T, os.Chmod(dir, 0o711))
	}
	return cmd
}

func TestReadOnlyFolderIsLoudAndDeliveryGoesOn(t *testing.T) {
	w := NewWorld(t)
	onDisk := w.LeaveQueued(nil, signalsim.Text(SenderB, "on disk"), (*Bridge).Stop)
	setModes := func(folder, files os.FileMode) {
		require.NoError(t, os.Chmod(w.StateDir, folder))
		for _, file := range w.FilesIn(w.StateDir) {
			require.NoError(t, os.Chmod(file, files))
		}
	}
	setModes(0o500, 0o400)

	b := w.StartCommand(withoutPrivilege(w, w.Command(nil, "--stdio")), nil, nil)

	b.AwaitLog(diskFailed)
	inMemory := w.Signal.Emit(signalsim.Text(SenderB, "in memory"))
	assert.Equal(t, IDs(onDisk, inMemory), MessageIDs(b.OfferedSoFar()))
	setModes(0o700, 0o600)
	b.AwaitLog(diskRecovered)
	assert.True(t, w.Stored("in memory"))
}

func TestMemoryStandsInUpToItsBoundAndThenTheDaemonWaits(t *testing.T) {
	short.SkipVolume(t)
	w := NewWorld(t).WithTimeout(5 * time.Minute)
	b := w.Start(Setup{Script: hostsim.InTurn(hostsim.Hold())})
	sent := []int64{w.Signal.Emit(signalsim.Text(SenderB, "held"))}
	b.Until("the delivery", func() bool { return len(b.Held()) == 1 })
	limitFiles(b, 0)

	// A link preview is stored whole and shown short, which keeps the host's part quick.
	bulky := signalsim.Message{From: SenderB, Text: "a link", Previews: []signalsim.Preview{{URL: "https://example.org", Description: strings.Repeat("x", 200<<10)}}}
	w.Eventually("the bound", func() bool {
		require.NoError(t, w.Signal.WaitDrained(w.Ctx))
		sent = append(sent, w.Signal.Emit(bulky))
		return strings.Contains(b.Stderr.String(), "undelivered messages fill its 64 MiB")
	})
	b.Release(hostsim.Accept())

	assert.Equal(t, IDs(sent...), MessageIDs(b.AwaitCount(len(sent))))
}

func TestTokenIsRevokedWhileMemoryStandsIn(t *testing.T) {
	w := NewWorld(t)
	token := w.NewToken("leaked")
	s := w.Serve(nil)
	process := &Bridge{World: w, Process: s.Process, Stderr: s.Stderr}
	limitFiles(process, 0)
	w.Signal.Emit(signalsim.Text(SenderB, "in memory"))
	process.AwaitLog(diskFailed)
	require.Equal(t, http.StatusOK, s.Get("/metrics", token).Status)

	mustRun(w, "token", "revoke", "leaked")

	assert.Equal(t, http.StatusUnauthorized, s.Get("/metrics", token).Status)
}
