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

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestServeCoversForAKilledStdioProcess(t *testing.T) {
	// outage returns what was sent while the host was away, and what it then got.
	outage := func(w *world, stored func(int64)) (sent []int64, got []string) {
		b := w.start(setup{})
		b.awaitReceipt(w.signal.Emit(signalsim.Text(senderA, "before")))
		require.NoError(w.t, b.process.Signal(os.Kill))
		<-b.Disconnected()
		for range 20 {
			sent = append(sent, w.signal.Emit(signalsim.Text(senderB, "meanwhile")))
		}
		require.NoError(w.t, w.signal.WaitDrained(w.ctx))
		stored(sent[len(sent)-1])
		return sent, messageIDs(w.start(setup{}).settle())
	}
	asSignalCLIDoes := func(o *signalsim.Options) { o.ReceiveMode, o.KeepAlive = signalsim.OnStart, 0 }

	t.Run("alone", func(t *testing.T) {
		w := newWorld(t, asSignalCLIDoes)
		_, got := outage(w, func(int64) {})
		assert.Empty(t, got)
		assert.NotEmpty(t, w.signal.Lost())
	})
	t.Run("with serve", func(t *testing.T) {
		w := newWorld(t, asSignalCLIDoes)
		stderr := &syncBuffer{}
		defer w.spawn(nil, stderr, "serve").Close()
		require.NoError(t, w.signal.WaitSubscribers(w.ctx, 1))
		sent, got := outage(w, w.awaitCommit)
		assert.Equal(t, ids(sent...), got)
		assert.NotContains(t, stderr.String(), "listening")
	})
}

func TestServeThatCannotWorkNeverSubscribes(t *testing.T) {
	w := newWorld(t)
	const anyPort, secret = "127.0.0.1:0", "too short"
	for cause, env := range map[string]settings{
		"without a token":       {"SIGNAL_LISTEN": anyPort},
		"16 or more":            {"SIGNAL_LISTEN": anyPort, "SIGNAL_HTTP_TOKEN": secret},
		"both set":              {"SIGNAL_LISTEN": anyPort, "SIGNAL_HTTP_TOKEN": secret, "SIGNAL_HTTP_TOKEN_FILE": w.writeFile("token", fixedToken)},
		"TOKEN_FILE: open":      {"SIGNAL_LISTEN": anyPort, "SIGNAL_HTTP_TOKEN_FILE": "missing"},
		"TOKEN_FILE: a token":   {"SIGNAL_LISTEN": anyPort, "SIGNAL_HTTP_TOKEN_FILE": w.writeFile("empty", "\n")},
		"neither a port":        {"SIGNAL_LISTEN": "65536", "SIGNAL_HTTP_TOKEN": fixedToken},
		"SIGNAL_LISTEN: listen": {"SIGNAL_LISTEN": w.signal.URL(), "SIGNAL_HTTP_TOKEN": fixedToken},
		"not a host name":       {"SIGNAL_HTTP_HOSTS": "*.example.org"},
		"nobody could read":     {"SIGNAL_PERSIST": "false"},
	} {
		ended := w.run(env, "serve")

		assert.Equal(t, 1, ended.exitCode, cause)
		assert.Contains(t, ended.stderr, cause)
		assert.NotContains(t, ended.stderr, secret)
	}
	assert.Empty(t, w.signal.Streams())
}

func TestPortAloneMeansLoopback(t *testing.T) {
	w := newWorld(t)
	for _, typed := range []string{"0", " :0\r\n", "HTTP://127.0.0.1:0/"} {
		assert.Regexp(t, `^127\.0\.0\.1:\d+$`, w.serve(settings{"SIGNAL_LISTEN": typed}).address, typed)
	}
}

func TestHealthFollowsTheStream(t *testing.T) {
	w := newWorld(t)
	w.signal.RefuseSubscriptions(http.StatusInternalServerError)
	s := w.listen(nil, &syncBuffer{})
	assert.Equal(t, http.StatusServiceUnavailable, s.get("/healthz", "").status)

	w.signal.RefuseSubscriptions(0)
	s.awaitHealth(http.StatusOK)

	w.signal.Stop()
	s.awaitHealth(http.StatusServiceUnavailable)
	assert.Contains(t, s.get("/metrics", fixedToken).body, "\nsignal_mcpl_stream_up 0\n")
}

func TestMetricsCountAndNameNobody(t *testing.T) {
	s := newWorld(t).serve(settings{"SIGNAL_DM_USERS": senderA.Number})
	s.client("/mcp", fixedToken, withSessions)
	s.signal.Emit(signalsim.Text(senderB, "from a stranger"))
	s.signal.EmitJSON([]byte("{"))
	s.signal.Emit(signalsim.Text(senderA, "one"))
	s.signal.Emit(signalsim.Text(senderA, "two"))

	for _, sample := range []string{
		"stream_up 1", "stream_connects_total 1", "receivers 1", "disk_fault 0", "stored_entries 2", "consumers 1", "listeners 1",
		"queued_entries 2", "set_aside_entries 0", "dropped_total 1", "daemon_exceptions_total 0", "skipped_events_total 1",
	} {
		s.eventually(sample, func() bool { return strings.Contains(s.get("/metrics", fixedToken).body, "\nsignal_mcpl_"+sample+"\n") })
	}

	manual := s.readFile("../docs/serve.md")
	for line := range strings.Lines(s.get("/metrics", fixedToken).body) {
		if name, _, _ := strings.Cut(line, " "); name != "#" {
			assert.Regexp(t, `^signal_mcpl_[a-z_]+ \d+\n$`, line)
			assert.Contains(t, manual, "`"+name+"`")
		}
	}
}

func TestHostAndOriginAreChecked(t *testing.T) {
	s := newWorld(t).serve(settings{"SIGNAL_HTTP_HOSTS": "https://Signal.example.org:8443/, bridge"})
	for _, tc := range []struct {
		host, origin string
		allowed      bool
	}{
		{s.address, "", true},
		{s.address, "http://" + s.address, true},
		{"LOCALHOST:1", "", true},
		{"[::1]:1", "", true},
		{"signal.example.org", "https://signal.example.org", true},
		{"bridge:8091", "", true},
		{"rebound.example", "", false},
		{"rebound.example", "http://rebound.example", false},
		{"localhost.example", "", false},
		{s.address, "https://page.example", false},
		{s.address, "http://127.0.0.1:1", false},
		{s.address, "null", false},
	} {
		for path, status := range map[string]int{"/mcp": http.StatusOK, "/mcpl": http.StatusUpgradeRequired, "/metrics": http.StatusOK, "/healthz": http.StatusOK} {
			request := s.request(s.ctx, http.MethodGet, path, fixedToken, "")
			if path == "/mcp" {
				request = s.request(s.ctx, http.MethodPost, path, fixedToken, initializeRequest)
			}
			if request.Host = tc.host; tc.origin != "" {
				request.Header.Set("Origin", tc.origin)
			}
			if !tc.allowed {
				status = http.StatusForbidden
			}

			assert.Equal(t, status, s.do(request).status, "%s %+v", path, tc)
		}
	}
}

func TestBodiesAndHeadersAreLimited(t *testing.T) {
	s := newWorld(t).serve(nil)
	session := s.rawSession(fixedToken)
	oversized := string(paddedPing(frameLimit + 1))
	sessionless := s.request(s.ctx, http.MethodPost, "/mcp", fixedToken, oversized)
	sessionless.Header.Set("Mcp-Protocol-Version", withoutSessions)

	assert.Equal(t, http.StatusRequestEntityTooLarge, session.send(oversized).status)
	assert.Equal(t, http.StatusRequestEntityTooLarge, s.do(sessionless).status)
	refusal, _ := s.open(s.request(s.ctx, http.MethodGet, "/metrics", strings.Repeat("x", 21<<10), ""))
	assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, refusal.status)
	assert.Equal(t, http.StatusOK, session.send(string(paddedPing(5<<20))).status, "a file must fit, beyond the SDK's default")
}

func TestBadHTTPRequestLeavesNothingBehind(t *testing.T) {
	s := newWorld(t).serve(nil)
	for _, tc := range []struct {
		method, body string
		status       int
	}{
		{http.MethodPost, "", http.StatusBadRequest},
		{http.MethodPost, "{", http.StatusBadRequest},
		{http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"initialize"}`, http.StatusBadRequest},
		{http.MethodGet, "", http.StatusBadRequest},
		{http.MethodDelete, "", http.StatusBadRequest},
		{http.MethodPut, "", http.StatusMethodNotAllowed},
	} {
		assert.Equal(t, tc.status, s.do(s.request(s.ctx, tc.method, "/mcp", fixedToken, tc.body)).status, "%+v", tc)
	}
	assert.Contains(t, s.do(s.request(s.ctx, http.MethodPost, "/mcp", fixedToken, waitRequest)).body, `"error"`)
	assert.Contains(t, s.get("/metrics", fixedToken).body, "\nsignal_mcpl_consumers 0\n")
}

func TestOneTokenCannotTakeEveryConnection(t *testing.T) {
	w := newWorld(t)
	greedy := w.newToken("greedy")
	s := w.serve(nil)
	sockets := make([]hostsim.Conn, 128)
	for i := range sockets {
		sockets[i] = s.dial("token=" + greedy)
		defer sockets[i].Close()
	}

	assert.Equal(t, http.StatusServiceUnavailable, s.get("/metrics", greedy).status)
	assert.Equal(t, http.StatusOK, s.get("/metrics", fixedToken).status)

	sockets[0].Close()
	w.eventually("room for the token", func() bool { return s.get("/metrics", greedy).status == http.StatusOK })
}

func TestConnectionOverTheLimitWaitsItsTurn(t *testing.T) {
	s := newWorld(t).listen(nil, &syncBuffer{})
	conns := make([]net.Conn, 512+1)
	for i := range conns {
		var err error
		conns[i], err = net.Dial("tcp", s.address)
		require.NoError(t, err)
		defer conns[i].Close()
	}
	ask := func(conn net.Conn, patience time.Duration) error {
		fmt.Fprint(conn, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(patience)))
		_, err := conn.Read(make([]byte, 1))
		return err
	}

	require.NoError(t, ask(conns[511], patience))
	require.ErrorIs(t, ask(conns[512], 100*time.Millisecond), os.ErrDeadlineExceeded)
	conns[0].Close()
	assert.NoError(t, ask(conns[512], patience))
}

func TestAbandonedSessionsMakeRoomForNewOnes(t *testing.T) {
	s := newWorld(t).serve(nil)
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	streaming, oldest, used := s.rawSession(fixedToken), s.rawSession(fixedToken), s.rawSession(fixedToken)
	s.open(streaming.within(s.ctx, http.MethodGet, ""))
	for range 200 - 3 {
		s.rawSession(fixedToken)
	}
	used.send(ping)

	s.rawSession(fixedToken)
	s.rawSession(fixedToken)

	assert.Equal(t, http.StatusNotFound, oldest.send(ping).status)
	assert.Equal(t, http.StatusOK, used.send(ping).status)
	assert.Equal(t, http.StatusOK, streaming.send(ping).status)
}

func TestBusyServeEndsWithinASecond(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no SIGTERM")
	}
	s := newWorld(t).serve(nil)
	host := s.socket("token=" + fixedToken)
	s.client("/mcp", fixedToken, withSessions).block(s.ctx)
	s.client("/mcp", fixedToken, withoutSessions).block(s.ctx)
	slow, err := net.Dial("tcp", s.address)
	require.NoError(t, err)
	defer slow.Close()
	ctx, cancel := context.WithTimeout(s.ctx, time.Second)
	defer cancel()

	require.NoError(t, s.process.Signal(syscall.SIGTERM))

	require.NoError(t, s.process.Wait(ctx))
	<-host.Disconnected()
	assert.NotContains(t, s.stderr.String(), "work under way")
}

func TestHostThatIsBackAfterASilentDropTakesOverItsQueue(t *testing.T) {
	w := newWorld(t)
	s := w.serve(nil)
	// It is never read from again, so it answers no ping.
	silent := s.dial("token=" + fixedToken)
	t.Cleanup(func() { silent.Close() })
	for _, frame := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05",` +
			`"clientInfo":{"name":"agent-framework","version":"1"},"capabilities":{"experimental":{"mcpl":{"version":"0.4"}}}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
	} {
		require.NoError(t, silent.WriteFrame([]byte(frame)))
	}
	w.eventually("its claim", func() bool { return len(w.queryLog("SELECT consumer FROM listeners WHERE pushing")) == 1 })
	meanwhile := w.signal.Emit(signalsim.Text(senderB, "meanwhile"))
	w.awaitCommit(meanwhile)

	b := s.socket("token=" + fixedToken)

	b.await(meanwhile)
	assert.NotContains(t, s.stderr.String(), "another live process")
}
