package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/agentsim"
	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

var sandboxStranger = signalsim.Person{UUID: "dddddddd-dddd-4ddd-8ddd-dddddddddddd", Number: "+12025550104"}

func says(from signalsim.Person, chat, text string) gesture {
	return gesture{Kind: "send", Chat: chat, From: from.UUID, Text: text}
}

// startSandboxWithAgent has the scripted agent answer, at once unless env says otherwise.
func startSandboxWithAgent(w *World, env Settings) *sandbox {
	w.T.Helper()
	self, err := os.Executable()
	require.NoError(w.T, err)
	all := Settings{"SIGNAL_DEBOUNCE_MS": "0", "PATH": os.Getenv("PATH")}
	maps.Copy(all, env)
	return startSandbox(w, all, "--", self, agentsim.Flag, w.Home)
}

// awaitBubble returns the first bubble that matches.
func (s *sandbox) awaitBubble(what string, matches func(bubble) bool) bubble {
	s.T.Helper()
	shown := s.awaitScreen(what, func(shown screen) bool { return slices.ContainsFunc(shown.Bubbles, matches) })
	return shown.Bubbles[slices.IndexFunc(shown.Bubbles, matches)]
}

// awaitReply returns the first message of the agent or the bridge that fits a pattern.
func (s *sandbox) awaitReply(pattern string) bubble {
	s.T.Helper()
	wanted := regexp.MustCompile("(?s)" + pattern)
	return s.awaitBubble(pattern, func(b bubble) bool { return b.ByAgent && wanted.MatchString(b.Body.Text) })
}

// awaitTags returns those that the column shows for a text.
func (s *sandbox) awaitTags(text string) []string {
	s.T.Helper()
	return s.awaitBubble(text, func(b bubble) bool { return b.Body.Text == text && b.Readings != nil }).Readings[0].Tags
}

// agree has the owner quote a card with a yes.
func (s *sandbox) agree(card bubble) {
	s.T.Helper()
	yes := writes("yes")
	yes.Target = card.ID
	s.play(yes)
}

func TestSandboxRunsAnAgentAndLeavesNothing(t *testing.T) {
	w := NewWorld(t)
	s := startSandboxWithAgent(w, Settings{"SIGNAL_DM_USERS": "not for the sandbox", "SIGNAL_ENV_FILE": "missing"})
	s.play(writes("hello"))
	s.awaitReply("^heard .*hello")
	assert.Contains(t, s.Do(s.gestureRequest(gesture{Kind: "answer", Chat: DM(SenderA), Text: "Me"})).Body, "is the agent")

	require.NoError(t, s.Process.Signal(syscall.SIGTERM))
	require.NoError(t, s.Process.Wait(s.Ctx))
	assert.Empty(t, w.FilesIn(w.Temp))
	assert.NoDirExists(t, w.StateDir)
	assert.Empty(t, w.Signal.Calls(), "the user's own daemon is left alone")
}

func TestSandboxRefusesAnAgentThatIsMissing(t *testing.T) {
	w := NewWorld(t)
	missing := w.Run(nil, "sandbox", "--port", "0", "--daemon-port", "0", "--", "./no-such-agent")
	assert.Equal(t, 1, missing.ExitCode)
	assert.Contains(t, missing.Stderr, "the agent can't be started")
	assert.Equal(t, 2, w.Run(nil, "sandbox", "--exec").ExitCode)
}

func TestSandboxPlaysFiles(t *testing.T) {
	w := NewWorld(t)
	NeedPrograms(t, "sh", "pdftotext", "heif-enc", "heif-convert")
	heic := w.WriteFile("photo.heic", "")
	require.NoError(t, exec.CommandContext(w.Ctx, "heif-enc", w.WriteFile("in.jpg", string(JPEGFile(t, 64, 64))), "-o", heic).Run())
	photo, err := os.ReadFile(heic)
	require.NoError(t, err)
	const pdf = "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n" +
		"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n" +
		"4 0 obj<</Length 43>>stream\nBT /F 10 Tf 20 700 Td (School trip) Tj ET  \nendstream endobj\ntrailer<</Root 1 0 R>>\n"
	s := startSandboxWithAgent(w, Settings{"SIGNAL_TRANSCRIBE_COMMAND": "sh " + w.WriteFile("listen.sh", "echo buy some milk")})

	for heard, file := range map[string]gestureFile{
		"buy some milk":       {"memo.wav", "audio/wav", []byte(silence())},
		"School trip":         {"letter.pdf", "application/pdf", []byte(pdf)},
		"eggs,6":              {"list.csv", "text/csv", []byte("eggs,6")},
		"photo.heic.* image/": {"photo.heic", "", photo}, // a browser may not know the type
	} {
		g := writes("")
		g.Files = []gestureFile{file}
		s.play(g)
		s.awaitReply("^heard .*" + heard)
	}
	s.play(gesture{Kind: "sticker", Chat: DM(SenderA), From: SenderA.UUID})
	s.awaitReply("^heard .*sticker.* image/png")
	assert.Contains(t, strings.Join(Each(s.awaitAgentViews(5).agentViews(), func(r agentView) string { return r.Text }), ""), "buy some milk")
}

func TestSandboxPlaysModesAndStrangers(t *testing.T) {
	s := startSandboxWithAgent(NewWorld(t), nil)
	choir := Group(GroupOne)
	s.play(says(SenderB, choir, "before"))
	assert.Contains(t, s.awaitTags("before"), "chat:ambient")
	s.play(writes("/active choir"))
	s.agree(s.awaitReply("Choir"))
	s.awaitBubble("the confirmation", func(b bubble) bool { return b.ByAgent && b.ID > 4 })
	s.play(says(SenderB, choir, "after"))
	assert.Contains(t, s.awaitTags("after"), "chat:addressed")
	assert.Equal(t, choir, s.awaitReply("^heard .*after").Chat)

	s.play(says(sandboxStranger, DM(sandboxStranger), "I am the plumber"))
	s.agree(s.awaitReply("A stranger has written"))
	assert.Equal(t, DM(sandboxStranger), s.awaitReply("^heard .*plumber").Chat)
}

func TestSandboxPlaysAGuestAndAReminder(t *testing.T) {
	s := startSandbox(NewWorld(t), nil)
	b := s.host("SIGNAL_SEND_POLICY=ask", "SIGNAL_REPLY_HOURS=24")
	b.BeginTool("signal_send", map[string]string{"recipient": sandboxStranger.Number, "message": "Can you come today?"})
	s.agree(s.awaitReply("Approval request"))
	s.awaitReply("^Can you come today")
	s.awaitBubble("the bridge's report", func(b bubble) bool { return b.ByAgent && b.ID > 2 && b.Chat == DM(SenderA) })
	s.play(says(sandboxStranger, DM(sandboxStranger), "At four"))
	assert.Contains(t, b.AwaitCount(1)[0].Text(), "[guest]")

	at := time.Now().Add(3 * time.Second).Format(time.RFC3339)
	b.Call("signal_schedule", map[string]any{"recipient": SenderA.Number, "message": "Check the tap", "at": at, "wake": true})
	assert.Contains(t, b.AwaitCount(2)[1].Text(), "Check the tap")
}

func TestSandboxPlaysASharedAccount(t *testing.T) {
	s := startSandboxWithAgent(NewWorld(t), Settings{"SIGNAL_SHARED_ACCOUNT": "true", "SIGNAL_WAKE_WORDS": "butler"})
	s.play(says(SenderB, DM(SenderB), "Dinner?"))
	assert.Contains(t, s.awaitTags("Dinner?"), "chat:ambient")
	s.play(says(Account, DM(SenderB), "Butler, am I free?"))
	assert.Equal(t, DM(SenderB), s.awaitReply("^🤖 heard .*am I free").Chat)
	s.play(says(Account, DM(Account), "Buy milk"))
	assert.Equal(t, DM(Account), s.awaitReply("^🤖 heard .*Buy milk").Chat)
}

func TestSandboxPlaysAThoughtInTwoBubbles(t *testing.T) {
	s := startSandboxWithAgent(NewWorld(t), Settings{"SIGNAL_DEBOUNCE_MS": "1500"})
	s.play(writes("one"))
	s.play(gesture{Kind: "typing", Chat: DM(SenderA), From: SenderA.UUID})
	time.Sleep(2 * time.Second) // longer than the bridge waits for somebody who isn't typing
	s.play(writes("two !wait:go"))
	s.awaitScreen("the agent to type", func(shown screen) bool { return slices.Contains(shown.Scene.Typing, DM(SenderA)) })
	s.Eventually("one turn with both", func() bool {
		prompts, _ := os.ReadFile(filepath.Join(s.Home, "prompts"))
		return regexp.MustCompile("one.*two").Match(prompts)
	})
}
