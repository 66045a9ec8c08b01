package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
)

// Otherwise the echo of the agent's own words could pass for the owner's answer.
func TestSendIsRecordedUnderAnOwnUUIDThatWasStoredMeanwhile(t *testing.T) {
	log, chat := openTestLog(t), channels.Direct(author)
	_, err := log.Identify("daemon", channels.Person{UUID: author})
	require.NoError(t, err)

	require.NoError(t, log.RecordSent(channels.Message{Kind: channels.KindMessage, Channel: chat, Timestamp: 1, Origin: channels.FromAgent}))

	found, err := log.Find(chat, 1)
	require.NoError(t, err)
	require.Len(t, found, 1)
	assert.Equal(t, author, found[0].Author)
}
