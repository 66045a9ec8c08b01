package server_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

// answerTo sends a frame as it is, and returns the answer.
func answerTo(b *Bridge, frame []byte) hostsim.Frame {
	b.T.Helper()
	before := len(b.RawAnswers())
	require.NoError(b.T, b.SendRaw(frame))
	b.Until("an answer to the frame", func() bool { return len(b.RawAnswers()) > before })
	return b.RawAnswers()[before]
}

func TestBadFrameGetsAnErrorAndTheConnectionGoesOn(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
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
			answer := answerTo(b, []byte(tc.frame))

			require.NotNil(t, answer.Error, "%.60q", tc.frame)
			assert.Equal(t, tc.code, answer.Error.Code, "%.60q", tc.frame)
		}

		assert.True(t, b.MustPublish(b.Hear(signalsim.Text(SenderA, "hello")).ChannelID, "hello yourself").Delivered)
	})
}

func TestFrameOverTheLimitIsSkipped(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		refusal := answerTo(b, PaddedPing(FrameLimit+1)).Error

		RequireCode(t, hostsim.CodeInvalidRequest, refusal)
		assert.Contains(t, refusal.Message, "32 MiB")
		assert.Nil(t, answerTo(b, PaddedPing(FrameLimit)).Error)
		assert.Len(t, b.RawAnswers(), 2)
	})
}
