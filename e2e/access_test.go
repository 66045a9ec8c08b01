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
