package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestBadGroupChangesNameTheCause(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	before, onlyB := b.Signal.Groups(), []string{SenderB.UUID}

	for _, tc := range []struct {
		change GroupChange
		cause  string
	}{
		{GroupChange{Action: "rename"}, "accept, add, create, join, leave, remove"},
		{GroupChange{Action: "create", Name: " "}, "name is one line"},
		{GroupChange{Action: "create", Name: "a\nb"}, "name is one line"},
		{GroupChange{Action: "create", Name: strings.Repeat("é", 101)}, "name is one line"},
		{GroupChange{Action: "create", Name: "a", Members: []string{"Nobody"}}, "not a recipient"},
		{GroupChange{Action: "create", Name: "a", Members: []string{"Sender B"}}, "anybody can take any name"},
		{GroupChange{Action: "create", Name: "a", Members: []string{"+12025550198"}}, "not registered"},
		{GroupChange{Action: "create", Name: "a", Members: []string{Group(GroupOne)}}, "not a group"},
		{GroupChange{Action: "create", Name: "a", Members: slices.Repeat(onlyB, 101)}, "at most 100"},
		{GroupChange{Action: "add", Members: onlyB}, "channelId"},
		{GroupChange{Action: "add", ChannelID: Group(GroupTwo)}, "name the members"},
		// Without a group's id, the daemon would create one.
		{GroupChange{Action: "add", ChannelID: DM(SenderA), Members: onlyB}, "not a group's"},
		{GroupChange{Action: "accept", ChannelID: "+12025550198"}, "not a group's"},
		{GroupChange{Action: "accept", ChannelID: "signal:group:"}, "not a recipient"},
		{GroupChange{Action: "remove", ChannelID: Group(GroupOne), Members: onlyB}, "Authorization failed"},
		{GroupChange{Action: "join", Link: "signal.group/#abc"}, "starts with https://signal.group/#"},
		{GroupChange{Action: "join", Link: "https://signal.group/#abc"}, "inactive"},
	} {
		assert.Contains(t, b.CallFailing("signal_group", tc.change), tc.cause)
	}
	assert.Equal(t, before, b.Signal.Groups())
}
