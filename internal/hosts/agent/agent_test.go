package agent_test

import (
	"context"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/hosts/agent"
)

func shell(t *testing.T, script string, timeout time.Duration) agent.Program {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	return agent.Program{Args: []string{"sh", "-c", script}, Environ: []string{"PATH=" + os.Getenv("PATH")}, Timeout: timeout}
}

func TestAScriptsTimeAndOutputAreBounded(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	prompt := agent.Prompt{OnStarted: func() {}}
	_, err := agent.NewScript(shell(t, "trap '' TERM; sleep 600", 50*time.Millisecond)).Answer(t.Context(), prompt)
	require.ErrorIs(t, err, agent.ErrTimeout)
	_, err = agent.NewScript(shell(t, "yes", time.Hour)).Answer(t.Context(), prompt)
	require.ErrorIs(t, err, agent.ErrTooLong)

	answer, err := agent.NewScript(shell(t, "sleep 600 & echo done", time.Hour)).Answer(t.Context(), prompt)
	require.NoError(t, err, "a child that holds the output open is not waited for")
	assert.Equal(t, []string{"done\n"}, answer)
}

func TestAnAgentThatHangsIsEnded(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	_, err := agent.StartACP(t.Context(), shell(t, "sleep 600", 50*time.Millisecond), agent.ACPOptions{})
	require.ErrorIs(t, err, agent.ErrTimeout)

	const ignoresCancel = `read l; echo '{"id":1,"result":{"protocolVersion":1}}'; read l; echo '{"id":2,"result":{"sessionId":"s"}}'; sleep 600`
	conversation, err := agent.StartACP(t.Context(), shell(t, ignoresCancel, 2*time.Second), agent.ACPOptions{})
	require.NoError(t, err)
	defer conversation.Close()
	_, err = conversation.Answer(context.Background(), agent.Prompt{})
	require.ErrorIs(t, err, agent.ErrTimeout)
	assert.True(t, conversation.Ended())
}
