package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/agentsim"
	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

// An assistant is `signal-mcpl run`, with Sender A as its owner. The scripted agent keeps its files in the home folder.
type assistant struct {
	*World
	cmd    *exec.Cmd
	stderr *SyncBuffer
}

func startAssistant(w *World, overrides Settings, args ...string) *assistant {
	w.T.Helper()
	env := Settings{
		"SIGNAL_DM_USERS": SenderA.UUID + "," + SenderB.UUID, "SIGNAL_OWNER": SenderA.UUID,
		"SIGNAL_DEBOUNCE_MS": "0", "PATH": os.Getenv("PATH"),
	}
	maps.Copy(env, overrides)
	if args == nil {
		self, err := os.Executable()
		require.NoError(w.T, err)
		args = []string{"--", self, agentsim.Flag, w.Home}
	}
	a := &assistant{World: w, cmd: w.Command(env, append([]string{"run"}, args...)...), stderr: &SyncBuffer{}}
	a.cmd.Stderr = a.stderr
	streams := len(w.Signal.Streams())
	require.NoError(w.T, a.cmd.Start())
	w.T.Cleanup(func() {
		if a.cmd.ProcessState == nil {
			a.stop()
		}
		assert.NotRegexp(w.T, `DATA RACE|goroutine \d+ \[`, a.stderr.String(), "run crashed")
		if w.T.Failed() {
			w.T.Logf("run logged:\n%s", a.stderr)
		}
	})
	w.Eventually("run to receive", func() bool { return len(w.Signal.Streams()) > streams })
	return a
}

func (a *assistant) stop() {
	require.NoError(a.T, a.cmd.Process.Signal(syscall.SIGTERM))
	assert.NoError(a.T, a.cmd.Wait())
	require.NoError(a.T, a.Signal.WaitSubscribers(a.Ctx, 0))
}

func (a *assistant) write(from signalsim.Person, text string) int64 {
	return a.Signal.Emit(signalsim.Text(from, text))
}

// ask writes, and waits for a message in return that holds the answer.
func (a *assistant) ask(from signalsim.Person, text, answer string) string {
	a.T.Helper()
	a.write(from, text)
	return a.AwaitTextTo(from, answer).Text
}

// noted returns the lines of one of the scripted agent's files.
func (a *assistant) noted(file string) []string {
	text, _ := os.ReadFile(filepath.Join(a.Home, file))
	return slices.Collect(strings.Lines(string(text)))
}

func (a *assistant) awaitGroupText(text string) {
	a.AwaitSent(func(s signalsim.Sent) bool { return s.Group == GroupOne.ID && strings.Contains(s.Text, text) })
}

func TestRunKeepsAConversationForEachChatAcrossARestart(t *testing.T) {
	a := startAssistant(NewWorld(t), nil)
	a.ask(SenderA, "!count", "count 1")
	a.ask(SenderA, "!count", "count 2")
	a.ask(SenderB, "!count", "count 1")
	a.AwaitSent(func(s signalsim.Sent) bool { return s.Kind == signalsim.KindTyping && s.To.UUID == SenderB.UUID })
	a.AwaitReceipt(a.write(SenderB, "!quiet"))
	a.ask(SenderB, "!count", "count 3")
	assert.Contains(t, a.stderr.String(), "not owners can wake the agent")
	a.stop()

	a = startAssistant(a.World, nil)
	a.ask(SenderA, "!count", "count 3")
	a.ask(SenderA, " /New ", "new conversation")
	a.ask(SenderA, "!say:fresh- !count", "fresh")
	assert.Equal(t, []string{"count 1", "count 2", "count 3", "This is a new conversation.", "fresh-count 1"}, a.WrittenTo(SenderA))
	assert.Equal(t, []string{"count 1", "count 3"}, a.WrittenTo(SenderB))
}

func TestRunGivesBoundedContextAndPictures(t *testing.T) {
	a := startAssistant(NewWorld(t), nil)
	for i := range 60 {
		a.Signal.Emit(signalsim.Message{From: SenderB, Group: GroupOne.ID, Text: "ambient-" + ID(int64(i)) + "."})
	}
	summons := GroupMention("look !say:seen")
	summons.Attachments = []signalsim.Attachment{{ContentType: "image/png", Data: PNGFile(t, 8, 8)}}
	a.Signal.Emit(summons)
	a.awaitGroupText("seen")
	a.Signal.Emit(GroupMention("!say:again"))
	a.awaitGroupText("again")

	prompts := a.noted("prompts")
	require.Len(t, prompts, 2)
	assert.Regexp(t, `ambient-10\..*ambient-59\..*look.* image/png \n`, prompts[0])
	assert.NotContains(t, prompts[0], "ambient-9.")
	assert.NotContains(t, prompts[1], "ambient-")
}

func TestRunMakesTheNextTurnOfWhatArrivesDuringOne(t *testing.T) {
	a := startAssistant(NewWorld(t), nil)
	a.AwaitReceipt(a.write(SenderA, "!wait:go !say:first"))
	a.write(SenderA, "second")
	a.write(SenderA, "third")
	a.ask(SenderB, "beside", "beside")
	a.WriteFile("go", "")
	assert.Contains(t, a.AwaitTextTo(SenderA, "third").Text, "second")
	assert.Len(t, a.WrittenTo(SenderA), 2)
}

func TestRunScopesToolsToTheChatAndSaysNothingTwice(t *testing.T) {
	a := startAssistant(NewWorld(t), Settings{"SIGNAL_HTTP_TOKEN": SecretWord, "OTHER": "kept"})
	a.ask(SenderB, "!send:"+DM(SenderA)+"=leak !say:tried", "tried")
	assert.Empty(t, a.WrittenTo(SenderA))
	a.ask(SenderB, "!send:"+DM(SenderB)+"=same !say:same", "same")
	a.ask(SenderB, "!say:end", "end")
	a.write(SenderA, "!send:"+DM(SenderB)+"=across")
	a.AwaitTextTo(SenderB, "across")
	assert.Equal(t, []string{"tried", "same", "end", "across"}, a.WrittenTo(SenderB))

	assert.NotContains(t, a.ask(SenderB, "!tools", "signal_send"), "signal_wait")
	a.ask(SenderB, "!read", "-32601")
	env := a.ask(SenderB, "!env", "OTHER=kept")
	assert.Equal(t, 1, strings.Count(env, "SIGNAL_"), env)
	assert.Contains(t, env, "SIGNAL_CHAT="+DM(SenderB))
}

func TestRunAsksTheOwnerForPermission(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		env            Settings
		decision, want string
	}{
		"approved":   {nil, "approve", "got allow-once"},
		"rejected":   {nil, "reject", "got reject-once"},
		"unanswered": {Settings{"SIGNAL_APPROVAL_SECONDS": "1"}, "", "got reject-once"},
		"no owner":   {Settings{"SIGNAL_OWNER": Unset}, "", "got reject-once"},
	} {
		t.Run(name, func(t *testing.T) {
			a := startAssistant(NewWorld(t), c.env)
			a.write(SenderB, "!ask")
			if c.decision != "" {
				card := a.CardAbout(SenderA, "Delete files")
				assert.Contains(t, card.Text, "drafts")
				a.write(SenderA, c.decision+" "+card.Code)
			}
			a.AwaitTextTo(SenderB, c.want)
		})
	}
}

func TestRunStopsATurnForThoseWhoMay(t *testing.T) {
	a := startAssistant(NewWorld(t), nil)
	a.AwaitReceipt(a.write(SenderB, "!wait:never !say:late"))
	a.ask(SenderB, "/stop", "Stopped.")
	a.ask(SenderB, "!count", "count 2")
	assert.Equal(t, []string{"Stopped.", "count 2"}, a.WrittenTo(SenderB))

	a.AwaitReceipt(a.Signal.Emit(GroupMention("!wait:go !say:finished")))
	a.Signal.Emit(signalsim.Message{From: SenderB, Group: GroupOne.ID, Text: "/stop"})
	a.ask(SenderB, "!say:later", "later")
	a.WriteFile("go", "")
	a.awaitGroupText("finished")

	a.AwaitReceipt(a.Signal.Emit(GroupMention("!wait:never")))
	a.Signal.Emit(signalsim.Message{From: SenderA, Group: GroupOne.ID, Text: "/stop"})
	a.awaitGroupText("Stopped.")
}

func TestRunStopsATurnThatWaitsForTheDebounce(t *testing.T) {
	a := startAssistant(NewWorld(t), Settings{"SIGNAL_DEBOUNCE_MS": "60000"})
	a.write(SenderB, "do it")
	a.ask(SenderB, "/stop", "not given the last 1 message")
	assert.Empty(t, a.noted("prompts"))
}

func TestRunKeepsAMessageThatNoTurnTook(t *testing.T) {
	t.Parallel()
	for file, notice := range map[string]string{"login": "log in", "broken": "The agent failed"} {
		t.Run(file, func(t *testing.T) {
			a := startAssistant(NewWorld(t), nil)
			obstacle := a.WriteFile(file, "")
			a.ask(SenderA, "!say:answer-1", notice)
			assert.Empty(t, a.Receipted())
			a.stop()

			a = startAssistant(a.World, nil)
			a.Eventually("a second notice", func() bool { return len(a.WrittenTo(SenderA)) == 2 })
			require.NoError(t, os.Remove(obstacle))
			a.AwaitTextTo(SenderA, "answer-1")
			assert.Len(t, a.WrittenTo(SenderA), 3)
			assert.Len(t, a.noted("prompts"), 1)
		})
	}
}

func TestRunNeverRepeatsATurnThatMayHaveActed(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*assistant) *assistant{
		"!crash": func(a *assistant) *assistant { return a },
		"!fail":  func(a *assistant) *assistant { return a },
		"!wait:stopped": func(a *assistant) *assistant {
			a.stop()
			return startAssistant(a.World, nil)
		},
		"!wait:killed": func(a *assistant) *assistant {
			require.NoError(a.T, a.cmd.Process.Kill())
			require.Error(a.T, a.cmd.Wait())
			require.NoError(a.T, a.Signal.WaitSubscribers(a.Ctx, 0))
			return startAssistant(a.World, nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := startAssistant(NewWorld(t), nil)
			a.write(SenderA, name)
			a.Eventually("the prompt", func() bool { return len(a.noted("prompts")) == 1 })
			a = interrupt(a)
			a.AwaitTextTo(SenderA, "may have done part of the work")
			a.ask(SenderA, "!count", "count 2")
			assert.Len(t, a.WrittenTo(SenderA), 2)
		})
	}
}

func TestRunSendsAnAnswerThatTheDaemonCouldNotTakeAfterARestart(t *testing.T) {
	a := startAssistant(NewWorld(t), nil)
	a.AwaitReceipt(a.write(SenderA, "!wait:go !say:kept- !count"))
	a.Signal.Stop()
	a.WriteFile("go", "")
	a.Eventually("the answer to be stored", func() bool { return a.Stored("kept-count 1") })
	a.stop()
	require.NoError(t, a.Signal.Restart())
	a = startAssistant(a.World, nil)
	a.ask(SenderA, "!count", "count 2")
	assert.Equal(t, []string{"kept-count 1", "count 2"}, a.WrittenTo(SenderA))
}

func TestRunEndsTheAgentsChildren(t *testing.T) {
	a := startAssistant(NewWorld(t), nil)
	a.write(SenderA, "!child !hang")
	a.Eventually("the child", func() bool { return len(a.noted("child")) == 1 })
	a.stop()
	a.Eventually("the child to end", func() bool {
		status, err := os.ReadFile("/proc/" + strings.TrimSpace(a.noted("child")[0]) + "/stat")
		return err != nil || strings.Contains(string(status), ") Z ")
	})
	assert.Empty(t, a.FilesIn(a.Temp))
}

func TestRunExecAnswersWithAScriptsOutput(t *testing.T) {
	w := NewWorld(t)
	script := w.WriteFile("answer.sh", `#!/bin/sh
text=$(cat)
case $text in *fail*) echo partial; exit 1;; esac
echo "$# $1 $SIGNAL_CHAT ${SIGNAL_STATE_DIR:-clean} $text"`)
	a := startAssistant(w, nil, "--exec", "--", "/bin/sh", script, "$HOME;")
	assert.Regexp(t, `^1 \$HOME; `+DM(SenderB)+` clean Sender B: \$\(hello\)`, a.ask(SenderB, "$(hello)", "hello"))
	a.ask(SenderB, "fail", "The agent failed")
	a.ask(SenderB, "once more", "once more")
	assert.Len(t, a.WrittenTo(SenderB), 3)
}

func TestRunWarnsWheneverAnybodyButAnOwnerCanWakeTheAgent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings Settings
		access   []string
		warns    bool
	}{
		"only the owner":         {access: []string{SenderA.UUID, "on"}},
		"a watched group":        {access: []string{GroupOne.ID, "watch"}},
		"a person who is let in": {access: []string{SenderB.UUID, "on"}, warns: true},
		"a stored active group":  {access: []string{GroupOne.ID, "active"}, warns: true},
		"an active group":        {settings: Settings{"SIGNAL_ACTIVE_GROUPS": GroupOne.ID}, warns: true},
		"strangers":              {settings: Settings{"SIGNAL_STRANGERS": "ask"}, warns: true},
		"guests":                 {settings: Settings{"SIGNAL_SEND_POLICY": "ask", "SIGNAL_REPLY_HOURS": "1"}, warns: true},
	} {
		t.Run(name, func(t *testing.T) {
			w, settings := NewWorld(t), Settings{"SIGNAL_DM_USERS": SenderA.UUID}
			maps.Copy(settings, c.settings)
			if c.access != nil {
				startAssistant(w, settings).stop()
				require.Zero(t, w.Run(settings, append([]string{"access"}, c.access...)...).ExitCode)
			}
			a := startAssistant(w, settings)
			a.stop()
			assert.Equal(t, c.warns, strings.Contains(a.stderr.String(), "not owners can wake the agent"))
		})
	}
}

func TestRunRefusesToStartWhereItCannotWork(t *testing.T) {
	w := NewWorld(t)
	assert.Contains(t, w.Run(nil, "run", "--", "/bin/sh").Stderr, "SIGNAL_DM_USERS is not set")
	listed := Settings{"SIGNAL_DM_USERS": SenderA.UUID}
	assert.Contains(t, w.Run(listed, "run", "--", "no-such-agent").Stderr, "no-such-agent")
	assert.Equal(t, 2, w.Run(listed, "run").ExitCode)
	assert.Empty(t, w.Signal.Streams())
}

func TestRunIsInstalledAsAService(t *testing.T) {
	l := newServiceUser(t)
	l.put(filepath.Join(l.bin, "agent"), "#!/bin/sh\n", 0o700)
	listed := Settings{"SIGNAL_DM_USERS": SenderA.UUID}
	assert.Contains(t, l.service(nil, "install", "--", "agent").Stderr, "SIGNAL_DM_USERS is not set")
	assert.Contains(t, l.service(listed, "install", "--", "agent").Stderr, "a daemon already holds")
	assert.NoFileExists(t, l.envFile)

	l.Signal.Stop()
	l.install(listed, "--exec", "--", "agent", "--acp", "", "$1 %h")
	unit := l.unit(serveUnit)
	assert.Contains(t, unit, ` run --exec -- agent --acp "" "$$1 %%h"`+"\n")
	assert.Contains(t, unit, "WorkingDirectory="+l.inUnit("")+"\n")
	assert.NotContains(t, unit, "MemoryDenyWriteExecute")
	l.verify(serveUnit)
}
