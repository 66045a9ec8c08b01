package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestBackscrollKeepsToItsDeclaredLimit(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	channel := b.AwaitChannel(b.ClosedGroup())
	var declared struct {
		History struct {
			MaxMessages           int
			SupportsBeforeMessage bool
		}
	}
	require.NoError(t, json.Unmarshal(channel.Capabilities, &declared))
	for range declared.History.MaxMessages {
		b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, "chatter"))
	}
	last := b.Hear(GroupMention("hello"))

	opened := b.Backscroll(channel.ID, hostsim.History{Limit: 500})

	assert.True(t, declared.History.SupportsBeforeMessage)
	require.Len(t, opened.History, declared.History.MaxMessages)
	assert.Equal(t, last.MessageID, opened.History[len(opened.History)-1].MessageID)
	assert.True(t, opened.HistoryTruncated)
}
