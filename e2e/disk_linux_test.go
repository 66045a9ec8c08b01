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

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

const (
	diskFailed    = "can't write to the disk"
	diskRecovered = "the disk works again"
)

// limitFiles makes the process's writes past an offset fail, as on a full disk.
func (b *bridge) limitFiles(bytes uint64) {
	b.t.Helper()
	require.NoError(b.t, unix.Prlimit(b.process.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
}

func TestFullDiskIsLoudAndDeliveryGoesOn(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{script: hostsim.InTurn(hostsim.Hold())})
	onDisk := w.signal.Emit(signalsim.Text(senderB, "on disk"))
	b.until("the delivery", func() bool { return len(b.Held()) == 1 })

	b.limitFiles(0)
	inMemory := w.signal.Emit(signalsim.Text(senderB, "in memory"))
	b.awaitLog(diskFailed)
	b.Release(hostsim.Accept())

	w.awaitReceipt(inMemory)
	assert.Equal(t, ids(onDisk, inMemory), messageIDs(b.settle()))
	assert.Contains(t, b.stderr.String(), "64 MiB")
	assert.Equal(t, "sent", b.send(senderB.UUID, "an answer").Status)
	assert.False(t, w.stored("in memory"))
}

func TestWhatMemoryHeldIsWrittenWhenTheDiskRecovers(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	deleted := w.signal.Emit(signalsim.Text(senderB, secretWord))
	w.awaitReceipt(deleted)
	b.limitFiles(0)
	b.hear(signalsim.Message{From: senderB, Delete: deleted})
	delivered := w.signal.Emit(signalsim.Text(senderB, "delivered"))
	w.awaitReceipt(delivered)
	b.SetScript(hostsim.Always(hostsim.Hold()))
	waiting := w.signal.Emit(signalsim.Text(senderB, "waiting"))
	b.until("the delivery", func() bool { return len(b.Held()) == 1 })

	b.limitFiles(unix.RLIM_INFINITY)

	b.awaitLog(diskRecovered)
	w.awaitErased(secretWord)
	b.kill()
	b = w.start(setup{})
	assert.Equal(t, ids(waiting), messageIDs(b.settle()))
	assert.Equal(t, ids(delivered, waiting), b.historyIDs(dm(senderB)))
}

func TestDiskThatIsFullFromTheStart(t *testing.T) {
	for name, end := range map[string]func(*bridge){"after a stop": (*bridge).stop, "after a kill": (*bridge).kill, "on a first run": nil} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			var want []int64
			if end != nil {
				want = append(want, w.leaveQueued(nil, signalsim.Text(senderB, "on disk"), end))
			}
			cmd := w.command(nil, "--stdio")
			cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -S -f 0 && exec "$@"`, "sh"}, cmd.Args...)

			b := w.startCommand(cmd, nil, nil)

			b.awaitLog(diskFailed)
			want = append(want, w.signal.Emit(signalsim.Text(senderB, "in memory")))
			w.awaitReceipt(want[len(want)-1])
			assert.Equal(t, ids(want...), messageIDs(b.Offered()))

			b.limitFiles(unix.RLIM_INFINITY)
			b.awaitLog(diskRecovered)
			b = b.restart()
			assert.Empty(t, b.settle())
			assert.Equal(t, ids(want...), b.historyIDs(dm(senderB)))
		})
	}
}

// withoutPrivilege gives the command and the state folder to an ordinary user
// if the test runs as root, whom file modes don't bind.
func (w *world) withoutPrivilege(cmd *exec.Cmd) *exec.Cmd {
	w.t.Helper()
	if os.Getuid() != 0 {
		return cmd
	}
	const nobody = 65534
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	for _, path := range append(w.filesIn(w.stateDir), w.stateDir) {
		require.NoError(w.t, os.Chown(path, nobody, nobody))
	}
	for _, dir := range []string{filepath.Dir(binary), filepath.Dir(w.home), w.home, filepath.Dir(w.stateDir)} {
		require.NoError(w.t, os.Chmod(dir, 0o711))
	}
	return cmd
}

func TestReadOnlyFolderIsLoudAndDeliveryGoesOn(t *testing.T) {
	w := newWorld(t)
	onDisk := w.leaveQueued(nil, signalsim.Text(senderB, "on disk"), (*bridge).stop)
	setModes := func(folder, files os.FileMode) {
		require.NoError(t, os.Chmod(w.stateDir, folder))
		for _, file := range w.filesIn(w.stateDir) {
			require.NoError(t, os.Chmod(file, files))
		}
	}
	setModes(0o500, 0o400)

	b := w.startCommand(w.withoutPrivilege(w.command(nil, "--stdio")), nil, nil)

	b.awaitLog(diskFailed)
	inMemory := w.signal.Emit(signalsim.Text(senderB, "in memory"))
	assert.Equal(t, ids(onDisk, inMemory), messageIDs(b.settle()))
	setModes(0o700, 0o600)
	b.awaitLog(diskRecovered)
	assert.True(t, w.stored("in memory"))
}

func TestMemoryStandsInUpToItsBoundAndThenTheDaemonWaits(t *testing.T) {
	w := newWorld(t).allow(5 * time.Minute)
	b := w.start(setup{script: hostsim.InTurn(hostsim.Hold())})
	sent := []int64{w.signal.Emit(signalsim.Text(senderB, "held"))}
	b.until("the delivery", func() bool { return len(b.Held()) == 1 })
	b.limitFiles(0)

	// A link preview is stored whole and shown short, which keeps the host's part quick.
	bulky := signalsim.Message{From: senderB, Text: "a link", Previews: []signalsim.Preview{{URL: "https://example.org", Description: strings.Repeat("x", 1<<20)}}}
	for range 66 {
		sent = append(sent, w.signal.Emit(bulky))
	}
	w.eventually("the bound", func() bool {
		require.NoError(t, w.signal.WaitDrained(w.ctx))
		sent = append(sent, w.signal.Emit(signalsim.Text(senderB, "one more")))
		return strings.Contains(b.stderr.String(), "64 MiB of undelivered messages")
	})
	b.Release(hostsim.Accept())

	assert.Equal(t, ids(sent...), messageIDs(b.awaitCount(len(sent))))
}

func TestTokenIsRevokedWhileMemoryStandsIn(t *testing.T) {
	w := newWorld(t)
	token := w.newToken("leaked")
	s := w.serve(nil)
	process := &bridge{world: w, process: s.process, stderr: s.stderr}
	process.limitFiles(0)
	w.signal.Emit(signalsim.Text(senderB, "in memory"))
	process.awaitLog(diskFailed)
	require.Equal(t, http.StatusOK, s.get("/metrics", token).status)

	w.operate("token", "revoke", "leaked")

	assert.Equal(t, http.StatusUnauthorized, s.get("/metrics", token).status)
}
