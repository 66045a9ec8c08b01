package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestServeCoversForAKilledStdioProcess(t *testing.T) {
	t.Parallel()
	// outage returns what was sent while the host was away, and what it then got.
	outage := func(w *World, stored func(int64)) (sent []int64, got []string) {
		b := w.Start(Setup{})
		b.AwaitReceipt(w.Signal.Emit(signalsim.Text(SenderA, "before")))
		require.NoError(w.T, b.Process.Signal(os.Kill))
		<-b.Disconnected()
		for range 20 {
			sent = append(sent, w.Signal.Emit(signalsim.Text(SenderB, "meanwhile")))
		}
		require.NoError(w.T, w.Signal.WaitDrained(w.Ctx))
		stored(sent[len(sent)-1])
		return sent, MessageIDs(w.Start(Setup{}).OfferedSoFar())
	}
	asSignalCLIDoes := func(o *signalsim.Options) { o.ReceiveMode, o.KeepAlive = signalsim.OnStart, 0 }

	t.Run("alone", func(t *testing.T) {
		w := NewWorld(t, asSignalCLIDoes)
		_, got := outage(w, func(int64) {})
		assert.Empty(t, got)
		assert.NotEmpty(t, w.Signal.Lost())
	})
	t.Run("with serve", func(t *testing.T) {
		w := NewWorld(t, asSignalCLIDoes)
		stderr := &SyncBuffer{}
		defer w.Spawn(nil, stderr, "serve").Close()
		require.NoError(t, w.Signal.WaitSubscribers(w.Ctx, 1))
		sent, got := outage(w, w.AwaitCommit)
		assert.Equal(t, IDs(sent...), got)
		assert.NotContains(t, stderr.String(), "listening")
	})
}

func TestServeThatCannotWorkNeverSubscribes(t *testing.T) {
	w := NewWorld(t)
	const anyPort, secret = "127.0.0.1:0", "too short"
	for cause, env := range map[string]Settings{
		"without a token":       {"SIGNAL_LISTEN": anyPort},
		"16 or more":            {"SIGNAL_LISTEN": anyPort, "SIGNAL_HTTP_TOKEN": secret},
		"both set":              {"SIGNAL_LISTEN": anyPort, "SIGNAL_HTTP_TOKEN": secret, "SIGNAL_HTTP_TOKEN_FILE": w.WriteFile("token", FixedToken)},
		"TOKEN_FILE: open":      {"SIGNAL_LISTEN": anyPort, "SIGNAL_HTTP_TOKEN_FILE": "missing"},
		"TOKEN_FILE: a token":   {"SIGNAL_LISTEN": anyPort, "SIGNAL_HTTP_TOKEN_FILE": w.WriteFile("empty", "\n")},
		"neither a port":        {"SIGNAL_LISTEN": "65536", "SIGNAL_HTTP_TOKEN": FixedToken},
		"SIGNAL_LISTEN: listen": {"SIGNAL_LISTEN": w.Signal.URL(), "SIGNAL_HTTP_TOKEN": FixedToken},
		"not a host name":       {"SIGNAL_HTTP_HOSTS": "*.example.org"},
		"nobody could read":     {"SIGNAL_PERSIST": "false"},
	} {
		ended := w.Run(env, "serve")

		assert.Equal(t, 1, ended.ExitCode, cause)
		assert.Contains(t, ended.Stderr, cause)
		assert.NotContains(t, ended.Stderr, secret)
	}
	assert.Empty(t, w.Signal.Streams())
}

func TestMetricsCountAndNameNobody(t *testing.T) {
	s := NewWorld(t).Serve(Settings{"SIGNAL_DM_USERS": SenderA.Number})
	s.Client("/mcp", FixedToken, WithSessions)
	s.Signal.Emit(signalsim.Text(SenderB, "from a stranger"))
	s.Signal.EmitJSON([]byte("{"))
	s.Signal.Emit(signalsim.Text(SenderA, "one"))
	s.Signal.Emit(signalsim.Text(SenderA, "two"))

	for _, sample := range []string{
		"stream_up 1", "stream_connects_total 1", "receivers 1", "disk_fault 0", "stored_entries 2", "consumers 1", "listeners 1",
		"queued_entries 2", "set_aside_entries 0", "dropped_total 1", "daemon_exceptions_total 0", "skipped_events_total 1",
	} {
		s.Eventually(sample, func() bool { return strings.Contains(s.Get("/metrics", FixedToken).Body, "\nsignal_mcpl_"+sample+"\n") })
	}

	manual := s.ReadFile("../docs/serve.md")
	for line := range strings.Lines(s.Get("/metrics", FixedToken).Body) {
		if name, _, _ := strings.Cut(line, " "); name != "#" {
			assert.Regexp(t, `^signal_mcpl_[a-z_]+ \d+\n$`, line)
			assert.Contains(t, manual, "`"+name+"`")
		}
	}
}

func TestOneTokenCannotTakeEveryConnection(t *testing.T) {
	w := NewWorld(t)
	greedy := w.NewToken("greedy")
	s := w.Serve(nil)
	sockets := make([]hostsim.Conn, 128)
	for i := range sockets {
		sockets[i] = s.Dial("token=" + greedy)
		defer sockets[i].Close()
	}

	assert.Equal(t, http.StatusServiceUnavailable, s.Get("/metrics", greedy).Status)
	assert.Equal(t, http.StatusOK, s.Get("/metrics", FixedToken).Status)

	sockets[0].Close()
	w.Eventually("room for the token", func() bool { return s.Get("/metrics", greedy).Status == http.StatusOK })
}

func TestConnectionOverTheLimitWaitsItsTurn(t *testing.T) {
	s := NewWorld(t).Listen(nil, &SyncBuffer{})
	conns := make([]net.Conn, 512+1)
	for i := range conns {
		var err error
		conns[i], err = net.Dial("tcp", s.Address)
		require.NoError(t, err)
		defer conns[i].Close()
	}
	ask := func(conn net.Conn, patience time.Duration) error {
		fmt.Fprint(conn, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(patience)))
		_, err := conn.Read(make([]byte, 1))
		return err
	}

	require.NoError(t, ask(conns[511], TestTimeout))
	require.ErrorIs(t, ask(conns[512], 100*time.Millisecond), os.ErrDeadlineExceeded)
	conns[0].Close()
	assert.NoError(t, ask(conns[512], TestTimeout))
}

func TestAbandonedSessionsMakeRoomForNewOnes(t *testing.T) {
	s := NewWorld(t).Serve(nil)
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	streaming, oldest, used := s.RawSession(FixedToken), s.RawSession(FixedToken), s.RawSession(FixedToken)
	s.Open(streaming.NewSessionRequest(s.Ctx, http.MethodGet, ""))
	for range 200 - 3 {
		s.RawSession(FixedToken)
	}
	used.Send(ping)

	s.RawSession(FixedToken)
	s.RawSession(FixedToken)

	assert.Equal(t, http.StatusNotFound, oldest.Send(ping).Status)
	assert.Equal(t, http.StatusOK, used.Send(ping).Status)
	assert.Equal(t, http.StatusOK, streaming.Send(ping).Status)
}

func TestBusyServeEndsWithinASecond(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no SIGTERM")
	}
	s := NewWorld(t).Serve(nil)
	host := s.Socket("token=" + FixedToken)
	s.Client("/mcp", FixedToken, WithSessions).BeginBlockingWait(s.Ctx)
	s.Client("/mcp", FixedToken, WithoutSessions).BeginBlockingWait(s.Ctx)
	slow, err := net.Dial("tcp", s.Address)
	require.NoError(t, err)
	defer slow.Close()
	ctx, cancel := context.WithTimeout(s.Ctx, time.Second)
	defer cancel()

	require.NoError(t, s.Process.Signal(syscall.SIGTERM))

	require.NoError(t, s.Process.Wait(ctx))
	<-host.Disconnected()
	assert.NotContains(t, s.Stderr.String(), "work under way")
}

func TestHostThatIsBackAfterASilentDropTakesOverItsQueue(t *testing.T) {
	w := NewWorld(t)
	s := w.Serve(nil)
	// It is never read from again, so it answers no ping.
	silent := s.Dial("token=" + FixedToken)
	t.Cleanup(func() { silent.Close() })
	for _, frame := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05",` +
			`"clientInfo":{"name":"agent-framework","version":"1"},"capabilities":{"experimental":{"mcpl":{"version":"0.4"}}}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
	} {
		require.NoError(t, silent.WriteFrame([]byte(frame)))
	}
	w.Eventually("its claim", func() bool { return len(w.QueryLog("SELECT consumer FROM listeners WHERE pushing")) == 1 })
	meanwhile := w.Signal.Emit(signalsim.Text(SenderB, "meanwhile"))
	w.AwaitCommit(meanwhile)

	b := s.Socket("token=" + FixedToken)

	b.Await(meanwhile)
	assert.NotContains(t, s.Stderr.String(), "another live process")
}
