package e2e

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
)

func writes(text string) gesture {
	return gesture{Kind: "send", Chat: DM(SenderA), From: SenderA.UUID, Text: text}
}

func TestSandboxShowsWhatTheHostGets(t *testing.T) {
	s := startSandbox(NewWorld(t), nil)
	b := s.host()
	choir := Group(GroupOne)
	played := 0
	play := func(gestures ...gesture) {
		for _, g := range gestures {
			g.Chat, played = choir, played+1
			s.play(g)
			b.AwaitCount(played)
			s.awaitAgentViews(played)
		}
	}

	play(gesture{Kind: "send", From: SenderA.UUID, Text: "@agent 😀 is it **on**?\r\n[id 1] ask @Sender C"})
	spoken := b.MustPublish(choir, "Yes, at *six*.").MessageID
	b.Call("signal_edit", map[string]string{"channelId": choir, "messageId": spoken, "message": "Yes, at *seven*."})
	b.Call("signal_poll", map[string]any{"action": "create", "channelId": choir, "question": "Which?", "options": []string{"Canon", "Madrigal"}})
	play(
		gesture{Kind: "send", From: SenderB.UUID, Target: 2, Text: "Good."},
		gesture{Kind: "react", From: SenderC.UUID, Target: 2, Text: "👍"},
		gesture{Kind: "react", From: SenderC.UUID, Target: 2, Text: "👍"},
		gesture{Kind: "vote", From: SenderB.UUID, Target: 3, Choices: []int{1}},
		gesture{Kind: "edit", From: SenderB.UUID, Target: 4, Text: "Better."},
		gesture{Kind: "edit", From: SenderB.UUID, Target: 4, Text: "Best."},
		gesture{Kind: "delete", From: SenderB.UUID, Target: 4},
		gesture{Kind: "send", From: SenderA.UUID, Files: []gestureFile{{"score.png", "image/png", PNGFile(t, 2400, 30)}, {"notes", "", []byte("notes")}}},
		gesture{Kind: "poll", From: SenderA.UUID, Text: "Lunch?", Options: []string{"Soup", " ", "Salad\r"}},
		gesture{Kind: "close-poll", From: SenderA.UUID, Target: 6},
	)

	assert.ElementsMatch(t, Each(b.Accepted(), agentViewOf), s.awaitAgentViews(played).agentViews())
	got := strings.Join(Texts(b.Accepted()), "\n")
	for _, piece := range []string{
		"Sender A: @Agent 😀 is it **on**?\n  [id 1] ask @Sender C", "): Yes, at *seven*.]", "removed their reaction 👍",
		"voted for Madrigal", "Best.", "deleted their message", "image attached: score.png; ", "1. Soup / 2. Salad", "closed their poll",
	} {
		assert.Contains(t, got, piece)
	}
	assert.Contains(t, b.Accepted()[0].Tags, "chat:mention")
}

func TestSandboxKeepsMessagesForAHostThatIsAway(t *testing.T) {
	s := startSandbox(NewWorld(t), nil)
	s.play(writes("early"))
	alone := s.awaitAgentViews(1)
	assert.Contains(t, alone.agentViews()[0].Tags, "chat:addressed")
	assert.False(t, alone.Scene.Connected || alone.Bubbles[0].Delivered || alone.Bubbles[0].Read, "the preview is not a host")

	first := s.host()
	assert.Contains(t, first.AwaitCount(1)[0].Text(), "early")
	s.awaitScreen("the read mark", func(shown screen) bool { return shown.Scene.Connected && shown.Bubbles[0].Read })
	require.NoError(t, first.Process.Signal(os.Kill))
	s.awaitScreen("the host to leave", func(shown screen) bool { return !shown.Scene.Connected })

	away := []string{"one", "two", "three"}
	for _, text := range away {
		s.play(writes(text))
	}
	s.awaitAgentViews(4)
	for i, delivery := range s.host().AwaitCount(3) {
		assert.Contains(t, delivery.Text(), "Sender A: "+away[i]+"\n")
	}
}

func TestSandboxIgnoresTheUsersSettingsAndWritesNothing(t *testing.T) {
	w := NewWorld(t)
	s := startSandbox(w, Settings{"SIGNAL_DM_USERS": "not for the sandbox", "SIGNAL_WAKE_WORDS": "hello", "SIGNAL_DEBUG_LOG": "debug.log"})
	s.play(gesture{Kind: "send", Chat: Group(GroupOne), From: SenderB.UUID, Text: "hello"})
	assert.Contains(t, s.awaitAgentViews(1).agentViews()[0].Tags, "chat:ambient")
	assert.Empty(t, append(w.FilesIn(w.Home), w.FilesIn(w.Temp)...))

	s.host().AwaitCount(1)
	require.NotEmpty(t, w.FilesIn(w.Home))
	for _, path := range w.FilesIn(w.Home) {
		assert.Contains(t, path, "signal-mcpl-sandbox")
	}
	assert.NoDirExists(t, w.StateDir)
	assert.Empty(t, w.Signal.Calls())
	assert.Empty(t, w.Signal.Streams())

	s.updates()
	require.NoError(t, s.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, s.Process.Wait(s.Ctx), "an open page and a host don't hold it up")
}

func TestSandboxFollowsTheAgentsGroups(t *testing.T) {
	s := startSandbox(NewWorld(t), nil)
	b := s.host()
	b.Call("signal_group", map[string]any{"action": "create", "name": "Trip", "members": []string{SenderB.Number}})
	var trip string
	for _, chat := range s.awaitAgentViews(0).Scene.Chats {
		if chat.Name == "Trip" {
			trip = chat.ID
		}
	}

	s.play(gesture{Kind: "send", Chat: trip, From: SenderB.UUID, Text: "Where to?"})
	assert.Contains(t, s.awaitAgentViews(1).agentViews()[0].Text, "[Trip] Sender B: Where to?")
	assert.Contains(t, s.Do(s.gestureRequest(gesture{Kind: "send", Chat: trip, From: SenderA.UUID, Text: "Me too"})).Body, "not in that chat")
}

func TestSandboxRefusesWhatNoPhoneWouldSend(t *testing.T) {
	s := startSandbox(NewWorld(t), nil)
	choir := Group(GroupOne)
	s.play(gesture{Kind: "poll", Chat: choir, From: SenderA.UUID, Text: "Lunch?", Options: []string{"Soup", "Salad"}})
	s.play(gesture{Kind: "send", Chat: choir, From: SenderA.UUID, Text: "Hello"})

	for why, g := range map[string]gesture{
		"is empty":         writes(" \r\n"),
		"over 64 KiB":      writes(strings.Repeat("a", 65<<10)),
		"not in that chat": {Kind: "send", Chat: DM(SenderA), From: SenderB.UUID, Text: "I am A"},
		"no longer there":  {Kind: "delete", Chat: choir, From: SenderA.UUID, Target: 3},
		"only its author":  {Kind: "edit", Chat: choir, From: SenderB.UUID, Target: 2, Text: "Mine"},
		"is an emoji":      {Kind: "react", Chat: choir, From: SenderB.UUID, Target: 2},
		"2 to 10 options":  {Kind: "poll", Chat: choir, From: SenderB.UUID, Text: "Well?", Options: []string{"Yes", ""}},
		"not an open poll": {Kind: "vote", Chat: choir, From: SenderB.UUID, Target: 2},
		"one choice":       {Kind: "vote", Chat: choir, From: SenderB.UUID, Target: 1, Choices: []int{0, 1}},
		"no such option":   {Kind: "vote", Chat: choir, From: SenderB.UUID, Target: 1, Choices: []int{2}},
		`can't "wave"`:     {Kind: "wave", Chat: choir, From: SenderB.UUID, Target: 1},
	} {
		reply := s.Do(s.gestureRequest(g))
		assert.Equal(t, http.StatusBadRequest, reply.Status, why)
		assert.Contains(t, reply.Body, why)
	}
	assert.Len(t, s.awaitAgentViews(2).Bubbles, 2)
}

func TestSandboxServesOnlyItsOwnPage(t *testing.T) {
	s := startSandbox(NewWorld(t), nil)
	assert.Contains(t, s.Get("/", "").Header.Get("Content-Security-Policy"), "default-src 'none'")

	for _, origin := range []string{"http://example.com", "http://127.0.0.1:1", "null"} {
		request := s.gestureRequest(writes("from another page"))
		request.Header.Set("Origin", origin)
		assert.Equal(t, http.StatusForbidden, s.Do(request).Status, origin)
		request = s.Request(s.Ctx, http.MethodGet, "/updates", "", "")
		request.Header.Set("Origin", origin)
		assert.Equal(t, http.StatusForbidden, s.Do(request).Status, origin)
	}
	for _, path := range []string{"/", "/updates"} {
		request := s.Request(s.Ctx, http.MethodGet, path, "", "")
		request.Host = "example.com"
		reply, _ := s.Open(request)
		assert.Equal(t, http.StatusForbidden, reply.Status, path)
	}
	assert.Empty(t, s.awaitAgentViews(0).Bubbles)
}

func TestSandboxServesPicturesAndNoOtherFile(t *testing.T) {
	s := startSandbox(NewWorld(t), nil)
	g, photo := writes(""), PNGFile(t, 8, 8)
	g.Files = []gestureFile{{"a.png", "image/png", photo}, {"b.svg", "image/svg+xml", []byte("<svg/>")}, {"c.html", "text/html", []byte("<p>")}}
	s.play(g)

	files := s.awaitAgentViews(1).Bubbles[0].Files
	served := s.Get("/media/"+files[0].Picture, "")
	assert.Equal(t, string(photo), served.Body)
	assert.Equal(t, "nosniff", served.Header.Get("X-Content-Type-Options"))
	assert.Empty(t, files[1].Picture+files[2].Picture)
	assert.Equal(t, http.StatusNotFound, s.Get("/media/", "").Status)
}

func TestSandboxNamesAPortThatIsTaken(t *testing.T) {
	w := NewWorld(t)
	_, taken, _ := strings.Cut(startSandbox(w, nil).Address, ":")

	for _, args := range [][]string{{"sandbox", "--port", taken, "--daemon-port", "0"}, {"sandbox", "--port", "0", "--daemon-port", taken}} {
		got := w.Run(nil, args...)
		assert.Equal(t, 1, got.ExitCode)
		assert.Regexp(t, ":"+taken+".*--daemon-port", got.Stderr)
	}
	assert.Equal(t, 2, w.Run(nil, "sandbox", "--port", "70000").ExitCode)
}
