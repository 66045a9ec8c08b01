package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestTypingBacksOffWhereItFails(t *testing.T) {
	b := StartTyping(t, Setup{})
	b.Signal.FailRecipient(SenderB, signalsim.Failure{Type: signalsim.NetworkFailure, Times: signalsim.Always})

	b.SendTyping(DM(SenderB), slices.Repeat([]string{"start", "start", "stop"}, 3)...)

	assert.Len(t, b.Signal.Calls("sendTyping"), 2, "one attempt, and the other chat")
	b.AwaitLog("typing indicator failed")
	assert.Equal(t, 1, strings.Count(b.Stderr.String(), "typing indicator failed"))
}
