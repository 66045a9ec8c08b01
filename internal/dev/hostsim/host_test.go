package hostsim_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"signal-mcpl/internal/dev/hostsim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	manifest = `{"protocolVersion":"2024-11-05","capabilities":{"experimental":{"mcpl":{"featureSets":{"chat":{"uses":["channels.incoming"]}}}}}}`
	register = `{"jsonrpc":"2.0","id":"r","method":"channels/register","params":{"channels":[{"id":"c","type":"dm","label":"C","address":{"chat":7},"initiallyOpen":true}]}}`
	incoming = `{"jsonrpc":"2.0","id":"m","method":"channels/incoming","params":{"messages":[{"channelId":"c","messageId":"1","eventId":"e",` +
		`"author":{"id":"a"},"timestamp":"2026-01-01T00:00:00Z","content":[{"type":"text","text":"hello"}]}]}}`
	ping = `{"jsonrpc":"2.0","id":"p","method":"ping"}`
)

// A server is the far end of a host's WebSocket, played by hand.
type server struct {
	t    *testing.T
	ctx  context.Context
	ws   *websocket.Conn
	host *hostsim.Host
}

func connect(t *testing.T, opts hostsim.Options) *server {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	t.Cleanup(cancel)
	accepted := make(chan *websocket.Conn, 1)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ws, err := websocket.Accept(w, r, nil)
		assert.NoError(t, err)
		accepted <- ws
	}))
	t.Cleanup(listener.Close)
	conn, err := hostsim.Dial(ctx, listener.URL, nil)
	require.NoError(t, err)
	s := &server{t: t, ctx: ctx, ws: <-accepted, host: hostsim.New(conn, opts)}
	t.Cleanup(func() {
		s.host.Close()
		_ = s.ws.CloseNow()
	})
	return s
}

func (s *server) send(frame string) {
	s.t.Helper()
	require.NoError(s.t, s.ws.Write(s.ctx, websocket.MessageText, []byte(frame)))
}

func (s *server) next() (frame hostsim.Frame) {
	s.t.Helper()
	require.NoError(s.t, wsjson.Read(s.ctx, s.ws, &frame))
	return frame
}

func (s *server) ask(request string) hostsim.Frame {
	s.t.Helper()
	s.send(request)
	return s.next()
}

// answer reads the host's next request, which must be for the method, and answers it.
func (s *server) answer(method, result string) hostsim.Frame {
	s.t.Helper()
	request := s.next()
	require.Equal(s.t, method, request.Method)
	s.send(`{"jsonrpc":"2.0","id":` + string(request.ID) + `,"result":` + result + `}`)
	return request
}

// initialize starts the host's handshake and plays its first step.
func (s *server) initialize() (handshake chan error) {
	s.t.Helper()
	handshake = make(chan error, 1)
	go func() { handshake <- s.host.Handshake(s.ctx) }()
	s.answer("initialize", manifest)
	require.Equal(s.t, "notifications/initialized", s.next().Method)
	return handshake
}

// ready returns a server that has shaken hands, and registered and opened the channel c.
func ready(t *testing.T, opts hostsim.Options) *server {
	t.Helper()
	s := connect(t, opts)
	handshake := s.initialize()
	s.answer("featureSets/update", `{"accepted":true}`)
	s.answer("tools/list", `{"tools":[]}`)
	require.NoError(t, <-handshake)
	require.Nil(t, s.ask(register).Error)
	s.answer("channels/open", `{"channel":{"id":"c"}}`)
	require.NoError(t, s.host.Wait(s.ctx, func() bool { return s.host.IsOpen("c") }))
	return s
}

func TestScriptDecidesTheAnswer(t *testing.T) {
	s := ready(t, hostsim.Options{Profile: hostsim.AgentFramework, Script: hostsim.InTurn(
		hostsim.Refuse("stopping"), hostsim.Fail(hostsim.CodeTransient, "busy"), hostsim.Hold())})

	assert.JSONEq(t, `{"results":[{"messageId":"1","accepted":false,"reason":"stopping"}]}`, string(s.ask(incoming).Result))
	assert.Equal(t, &hostsim.Error{Code: -32000, Message: "busy"}, s.ask(incoming).Error)
	s.send(incoming)
	assert.JSONEq(t, `"p"`, string(s.ask(ping).ID), "the held request is passed over")
	assert.Empty(t, s.host.Accepted())

	s.host.Release(hostsim.Accept())

	assert.JSONEq(t, `{"results":[{"messageId":"1","accepted":true}]}`, string(s.next().Result))
	assert.Len(t, s.host.Offered(), 3)
	assert.Len(t, s.host.Accepted(), 1)
	assert.Empty(t, s.host.Violations())
}

func TestNoRecordOnlyCounts(t *testing.T) {
	s := ready(t, hostsim.Options{Profile: hostsim.AgentFramework, NoRecord: true})

	s.ask(incoming)

	assert.Equal(t, 1, s.host.AcceptedCount())
	assert.Empty(t, s.host.Offered())
	assert.Empty(t, s.host.Accepted())
}

func TestViolationsAreRecorded(t *testing.T) {
	for want, frames := range map[string][]string{
		"not JSON-RPC":           {"starting up"},
		"answers no request":     {`{"jsonrpc":"2.0","id":99,"result":{}}`},
		"not an array":           {`{"jsonrpc":"2.0","id":1,"method":"channels/register","params":{"channels":null}}`},
		"without the capability": {`{"jsonrpc":"2.0","id":1,"method":"push/event","params":{}}`},
		"never registered":       {strings.Replace(incoming, `"c"`, `"other"`, 1)},
		"as a notification":      {strings.Replace(incoming, `"id":"m",`, "", 1)},
		"duplicate":              {incoming, incoming},
	} {
		t.Run(want, func(t *testing.T) {
			s := ready(t, hostsim.Options{Profile: hostsim.AgentFramework.Without("pushEvents")})

			for _, frame := range frames {
				s.send(frame)
			}

			require.NoError(t, s.host.Wait(s.ctx, func() bool { return len(s.host.Violations()) > 0 }))
			assert.Contains(t, s.host.Violations()[0], want)
		})
	}
}

func TestPluginServesNothingBeforeReceiptAndTools(t *testing.T) {
	s := connect(t, hostsim.Options{Profile: hostsim.Plugin})
	handshake := s.initialize()
	grant := s.next()
	assert.NotContains(t, string(grant.Params), "channels.typing")
	assert.Equal(t, hostsim.CodeCapabilityDenied, s.ask(register).Error.Code)
	assert.Equal(t, []string{"channels/register: sent before the policy receipt"}, s.host.Violations())
	s.send(`{"jsonrpc":"2.0","id":` + string(grant.ID) + `,"result":{"accepted":true}}`)
	tools := s.next()

	s.send(register)
	assert.JSONEq(t, `"p"`, string(s.ask(ping).ID), "the registration is put off")
	s.send(`{"jsonrpc":"2.0","id":` + string(tools.ID) + `,"result":{"tools":[]}}`)

	assert.JSONEq(t, `"r"`, string(s.next().ID))
	assert.NoError(t, <-handshake)
}

func TestOldHostOpensByAddress(t *testing.T) {
	s := connect(t, hostsim.Options{Profile: hostsim.OldAgentFramework})
	handshake := s.initialize()
	s.answer("tools/list", `{"tools":[]}`)
	require.NoError(t, <-handshake)

	assert.JSONEq(t, `{}`, string(s.ask(register).Result))
	assert.JSONEq(t, `{"type":"dm","address":{"chat":7}}`, string(s.next().Params))
}

func TestHandshakeRefusesWhatTheRealHostWould(t *testing.T) {
	for want, tc := range map[string]struct {
		profile    hostsim.Profile
		id, result string
	}{
		`not "2024-11-05"`: {hostsim.AgentFramework, "0", strings.Replace(manifest, "2024-11-05", "2025-06-18", 1)},
		"must be an array": {hostsim.Harness, "1", manifest},
	} {
		s := connect(t, hostsim.Options{Profile: tc.profile})
		handshake := make(chan error, 1)
		go func() { handshake <- s.host.Handshake(s.ctx) }()

		assert.Equal(t, json.RawMessage(tc.id), s.answer("initialize", tc.result).ID)
		assert.ErrorContains(t, <-handshake, want)
	}
}

func TestCallCanBeCancelledOrCutOff(t *testing.T) {
	s := connect(t, hostsim.Options{Profile: hostsim.PlainMCP})
	call := s.host.BeginTool("wait", nil)
	request := s.next()

	require.NoError(t, call.Cancel())
	assert.JSONEq(t, `{"requestId":`+string(request.ID)+`}`, string(s.next().Params))

	require.NoError(t, s.ws.CloseNow())
	_, err := call.Result(s.ctx)
	assert.ErrorIs(t, err, hostsim.ErrDisconnected)
}
