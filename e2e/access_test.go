package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestOpenAllowlistIsWarnedOf(t *testing.T) {
	b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": ""}})

	b.AwaitLog("SIGNAL_DM_USERS")
	assert.Equal(t, DM(SenderC), b.Hear(signalsim.Text(SenderC, "hello")).ChannelID)
}

func TestAccessChangesARunningBridgeAndWhyExplainsIt(t *testing.T) {
	env := Settings{"SIGNAL_DM_USERS": SenderA.Number}
	b := NewWorld(t).Start(Setup{Env: env})
	b.Signal.Emit(signalsim.Text(SenderB, "words of a stranger"))
	b.OfferedSoFar()

	why := b.Run(env, "why", SenderB.Number).Stdout
	assert.Contains(t, why, "not heard (not in SIGNAL_DM_USERS)\n  to change that: signal-mcpl access "+DM(SenderB)+" on")
	assert.NotContains(t, why, "words")
	assert.Contains(t, b.Run(env, "access", "sender b", "on").Stderr, "give the number or the id: "+DM(SenderB))
	assert.Equal(t, 2, b.Run(env, "access", SenderB.Number, "loud").ExitCode)
	assert.Contains(t, b.Run(env, "access", "+12025550177", "default").Stderr, "no mode is stored under that number")

	assert.Regexp(t, DM(SenderB)+" +on +stored", b.Run(env, "access", SenderB.Number, "ON").Stdout)
	b.Hear(signalsim.Text(SenderB, "let in"))
	assert.Regexp(t, "(?s)"+DM(SenderA)+" +on +SIGNAL_DM_USERS.*"+DM(SenderB)+" +on +stored", b.Run(env, "access").Stdout)

	assert.Zero(t, b.Run(env, "access", "sender b", "off").ExitCode)
	assert.Zero(t, b.Run(env, "forget", DM(SenderB)).ExitCode)
	assert.Contains(t, b.CallFailing("signal_send", SendArgs{Recipient: SenderB.Number, Message: "hello"}), "turned that chat off")
	assert.Regexp(t, DM(SenderB)+" +off +SIGNAL_DM_USERS", b.Run(env, "access", SenderB.UUID, "default").Stdout)
}
