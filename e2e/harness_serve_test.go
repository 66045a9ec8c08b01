package e2e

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

var overWebSocket = flag.Bool("websocket", false, "connect each host through serve and /mcpl, not stdio")

const fixedToken = "a-token-from-the-settings"

// A site is a running serve that listens.
type site struct {
	*world
	process *hostsim.Process
	stderr  *syncBuffer
	address string
}

var listening = regexp.MustCompile(`msg=listening address=(\S+)\n`)

// listen runs serve, by default with fixedToken, until it has a port.
func (w *world) listen(overrides settings, stderr *syncBuffer) *site {
	w.t.Helper()
	env := settings{"SIGNAL_LISTEN": "127.0.0.1:0", "SIGNAL_HTTP_TOKEN": fixedToken}
	maps.Copy(env, overrides)
	s := &site{world: w, process: w.spawn(env, stderr, "serve"), stderr: stderr}
	w.t.Cleanup(func() {
		_ = s.process.Close() // the test may have ended it
		assert.NotRegexp(w.t, `DATA RACE|goroutine \d+ \[`, stderr.String(), "serve crashed")
		if w.t.Failed() {
			w.t.Logf("serve logged:\n%s", stderr)
		}
	})
	w.eventually("serve to listen", func() bool { return listening.MatchString(stderr.String()) })
	s.address = listening.FindStringSubmatch(stderr.String())[1]
	return s
}

// serve runs serve until it listens and has a stream.
func (w *world) serve(env settings) *site {
	w.t.Helper()
	s := w.listen(env, &syncBuffer{})
	s.awaitHealth(http.StatusOK)
	return s
}

func (s *site) awaitHealth(status int) {
	s.t.Helper()
	s.eventually("/healthz to say "+http.StatusText(status), func() bool { return s.get("/healthz", "").status == status })
}

func (s *site) dial(query string) hostsim.Conn {
	s.t.Helper()
	conn, err := hostsim.Dial(s.ctx, "ws://"+s.address+"/mcpl?"+query, nil)
	require.NoError(s.t, err)
	return conn
}

// socket connects agent-framework to /mcpl, and shakes hands.
func (s *site) socket(query string) *bridge {
	s.t.Helper()
	b := &bridge{world: s.world, process: s.process, stderr: s.stderr}
	b.attach(s.dial(query), hostsim.Options{Profile: hostsim.AgentFramework})
	require.NoError(s.t, b.Handshake(s.ctx))
	return b
}

// newToken runs token create.
func (w *world) newToken(name string, flags ...string) string {
	w.t.Helper()
	created := w.run(nil, append([]string{"token", "create", name}, flags...)...)
	require.Zero(w.t, created.exitCode, created.stderr)
	return strings.TrimSpace(created.stdout)
}
