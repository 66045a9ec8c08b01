package web

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"signal-mcpl/internal/core"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
	"signal-mcpl/internal/hosts/mcpl"
	"signal-mcpl/internal/hosts/server"
	"signal-mcpl/internal/hosts/tools"
)

// The tests here are those that would take minutes through the binary.
func TestMain(m *testing.M) {
	bodyTime, pingEvery, pongTime = 500*time.Millisecond, 50*time.Millisecond, time.Second
	goleak.VerifyTestMain(m)
}

const token = "a-token-for-the-tests"

type fixture struct {
	t       *testing.T
	ctx     context.Context
	daemon  *signalsim.Daemon
	address string
}

func start(t *testing.T) fixture {
	t.Parallel()
	daemon, err := signalsim.Start(signalsim.Options{})
	require.NoError(t, err)
	t.Cleanup(daemon.Close)
	b, err := core.Open(core.Options{DaemonURL: daemon.URL(), StateDir: t.TempDir()})
	require.NoError(t, err)
	site, err := New(Options{Token: token, Server: server.Options{
		Memory:   mcpl.NewFrameMemory(),
		Consumer: func(client string) string { return client }, Tools: tools.Options{Core: b}, Logger: slog.New(slog.DiscardHandler),
	}})
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	var workers sync.WaitGroup
	workers.Go(func() { b.Run(ctx) })
	workers.Go(func() { assert.NoError(t, site.Serve(ctx, listener)) })
	t.Cleanup(func() {
		cancel()
		workers.Wait()
		assert.NoError(t, b.Close())
	})
	return fixture{t, ctx, daemon, listener.Addr().String()}
}

// mcp makes a request, and returns its session and unread body.
func (f fixture) mcp(method, session, body string) (string, io.Reader) {
	request, err := http.NewRequestWithContext(f.ctx, method, "http://"+f.address+"/mcp", strings.NewReader(body))
	require.NoError(f.t, err)
	request.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"*/*"}, "Mcp-Session-Id": {session},
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { response.Body.Close() })
	require.Equal(f.t, http.StatusOK, response.StatusCode)
	return response.Header.Get("Mcp-Session-Id"), response.Body
}

func (f fixture) dial() hostsim.Conn {
	conn, err := hostsim.Dial(f.ctx, "ws://"+f.address+"/mcpl?token="+token, nil)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { conn.Close() })
	return conn
}

func TestReadTimeoutEndsASlowBodyAndNoWaitOrStream(t *testing.T) {
	short.Skip(t)
	f := start(t)
	host := hostsim.New(f.dial(), hostsim.Options{Profile: hostsim.AgentFramework})
	defer host.Close()
	require.NoError(t, host.Handshake(f.ctx))
	session, _ := f.mcp(http.MethodPost, "", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"x","version":"1"}}}`)
	_, stream := f.mcp(http.MethodGet, session, "")
	streamEnded := make(chan struct{})
	go func() {
		defer close(streamEnded)
		_, _ = io.Copy(io.Discard, stream) // either way of ending counts
	}()
	_, wait := f.mcp(http.MethodPost, session, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"signal_wait","arguments":{"timeoutSeconds":6},"_meta":{"progressToken":1}}}`)

	// Once a later request has timed out, the earlier ones are past their time too.
	slow, err := net.Dial("tcp", f.address)
	require.NoError(t, err)
	defer slow.Close()
	fmt.Fprintf(slow, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nAccept: */*\r\nContent-Length: 9\r\n\r\n{", token)
	refusal, err := io.ReadAll(slow)
	require.NoError(t, err)
	require.Contains(t, string(refusal), "400 Bad Request")
	f.daemon.Emit(signalsim.Text(signalsim.SenderA, "at last"))

	answer, err := io.ReadAll(wait)
	require.NoError(t, err)
	assert.Contains(t, string(answer), "at last")
	require.NoError(t, host.Wait(f.ctx, func() bool { return host.AcceptedCount() == 1 }))
	select {
	case <-streamEnded:
		t.Error("the GET stream has ended")
	default:
	}
}

func TestHostThatAnswersNoPingIsDropped(t *testing.T) {
	short.Skip(t)
	f := start(t)
	conn := f.dial() // it answers pings only while it is read

	assert.Eventually(t, func() bool { return conn.WriteFrame([]byte(`{"jsonrpc":"2.0","method":"anything"}`)) != nil }, 20*time.Second, 20*time.Millisecond)
}
