package store

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
)

func TestChatsComeInPagesThatMissNone(t *testing.T) {
	log := openTestLog(t)
	var stored []channels.Chat
	for i := range chatsPage + 10 {
		stored = append(stored, channels.Chat{ID: channels.Direct(channels.UUID(fmt.Sprint(i))), Name: "name"})
	}
	require.NoError(t, log.Append(Batch{Chats: stored}))

	first, err := log.ChatsSince(0)
	require.NoError(t, err)
	rest, err := log.ChatsSince(first.Revision)
	require.NoError(t, err)

	assert.True(t, first.More)
	assert.False(t, rest.More)
	assert.Equal(t, stored, append(first.Chats, rest.Chats...))
}
