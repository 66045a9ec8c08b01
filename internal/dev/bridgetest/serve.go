package bridgetest

import (
	"flag"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
)

// OverWebSocket says how hosts connect.
var OverWebSocket = flag.Bool("websocket", false, "connect each host through serve and /mcpl, not stdio")

const FixedToken = "a-token-from-the-settings"

// A HTTPServer is a running serve that listens.
type HTTPServer struct {
	*World
	Process Instance
	Stderr  *SyncBuffer
	Address string
}

var listening = regexp.MustCompile(`msg=listening address=(\S+)\n`)

// Listen runs serve, by default with FixedToken, until it has a port.
func (w *World) Listen(overrides Settings, stderr *SyncBuffer) *HTTPServer {
	w.T.Helper()
	env := Settings{"SIGNAL_LISTEN": "127.0.0.1:0", "SIGNAL_HTTP_TOKEN": FixedToken}
	maps.Copy(env, overrides)
	s := &HTTPServer{World: w, Process: w.begin(env, stderr, "serve"), Stderr: stderr}
	w.T.Cleanup(func() {
		_ = s.Process.Close() // the test may have ended it
		assert.NotRegexp(w.T, `DATA RACE|goroutine \d+ \[`, stderr.String(), "serve crashed")
		if w.T.Failed() {
			w.T.Logf("serve logged:\n%s", stderr)
		}
	})
	w.Eventually("serve to listen", func() bool { return listening.MatchString(stderr.String()) })
	s.Address = listening.FindStringSubmatch(stderr.String())[1]
	return s
}

// Serve runs serve until it listens and has a stream.
func (w *World) Serve(env Settings) *HTTPServer {
	w.T.Helper()
	s := w.Listen(env, &SyncBuffer{})
	s.AwaitHealth(http.StatusOK)
	return s
}

func (s *HTTPServer) AwaitHealth(status int) {
	s.T.Helper()
	s.Eventually("/healthz to say "+http.StatusText(status), func() bool { return s.Get("/healthz", "").Status == status })
}

func (s *HTTPServer) Dial(query string) hostsim.Conn {
	s.T.Helper()
	conn, err := hostsim.DialWith(s.Ctx, s.httpClient, "ws://"+s.Address+"/mcpl?"+query, nil)
	require.NoError(s.T, err)
	return conn
}

// Socket connects agent-framework to /mcpl, and shakes hands.
func (s *HTTPServer) Socket(query string) *Bridge {
	s.T.Helper()
	b := &Bridge{World: s.World, Process: s.Process, Stderr: s.Stderr}
	b.Attach(s.Dial(query), hostsim.Options{Profile: hostsim.AgentFramework})
	require.NoError(s.T, b.Handshake(s.Ctx))
	return b
}

// NewToken runs token create.
func (w *World) NewToken(name string, flags ...string) string {
	w.T.Helper()
	created := w.Run(nil, append([]string{"token", "create", name}, flags...)...)
	require.Zero(w.T, created.ExitCode, created.Stderr)
	return strings.TrimSpace(created.Stdout)
}
