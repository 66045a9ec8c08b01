package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

const frameLimit = 32 << 20

// answerTo sends a frame as it is, and returns the answer.
func (b *bridge) answerTo(frame []byte) hostsim.Frame {
	b.t.Helper()
	before := len(b.RawAnswers())
	require.NoError(b.t, b.SendRaw(frame))
	b.until("an answer to the frame", func() bool { return len(b.RawAnswers()) > before })
	return b.RawAnswers()[before]
}

// paddedPing returns a request of exactly the given size.
func paddedPing(size int) []byte {
	const start, end = `{"jsonrpc":"2.0","id":"padded","method":"ping"`, "}"
	return []byte(start + strings.Repeat(" ", size-len(start)-len(end)) + end)
}

func TestBadFrameGetsAnErrorAndTheConnectionGoesOn(t *testing.T) {
	b := newWorld(t).start(setup{})
	const ping = `{"jsonrpc":"2.0","id":"raw","method":"ping"}`

	for _, tc := range []struct {
		frame string
		code  int
	}{
		{"hello", hostsim.CodeParseError},
		{"\xff\x00", hostsim.CodeParseError},
		{ping[:20], hostsim.CodeParseError},
		{ping + ping, hostsim.CodeParseError},
		{strings.Repeat("[", 1<<20), hostsim.CodeParseError},
		{"null", hostsim.CodeInvalidRequest},
		{"{}", hostsim.CodeInvalidRequest},
		{"[" + ping + "]", hostsim.CodeInvalidRequest},
		{`{"id":"raw","method":"ping"}`, hostsim.CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, hostsim.CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":"raw","method":"channels/publish","params":{"content":"hello"}}`, hostsim.CodeInvalidParams},
		{`{"jsonrpc":"2.0","id":"raw","method":"tools/call","params":{"name":"no_such_tool"}}`, hostsim.CodeInvalidParams},
		{`{"jsonrpc":"2.0","id":"raw","method":"tools/call","params":null}`, hostsim.CodeInvalidRequest},
	} {
		answer := b.answerTo([]byte(tc.frame))

		require.NotNil(t, answer.Error, "%.60q", tc.frame)
		assert.Equal(t, tc.code, answer.Error.Code, "%.60q", tc.frame)
	}

	assert.True(t, b.publish(b.hear(signalsim.Text(senderA, "hello")).ChannelID, "hello yourself").Delivered)
}

func TestFrameOverTheLimitIsSkipped(t *testing.T) {
	b := newWorld(t).start(setup{})

	refusal := b.answerTo(paddedPing(frameLimit + 1)).Error

	requireCode(t, hostsim.CodeInvalidRequest, refusal)
	assert.Contains(t, refusal.Message, "32 MiB")
	assert.Nil(t, b.answerTo(paddedPing(frameLimit)).Error)
	assert.Len(t, b.RawAnswers(), 2)
}

func TestRequestsBeforeTheHandshakeAreRefused(t *testing.T) {
	b := newWorld(t).launch(setup{})

	_, err := b.CallTool(b.ctx, "signal_send", sendArgs{senderA.UUID, "too early"})
	require.ErrorAs(t, err, new(*hostsim.Error))
	_, err = b.Publish(b.ctx, hostsim.Publication{ChannelID: dm(senderA), Content: hostsim.Text("too early")})
	require.ErrorAs(t, err, new(*hostsim.Error))

	require.NoError(t, b.Handshake(b.ctx))
	b.send(senderA.UUID, "in time")
	assert.Equal(t, []string{"in time"}, b.sentTexts())
}
