package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

// A guideShell types the guides' commands into one shell. Sender A is their phone.
type guideShell struct {
	*machine
	shell    *job
	keyboard io.Writer
	typed    int
}

// newReader has followed the first step of the first guide.
func newReader(t *testing.T, adjustments ...func(*signalsim.Options)) *guideShell {
	t.Helper()
	r := &guideShell{machine: newMachine(t, append(adjustments, daemonWith())...)}
	self, err := os.Executable()
	require.NoError(t, err)
	r.install("claude-agent-acp", fmt.Sprintf("#!/bin/sh\nexec %q %s %q\n", self, agentsim.Flag, r.Home))
	r.install("systemctl", fakeSystemctl)
	require.NoError(t, os.Symlink(Binary, filepath.Join(r.Home, "signal-mcpl")))

	r.shell = &job{Cmd: exec.CommandContext(r.Ctx, "/bin/sh")}
	r.shell.Env = r.Command(Settings{"PATH": r.Home + ":/bin:/usr/bin", "SIGNAL_DEBOUNCE_MS": "0"}).Env
	r.shell.Stdout, r.shell.Stderr = &r.shell.output, &r.shell.output
	r.shell.SysProcAttr, r.shell.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	r.keyboard, err = r.shell.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, r.shell.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-r.shell.Process.Pid, syscall.SIGKILL) // the patience may have ended it
		_ = r.shell.Wait()
		if t.Failed() {
			t.Logf("the terminal shows:\n%s", &r.shell.output)
		}
	})
	r.enter("trap : INT")

	r.enter(strings.TrimSpace(r.step("assistant", 1)) + " <<EOF\nassistant\nclaude-agent-acp\nEOF")
	r.daemonStarts()
	require.NoError(t, r.Signal.CompleteLink(r.Ctx, Account))
	r.OwnerSays(r.awaitOutput(r.shell, `\d{3} \d{3} \d{3}`))
	r.AwaitTextTo(SenderA, "Reply ok")
	r.OwnerSays("ok")
	r.daemonEnds(func() {})
	r.awaitExit(0)
	return r
}

// step returns the commands of a guide's numbered step.
func (r *guideShell) step(guide string, n int) string {
	r.T.Helper()
	commands := regexp.MustCompile(fmt.Sprintf("(?s)\n%d\\. .*?```sh\n(.*?)```", n)).FindStringSubmatch(r.ReadFile("../docs/guide-" + guide + ".md"))
	require.NotNil(r.T, commands)
	return commands[1]
}

func (r *guideShell) enter(commands string) {
	r.typed++
	_, err := fmt.Fprintf(r.keyboard, "{ %s\n} </dev/null; echo \"input %d: exit $?\"\n", commands, r.typed)
	require.NoError(r.T, err)
}

// awaitExit waits until what was entered last has ended.
func (r *guideShell) awaitExit(code int) {
	r.T.Helper()
	prefix := fmt.Sprintf("input %d: exit ", r.typed)
	require.Equal(r.T, fmt.Sprintf("%s%d\n", prefix, code), r.awaitOutput(r.shell, prefix+`\d+\n`))
}

func (r *guideShell) pressCtrlC() {
	r.T.Helper()
	require.NoError(r.T, syscall.Kill(-r.shell.Process.Pid, syscall.SIGINT))
	r.daemonEnds(func() {})
	r.awaitExit(0)
}

func (r *guideShell) approve(about string) {
	r.T.Helper()
	r.Signal.Emit(Reacting(r.CardAbout(SenderA, about).Sent, SenderA, "👍"))
}

func (r *guideShell) startAssistant() {
	r.T.Helper()
	r.enter(r.step("assistant", 2))
	r.daemonStarts()
	r.OwnerSays("Hello !say:Welcome")
	r.AwaitTextTo(SenderA, "Welcome")
}

func TestTheGuideToAPersonalAssistant(t *testing.T) {
	r := newReader(t)
	r.startAssistant()
	r.pressCtrlC()

	r.enter(r.step("assistant", 4))

	r.awaitExit(0)
	unit := r.ReadFile(filepath.Join(r.Home, ".config/systemd/user", serveUnit))
	assert.Contains(t, unit, " run -- claude-agent-acp\n")
	assert.Contains(t, unit, filepath.Join(r.Home, "assistant"))
	assert.Contains(t, r.shell.output.String(), "Kept "+filepath.Join(r.Home, ".config/signal-mcpl/env"))
}

func TestTheGuideToAHousehold(t *testing.T) {
	family, school := GroupOne, GroupTwo
	family.Name, school.Name = "Family", "School"
	r := newReader(t, func(o *signalsim.Options) { o.Groups = []signalsim.Group{family, school} })
	r.startAssistant()
	r.pressCtrlC()
	r.enter(r.step("household", 1))
	r.daemonStarts()

	r.Signal.Emit(signalsim.Text(SenderB, "It's me !say:Hi"))
	r.approve("It's me")
	r.AwaitTextTo(SenderB, "Hi")

	r.Signal.Emit(signalsim.GroupText(SenderC, family, "Jeeves, !say:Unheard"))
	r.Signal.Emit(signalsim.GroupText(SenderB, family, "Jeeves, !say:Dinner"))
	assert.Equal(t, "Dinner", r.AwaitSent(func(s signalsim.Sent) bool { return s.Group == family.ID && s.Text != "" }).Text)

	r.OwnerSays("/watch School")
	r.approve(school.ID)
	r.AwaitTextTo(SenderA, "Now watch")

	r.OwnerSays("/mute Family 2h")
	r.AwaitTextTo(SenderA, "Muted until")
	r.OwnerSays("/chats")
	r.AwaitSent(func(s signalsim.Sent) bool {
		return strings.Contains(s.Text, "Family") && strings.Contains(s.Text, "School")
	})
	r.pressCtrlC()
}

func TestTheGuideToScripts(t *testing.T) {
	NeedPrograms(t, "jq")
	r := newReader(t)
	r.enter(r.step("scripts", 1))
	r.daemonStarts()
	r.awaitOutput(r.shell, "receiving from the daemon")

	for range 2 {
		r.enter(r.step("scripts", 2))
		r.awaitExit(0)
	}
	assert.Len(t, r.WrittenTo(SenderA), 2, "setup's message, and one alert")

	answer := func(exit int, reply func(question signalsim.Sent) signalsim.Message) {
		sent := len(r.WrittenTo(SenderA))
		r.enter(r.step("scripts", 3))
		r.Eventually("the question", func() bool { return len(r.WrittenTo(SenderA)) > sent })
		r.Signal.Emit(reply(r.LastSent(signalsim.KindMessage)))
		r.awaitExit(exit)
	}
	yes := fmt.Sprint("Go ", r.shell.Process.Pid)
	answer(1, func(q signalsim.Sent) signalsim.Message { return Quoting(q, SenderA, "Don't "+yes) })
	answer(1, func(q signalsim.Sent) signalsim.Message { return Reacting(q, SenderA, "👎") })
	answer(0, func(q signalsim.Sent) signalsim.Message { return Quoting(q, SenderA, yes) })
	answer(0, func(signalsim.Sent) signalsim.Message { return signalsim.Text(SenderA, " "+yes+". ") })

	r.enter(r.step("scripts", 4))
	r.awaitExit(7)
	assert.Empty(t, r.WrittenTo(SenderB))
	r.approve("The site is back.")
	r.AwaitTextTo(SenderB, "The site is back.")
}
