package agent_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/agentsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/hosts/agent"
)

func TestMain(m *testing.M) {
	agentsim.Main()
	m.Run()
}

// An outcome is what came of one turn.
type outcome struct {
	textBlocks []string
	asked      []agent.ToolCall
	logged     string
}

// takeTurn has the scripted agent answer a text, and permits whatever it asks for.
func takeTurn(t *testing.T, text string) (o outcome) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	require.NoError(t, err)
	defer stderr.Close()
	program := agent.Program{Args: []string{self, agentsim.Flag, t.TempDir()}, Stderr: stderr, Timeout: time.Minute}
	conversation, err := agent.StartACP(t.Context(), program, agent.ACPOptions{})
	require.NoError(t, err)
	defer conversation.Close()

	permit := func(_ context.Context, call agent.ToolCall) bool {
		o.asked = append(o.asked, call)
		return true
	}
	o.textBlocks, err = conversation.Answer(t.Context(), agent.Prompt{Text: " " + text, OnStarted: func() {}, OnToolCall: func() {}, Permit: permit})
	require.NoError(t, err)
	logged, err := os.ReadFile(stderr.Name())
	require.NoError(t, err)
	o.logged = string(logged)
	return o
}

func TestAnAgentsWarningIsLoggedAndIsNoPartOfItsAnswer(t *testing.T) {
	o := takeTurn(t, "!warn:unknown-model\x1b[2J !say:noon")
	assert.Equal(t, []string{"noon"}, o.textBlocks)
	assert.Contains(t, o.logged, `"unknown-model\x1b[2J"`)
}

func TestTwoMessagesOfAnAgentDoNotRunTogether(t *testing.T) {
	assert.Equal(t, []string{"Checking.", "Noon."}, takeTurn(t, "!message:Checking. !message:Noon.").textBlocks)
}

func TestARequestForPermissionHasTheInputWheneverTheAgentGivesIt(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	const input = `{"folder":"drafts"}`
	for when, want := range map[string]string{"before": input, "after": input, "never": ""} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			o := takeTurn(t, "!ask:"+when)
			assert.Equal(t, []agent.ToolCall{{Title: "Delete files", Input: want}}, o.asked)
			assert.Equal(t, []string{"got allow-once"}, o.textBlocks)
		})
	}
}

func TestHistoryThatIsReplayedLateIsNoPartOfAnAnswer(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	dir := t.TempDir()
	for _, file := range []string{"earlier", "late"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), nil, 0o600))
	}
	program := agent.Program{Args: []string{self, agentsim.Flag, dir}, Timeout: time.Minute}
	conversation, err := agent.StartACP(t.Context(), program, agent.ACPOptions{Load: "earlier"})
	require.NoError(t, err)
	defer conversation.Close()

	textBlocks, err := conversation.Answer(t.Context(), agent.Prompt{Text: " !say:noon", OnStarted: func() {}})

	require.NoError(t, err)
	assert.Equal(t, "earlier", conversation.ID())
	assert.Equal(t, []string{"noon"}, textBlocks)
}
