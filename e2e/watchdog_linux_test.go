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

	"signal-mcpl/internal/dev/signalsim"
)

// A supervisor is the socket on which systemd would hear from serve.
type supervisor struct {
	*world
	socket *net.UnixConn
}

func (w *world) supervise() (supervisor, settings) {
	w.t.Helper()
	dir, err := os.MkdirTemp("", "notify-") // a test's own folder is too long for a socket's address
	require.NoError(w.t, err)
	w.t.Cleanup(func() { os.RemoveAll(dir) })
	path := filepath.Join(dir, "socket")
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: path})
	require.NoError(w.t, err)
	w.t.Cleanup(func() { socket.Close() })
	return supervisor{w, socket}, settings{"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "200000"}
}

// read returns the next notification, or "" if there is none in time.
func (s supervisor) read(limit time.Duration) string {
	s.t.Helper()
	require.NoError(s.t, s.socket.SetReadDeadline(time.Now().Add(limit)))
	buffer := make([]byte, 256)
	n, err := s.socket.Read(buffer)
	if err != nil {
		require.ErrorIs(s.t, err, os.ErrDeadlineExceeded)
		return ""
	}
	return string(buffer[:n])
}

func (s supervisor) next() string { return s.read(patience) }

func (s supervisor) drain() {
	for s.read(10*time.Millisecond) != "" {
		require.NoError(s.t, s.ctx.Err())
	}
}

func TestServeIsReadyAndAliveWhileTheDaemonIsDown(t *testing.T) {
	w := newWorld(t)
	w.signal.Stop()
	systemd, env := w.supervise()

	s := w.listen(env, &syncBuffer{})

	require.Equal(t, "READY=1", systemd.next())
	assert.Equal(t, http.StatusServiceUnavailable, s.get("/healthz", "").status)
	for range 8 {
		require.Equal(t, "WATCHDOG=1", systemd.next())
	}
}

func TestServeWithoutAWatchdogSaysOnlyReadyAndStopping(t *testing.T) {
	w := newWorld(t)
	systemd, env := w.supervise()
	env["WATCHDOG_USEC"] = unset
	process := w.spawn(env, &syncBuffer{}, "serve")
	defer process.Close()
	require.Equal(t, "READY=1", systemd.next())

	require.NoError(t, process.Signal(syscall.SIGTERM))

	assert.Equal(t, "STOPPING=1", systemd.next())
	assert.NoError(t, process.Wait(w.ctx))
}

func TestServeThatCannotListenIsNeverReady(t *testing.T) {
	w := newWorld(t)
	systemd, env := w.supervise()
	env["SIGNAL_LISTEN"], env["SIGNAL_HTTP_TOKEN"] = w.signal.URL(), fixedToken

	assert.Equal(t, 1, w.run(env, "serve").exitCode)
	assert.Empty(t, systemd.read(10*time.Millisecond))
}

func TestWatchdogGoesUnansweredWhileTheLogCannotBeRead(t *testing.T) {
	w := newWorld(t)
	systemd, env := w.supervise()
	s := w.serve(env)
	require.Equal(t, "READY=1", systemd.next())
	awaitFailures := func(n int) {
		w.eventually("failed checks", func() bool { return strings.Count(s.stderr.String(), "watchdog goes unanswered") >= n })
	}

	w.editLog("ALTER TABLE counters RENAME TO away")
	systemd.drain()
	awaitFailures(1)
	systemd.drain()
	awaitFailures(5)
	assert.Empty(t, systemd.read(10*time.Millisecond))

	w.editLog("ALTER TABLE away RENAME TO counters")
	assert.Equal(t, "WATCHDOG=1", systemd.next())
}

func TestWatchdogSparesAProcessThatHoldsMessagesInMemory(t *testing.T) {
	w := newWorld(t)
	systemd, env := w.supervise()
	b := w.serve(env).socket("token=" + fixedToken)

	b.limitFiles(0)
	w.signal.Emit(signalsim.Text(senderB, "in memory"))
	b.awaitLog(diskFailed)

	systemd.drain()
	for range 2 {
		assert.Equal(t, "WATCHDOG=1", systemd.next())
	}
}
