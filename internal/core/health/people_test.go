package health_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/health"
	"signal-mcpl/internal/dev/signalsim"
)

func TestBlockedListedPersonBlocksReceiving(t *testing.T) {
	blocked := senderA
	blocked.Blocked = true
	f := start(t, signalsim.Options{People: []signalsim.Person{blocked, senderB}})

	problems := f.facts().Problems(health.Operator())

	require.Len(t, problems, 1)
	assert.Equal(t, health.PersonBlocked, problems[0].Code)
	assert.True(t, problems[0].BlocksReceiving && problems[0].Partial)
	assert.Contains(t, problems[0].Cause, senderA.Number)
}

func TestBlockingEveryListedPersonLeavesAWatchedGroupHeard(t *testing.T) {
	blocked := senderA
	blocked.Blocked = true
	f := start(t, signalsim.Options{People: []signalsim.Person{blocked}})
	f.Policy.Users = []channels.Person{{UUID: channels.UUID(blocked.UUID)}}
	require.False(t, f.facts().Problems(health.Operator())[0].Partial)

	f.Policy.WatchGroups = []channels.ID{channels.ID("signal:group:" + signalsim.GroupOne.ID)}

	assert.True(t, f.facts().Problems(health.Operator())[0].Partial)
}

func TestUnresolvedNumberComesWithWhyItsLookupFailed(t *testing.T) {
	f := start(t, signalsim.Options{})
	f.Policy.Users, f.Log.LookupError = []channels.Person{{Number: "+12025550155"}}, "a rate limit"

	problems := f.facts().Problems(health.Operator())

	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].Cause, "The last lookup failed: a rate limit")
}
