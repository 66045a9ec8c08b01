package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNearMissOfAnUnsetGuardStopsTheStart(t *testing.T) {
	for typed, meant := range map[string]string{
		"SIGNAL_DM_USRS": "SIGNAL_DM_USERS", "SINGAL_DM_USERS": "SIGNAL_DM_USERS", "SIGNAL_ALLOWED_USER": "SIGNAL_DM_USERS",
		"SIGNAL_GROUP_WHITELST": "SIGNAL_GROUP_WHITELIST", "SIGNAL_GROUP_ALLOWLIST": "SIGNAL_GROUP_WHITELIST",
		"signal-send-polcy": "SIGNAL_SEND_POLICY", "SIGNAL_TOOL": "SIGNAL_TOOLS",
	} {
		_, err := load(typed + "=secret")
		require.EqualError(t, err, `"`+typed+`" is not a setting: did you mean `+meant+"?")
		mustLoad(t, typed+"=")
	}
	mustLoad(t, "SIGNAL_DM_USRS=x", "SIGNAL_DM_USERS="+senderA)
}

func TestEveryTypoInAnAccessSettingIsNoticed(t *testing.T) {
	for _, name := range accessSettings {
		for i := range len(name) - 1 {
			head, tail := name[:i], name[i:]
			for _, typed := range []string{head + tail[1:], head + "X" + tail, head + "X" + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]} {
				if typed != name {
					_, err := load(typed + "=x")
					assert.ErrorContains(t, err, "did you mean "+name, typed)
				}
			}
		}
	}
}

func TestOtherUnknownVariablesAreOnlyListed(t *testing.T) {
	environ := []string{"SIGNAL_WAKE_WORD=x", "SIGNAL_TOKEN=x", "SIGNAL_CLI_OPTS=x", "SIGNAL_PERSIST=true", "PATH=x", "TOOLS=x"}
	mustLoad(t, environ...)
	assert.Equal(t, []Unknown{{Name: "SIGNAL_TOKEN"}, {Name: "SIGNAL_WAKE_WORD", Meant: "SIGNAL_WAKE_WORDS"}}, Unknowns(environ))
}
