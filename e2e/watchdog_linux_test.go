package e2e

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

// A supervisor is the socket on which systemd would hear from serve.
type supervisor struct {
	*World
	socket *net.UnixConn
}

func supervise(w *World) (supervisor, Settings) {
	w.T.Helper()
	dir, err := os.MkdirTemp("", "notify-") // a test's own folder is too long for a socket's address
	require.NoError(w.T, err)
	w.T.Cleanup(func() { os.RemoveAll(dir) })
	path := filepath.Join(dir, "socket")
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: path})
	require.NoError(w.T, err)
	w.T.Cleanup(func() { socket.Close() })
	return supervisor{w, socket}, Settings{"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "200000"}
}

// read returns the next notification, or "" if there is none in time.
func (s supervisor) read(limit time.Duration) string {
	s.T.Helper()
	require.NoError(s.T, s.socket.SetReadDeadline(time.Now().Add(limit)))
	buffer := make([]byte, 256)
	n, err := s.socket.Read(buffer)
	if err != nil {
		require.ErrorIs(s.T, err, os.ErrDeadlineExceeded)
		return ""
	}
	return string(buffer[:n])
}

func (s supervisor) next() string { return s.read(TestTimeout) }

func (s supervisor) drain() {
	for s.read(10*time.Millisecond) != "" {
		require.NoError(s.T, s.Ctx.Err())
	}
}

func TestServeIsReadyAndAliveWhileTheDaemonIsDown(t *testing.T) {
	w := NewWorld(t)
	w.Signal.Stop()
	systemd, env := supervise(w)

	s := w.Listen(env, &SyncBuffer{})

	require.Equal(t, "READY=1", systemd.next())
	assert.Equal(t, http.StatusServiceUnavailable, s.Get("/healthz", "").Status)
	for range 8 {
		require.Equal(t, "WATCHDOG=1", systemd.next())
	}
}

func TestServeWithoutAWatchdogSaysOnlyReadyAndStopping(t *testing.T) {
	w := NewWorld(t)
	systemd, env := supervise(w)
	env["WATCHDOG_USEC"] = Unset
	process := w.Spawn(env, &SyncBuffer{}, "serve")
	defer process.Close()
	require.Equal(t, "READY=1", systemd.next())

	require.NoError(t, process.Signal(syscall.SIGTERM))

	assert.Equal(t, "STOPPING=1", systemd.next())
	assert.NoError(t, process.Wait(w.Ctx))
}

func TestServeThatCannotListenIsNeverReady(t *testing.T) {
	w := NewWorld(t)
	systemd, env := supervise(w)
	env["SIGNAL_LISTEN"], env["SIGNAL_HTTP_TOKEN"] = w.Signal.URL(), FixedToken

	assert.Equal(t, 1, w.Run(env, "serve").ExitCode)
	assert.Empty(t, systemd.read(10*time.Millisecond))
}

func TestWatchdogGoesUnansweredWhileTheLogCannotBeRead(t *testing.T) {
	w := NewWorld(t)
	systemd, env := supervise(w)
	s := w.Serve(env)
	require.Equal(t, "READY=1", systemd.next())
	awaitFailures := func(n int) {
		w.Eventually("failed checks", func() bool { return strings.Count(s.Stderr.String(), "watchdog goes unanswered") >= n })
	}

	w.EditLog("ALTER TABLE counters RENAME TO away")
	systemd.drain()
	awaitFailures(1)
	systemd.drain()
	awaitFailures(5)
	assert.Empty(t, systemd.read(10*time.Millisecond))

	w.EditLog("ALTER TABLE away RENAME TO counters")
	assert.Equal(t, "WATCHDOG=1", systemd.next())
}

func TestWatchdogSparesAProcessThatHoldsMessagesInMemory(t *testing.T) {
	w := NewWorld(t)
	systemd, env := supervise(w)
	b := w.Serve(env).Socket("token=" + FixedToken)

	limitFiles(b, 0)
	w.Signal.Emit(signalsim.Text(SenderB, "in memory"))
	b.AwaitLog(diskFailed)

	systemd.drain()
	for range 2 {
		assert.Equal(t, "WATCHDOG=1", systemd.next())
	}
}
