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

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
)

// A sandbox is a running `signal-mcpl sandbox`, on ports of its own.
type sandbox struct {
	*Site
	// printed are the settings that it gave for a host, as NAME=value.
	printed []string
}

func startSandbox(w *World, env Settings) *sandbox {
	w.T.Helper()
	s := &sandbox{Site: &Site{World: w, Stderr: &SyncBuffer{}}}
	s.Process = w.Spawn(env, s.Stderr, "sandbox", "--port", "0", "--daemon-port", "0")
	w.T.Cleanup(func() {
		_ = s.Process.Close() // the test may have ended it
		assert.Empty(w.T, s.Stderr.String())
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

// host connects agent-framework through a bridge that has the printed settings.
func (s *sandbox) host() *Bridge {
	s.T.Helper()
	b := &Bridge{World: s.World, Stderr: &SyncBuffer{}}
	cmd := s.Command(nil, "--stdio")
	cmd.Env, cmd.Stderr = append(cmd.Env, s.printed...), b.Stderr
	var err error
	b.Process, err = hostsim.Start(cmd)
	require.NoError(s.T, err)
	b.Attach(b.Process, hostsim.Options{Profile: hostsim.AgentFramework})
	require.NoError(s.T, b.Handshake(s.Ctx))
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
	s.T.Helper()
	s.Eventually(what, func() bool {
		_, stream := s.Open(s.Request(s.Ctx, http.MethodGet, "/updates", "", ""))
		defer stream.Close()
		for lines := bufio.NewReader(stream); ; {
			line, err := lines.ReadBytes('\n')
			require.NoError(s.T, err)
			if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
				shown = screen{}
				require.NoError(s.T, json.Unmarshal(data, &shown))
				return matches(shown)
			}
		}
	})
	return shown
}

func (s *sandbox) awaitReadings(n int) screen {
	s.T.Helper()
	return s.awaitScreen("the preview", func(shown screen) bool { return len(shown.readings()) >= n })
}
