package e2e

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
)

// A sandbox is a running `signal-mcpl sandbox`, on ports of its own.
type sandbox struct {
	*HTTPServer
	// printed are the settings that it gave for a host, as NAME=value.
	printed []string
}

func startSandbox(w *World, env Settings, agent ...string) *sandbox {
	w.T.Helper()
	s := &sandbox{HTTPServer: &HTTPServer{World: w, Stderr: &SyncBuffer{}}}
	s.Process = w.Spawn(env, s.Stderr, append([]string{"sandbox", "--port", "0", "--daemon-port", "0"}, agent...)...)
	w.T.Cleanup(func() {
		_ = s.Process.Close() // the test may have ended it
		if agent == nil {     // or the bridge logs there
			assert.Empty(w.T, s.Stderr.String())
		}
		assert.NotContains(w.T, s.Stderr.String(), "DATA RACE")
	})
	for {
		frame, err := s.Process.ReadFrame()
		require.NoError(w.T, err, s.Stderr)
		switch line := strings.TrimSpace(string(frame)); {
		case strings.HasPrefix(line, "The phone is at"):
			s.Address = regexp.MustCompile(`127\.0\.0\.1:\d+$`).FindString(line)
		case strings.HasPrefix(line, "SIGNAL_"):
			s.printed = append(s.printed, line)
		case strings.Contains(line, "Ctrl-C"):
			require.NotEmpty(w.T, s.Address)
			return s
		}
	}
}

// host connects agent-framework through a bridge that has the printed settings, and more.
func (s *sandbox) host(more ...string) *Bridge {
	s.T.Helper()
	b := &Bridge{World: s.World, Stderr: &SyncBuffer{}}
	cmd := s.Command(nil, "--stdio")
	cmd.Env, cmd.Stderr = slices.Concat(cmd.Env, s.printed, more), b.Stderr
	var err error
	b.Process, err = hostsim.Start(cmd)
	require.NoError(s.T, err)
	b.Attach(b.Process, hostsim.Options{Profile: hostsim.AgentFramework})
	require.NoError(s.T, b.Handshake(s.Ctx))
	return b
}

// settings returns the printed ones.
func (s *sandbox) settings() Settings {
	env := Settings{}
	for _, line := range s.printed {
		name, value, _ := strings.Cut(line, "=")
		env[name] = value
	}
	return env
}

// A gesture is what the page posts.
type gesture struct {
	Kind    string        `json:"kind"`
	Chat    string        `json:"chat"`
	From    string        `json:"from"`
	Target  int           `json:"target"`
	Text    string        `json:"text"`
	Files   []gestureFile `json:"files"`
	Options []string      `json:"options"`
	Choices []int         `json:"choices"`
}

type gestureFile struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Data []byte `json:"data"`
}

func (s *sandbox) gestureRequest(g gesture) *http.Request {
	s.T.Helper()
	body, err := json.Marshal(g)
	require.NoError(s.T, err)
	return s.Request(s.Ctx, http.MethodPost, "/gestures", "", string(body))
}

func (s *sandbox) play(g gesture) {
	s.T.Helper()
	reply := s.Do(s.gestureRequest(g))
	require.Equal(s.T, http.StatusNoContent, reply.Status, reply.Body)
}

// A screen is what the page is told when it loads.
type screen struct {
	Scene struct {
		Connected bool
		Typing    []string
		Chats     []struct{ ID, Name string }
	}
	Bubbles []bubble
}

type bubble struct {
	ID                       int
	Chat                     string
	Body                     struct{ Text string }
	ByAgent, Delivered, Read bool
	Files                    []struct{ Picture string }
	Readings                 []agentView
}

// An agentView is a message as an agent gets it.
type agentView struct {
	Text string
	Tags []string
}

func agentViewOf(d hostsim.Delivery) agentView { return agentView{d.Text(), d.Tags} }

func (s screen) agentViews() (all []agentView) {
	for _, bubble := range s.Bubbles {
		all = append(all, bubble.Readings...)
	}
	return all
}

// updates connects as the page does.
func (s *sandbox) updates() *websocket.Conn {
	s.T.Helper()
	conn, _, err := websocket.Dial(s.Ctx, "ws://"+s.Address+"/updates", nil) //nolint:bodyclose // Dial owns the body
	require.NoError(s.T, err)
	conn.SetReadLimit(-1)
	s.T.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}

// awaitScreen returns the first screen that matches.
func (s *sandbox) awaitScreen(what string, matches func(screen) bool) (shown screen) {
	s.T.Helper()
	s.Eventually(what, func() bool {
		conn := s.updates()
		shown = screen{}
		require.NoError(s.T, wsjson.Read(s.Ctx, conn, &shown))
		_ = conn.CloseNow()
		return matches(shown)
	})
	return shown
}

func (s *sandbox) awaitAgentViews(n int) screen {
	s.T.Helper()
	return s.awaitScreen("the preview", func(shown screen) bool { return len(shown.agentViews()) >= n })
}
