package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
)

// A sandbox is a running `signal-mcpl sandbox`, on ports of its own.
type sandbox struct {
	*site
	// printed are the settings that it gave for a host, as NAME=value.
	printed []string
}

func (w *world) sandbox(env settings) *sandbox {
	w.t.Helper()
	s := &sandbox{site: &site{world: w, stderr: &syncBuffer{}}}
	s.process = w.spawn(env, s.stderr, "sandbox", "--port", "0", "--daemon-port", "0")
	w.t.Cleanup(func() {
		_ = s.process.Close() // the test may have ended it
		assert.Empty(w.t, s.stderr.String())
	})
	for {
		frame, err := s.process.ReadFrame()
		require.NoError(w.t, err, s.stderr)
		switch line := strings.TrimSpace(string(frame)); {
		case strings.HasPrefix(line, "The phone is at"):
			s.address = regexp.MustCompile(`127\.0\.0\.1:\d+$`).FindString(line)
		case strings.HasPrefix(line, "SIGNAL_"):
			s.printed = append(s.printed, line)
		case strings.Contains(line, "Ctrl-C"):
			require.NotEmpty(w.t, s.address)
			return s
		}
	}
}

// host connects agent-framework through a bridge that has the printed settings.
func (s *sandbox) host() *bridge {
	s.t.Helper()
	b := &bridge{world: s.world, stderr: &syncBuffer{}}
	cmd := s.command(nil, "--stdio")
	cmd.Env, cmd.Stderr = append(cmd.Env, s.printed...), b.stderr
	var err error
	b.process, err = hostsim.Start(cmd)
	require.NoError(s.t, err)
	b.attach(b.process, hostsim.Options{Profile: hostsim.AgentFramework})
	require.NoError(s.t, b.Handshake(s.ctx))
	return b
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
	s.t.Helper()
	body, err := json.Marshal(g)
	require.NoError(s.t, err)
	return s.request(s.ctx, http.MethodPost, "/gestures", "", string(body))
}

func (s *sandbox) play(g gesture) {
	s.t.Helper()
	reply := s.do(s.gestureRequest(g))
	require.Equal(s.t, http.StatusNoContent, reply.status, reply.body)
}

// A screen is what the page is told when it loads.
type screen struct {
	Scene struct {
		Connected bool
		Chats     []struct{ ID, Name string }
	}
	Bubbles []struct {
		Delivered, Read bool
		Files           []struct{ Picture string }
		Readings        []reading
	}
}

// A reading is a message as an agent gets it.
type reading struct {
	Text string
	Tags []string
}

func readingOf(d hostsim.Delivery) reading { return reading{d.Text(), d.Tags} }

func (s screen) readings() (all []reading) {
	for _, bubble := range s.Bubbles {
		all = append(all, bubble.Readings...)
	}
	return all
}

// awaitScreen returns the first screen that matches.
func (s *sandbox) awaitScreen(what string, matches func(screen) bool) (shown screen) {
	s.t.Helper()
	s.eventually(what, func() bool {
		_, stream := s.open(s.request(s.ctx, http.MethodGet, "/updates", "", ""))
		defer stream.Close()
		for lines := bufio.NewReader(stream); ; {
			line, err := lines.ReadBytes('\n')
			require.NoError(s.t, err)
			if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
				shown = screen{}
				require.NoError(s.t, json.Unmarshal(data, &shown))
				return matches(shown)
			}
		}
	})
	return shown
}

func (s *sandbox) awaitReadings(n int) screen {
	s.t.Helper()
	return s.awaitScreen("the preview", func(shown screen) bool { return len(shown.readings()) >= n })
}
