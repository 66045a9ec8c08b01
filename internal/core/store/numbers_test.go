package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
)

// A group that could not be made has no id, and a chat whose number is hidden has no number.
func TestASendWithoutAChatMovesNoRecord(t *testing.T) {
	const notes Records[string] = "notes"
	log := openLog(t, t.TempDir())
	hidden := channels.Direct("aaaaaaaa-0000-4000-8000-000000000002")
	require.NoError(t, log.Append(Batch{Chats: []channels.Chat{{ID: hidden, Name: "Sender A"}}}))
	require.NoError(t, Update(log, func(tx RecordTx) { notes.Put(tx, Record[string]{Key: "general", Value: "of no chat"}) }))
	begun, err := log.BeginSend(Send{Verb: "create-group"}, SendLimits{})
	require.NoError(t, err)

	require.NoError(t, log.FinishSend(Send{ID: begun.ID, Status: SendFailed}, nil))

	note, err := notes.Read(log, "general")
	require.NoError(t, err)
	assert.Equal(t, "of no chat", note.Value)
	assert.Empty(t, note.Channel)
}
