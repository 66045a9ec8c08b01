package web_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestPortAloneMeansLoopback(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		for _, typed := range []string{"0", " :0\r\n", "HTTP://127.0.0.1:0/"} {
			assert.Regexp(t, `^127\.0\.0\.1:\d+$`, w.Serve(Settings{"SIGNAL_LISTEN": typed}).Address, typed)
		}
	})
}

func TestHealthFollowsTheStream(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		w.Signal.RefuseSubscriptions(http.StatusInternalServerError)
		s := w.Listen(nil, &SyncBuffer{})
		assert.Equal(t, http.StatusServiceUnavailable, s.Get("/healthz", "").Status)

		w.Signal.RefuseSubscriptions(0)
		s.AwaitHealth(http.StatusOK)

		w.Signal.Stop()
		s.AwaitHealth(http.StatusServiceUnavailable)
		assert.Contains(t, s.Get("/metrics", FixedToken).Body, "\nsignal_mcpl_stream_up 0\n")
	})
}

func TestHostAndOriginAreChecked(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		s := NewWorld(t).Serve(Settings{"SIGNAL_HTTP_HOSTS": "https://Signal.example.org:8443/, bridge"})
		for _, tc := range []struct {
			host, origin string
			allowed      bool
		}{
			{s.Address, "", true},
			{s.Address, "http://" + s.Address, true},
			{"LOCALHOST:1", "", true},
			{"[::1]:1", "", true},
			{"signal.example.org", "https://signal.example.org", true},
			{"bridge:8091", "", true},
			{"rebound.example", "", false},
			{"rebound.example", "http://rebound.example", false},
			{"localhost.example", "", false},
			{s.Address, "https://page.example", false},
			{s.Address, "http://127.0.0.1:1", false},
			{s.Address, "null", false},
		} {
			for path, status := range map[string]int{"/mcp": http.StatusOK, "/mcpl": http.StatusUpgradeRequired, "/metrics": http.StatusOK, "/healthz": http.StatusOK} {
				request := s.Request(s.Ctx, http.MethodGet, path, FixedToken, "")
				if path == "/mcp" {
					request = s.Request(s.Ctx, http.MethodPost, path, FixedToken, InitializeRequest)
				}
				if request.Host = tc.host; tc.origin != "" {
					request.Header.Set("Origin", tc.origin)
				}
				if !tc.allowed {
					status = http.StatusForbidden
				}

				assert.Equal(t, status, s.Do(request).Status, "%s %+v", path, tc)
			}
		}
	})
}

func TestBodiesAndHeadersAreLimited(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		s := NewWorld(t).Serve(nil)
		session := s.RawSession(FixedToken)
		oversized := string(PaddedPing(FrameLimit + 1))
		sessionless := s.Request(s.Ctx, http.MethodPost, "/mcp", FixedToken, oversized)
		sessionless.Header.Set("Mcp-Protocol-Version", WithoutSessions)

		assert.Equal(t, http.StatusRequestEntityTooLarge, session.Send(oversized).Status)
		assert.Equal(t, http.StatusRequestEntityTooLarge, s.Do(sessionless).Status)
		refusal, _ := s.Open(s.Request(s.Ctx, http.MethodGet, "/metrics", strings.Repeat("x", 21<<10), ""))
		assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, refusal.Status)
		assert.Equal(t, http.StatusOK, session.Send(string(PaddedPing(5<<20))).Status, "a file must fit, beyond the SDK's default")
	})
}

func TestBadHTTPRequestLeavesNothingBehind(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		s := NewWorld(t).Serve(nil)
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
			assert.Equal(t, tc.status, s.Do(s.Request(s.Ctx, tc.method, "/mcp", FixedToken, tc.body)).Status, "%+v", tc)
		}
		assert.Contains(t, s.Do(s.Request(s.Ctx, http.MethodPost, "/mcp", FixedToken, WaitRequest)).Body, `"error"`)
		assert.Contains(t, s.Get("/metrics", FixedToken).Body, "\nsignal_mcpl_consumers 0\n")
	})
}

func TestLargeArgumentsArriveWholeOverHTTP(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	OverHTTP(t, func(t *testing.T, w *World, revision string) {
		client := w.Serve(nil).Client("/mcp", FixedToken, revision)
		data := bytes.Repeat([]byte("0123456789"), 20_000)

		client.MustCallTool("signal_send", fmt.Sprintf(`{"recipient":%q,"message":"a file","attachments":[%q]}`, SenderA.UUID, DataURI("text/plain", data)))

		sent := w.Signal.Sent(signalsim.KindMessage)
		require.Len(t, sent, 1)
		assert.Equal(t, []signalsim.Attachment{{ContentType: "text/plain", Data: data}}, sent[0].Files)
	})
}

func TestSendsWhoseCallersGaveUpKeepTheirMemory(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		session := w.Serve(nil).RawSession(FixedToken)
		defer w.Signal.Inject(signalsim.Fault{Method: "send", Hold: true}).Release()
		send := func(id, size int) string {
			return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"signal_send",`+
				`"arguments":{"recipient":%q,"message":"hello"}}}%s`, id, SenderA.UUID, strings.Repeat(" ", size))
		}
		impatient, giveUp := context.WithCancel(w.Ctx)
		defer giveUp()
		go session.Abandon(session.NewSessionRequest(impatient, http.MethodPost, send(1, 21<<20)))
		synctest.Wait()
		giveUp()
		synctest.Wait()

		assert.Equal(t, http.StatusServiceUnavailable, session.Send(send(2, 21<<20)).Status)
	})
}
