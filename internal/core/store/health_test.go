package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
)

func TestReadConditionSeesWhatARunningProcessDoes(t *testing.T) {
	const url, own, listed = "http://localhost:1", "+12025550100", "+12025550111"
	const uuid channels.UUID = "aaaaaaaa-0000-4000-8000-000000000002"
	dir, numbers := t.TempDir(), []string{listed, "+12025550199"}
	db, err := Open(Options{Dir: dir})
	require.NoError(t, err)
	log, err := db.Account(url, own)
	require.NoError(t, err)
	require.NoError(t, log.Append(Batch{Chats: []channels.Chat{{ID: channels.Direct(uuid), Number: listed}}}))
	require.NoError(t, log.SetStreamState(false, "first"))
	require.NoError(t, log.SetStreamState(false, "second"))

	live, err := log.Health(numbers)
	require.NoError(t, err)
	assert.Equal(t, []string{"second"}, live.StreamErrors)
	assert.Equal(t, map[string]channels.UUID{listed: uuid}, live.UUIDs)
	require.NoError(t, db.Close())

	live.StreamErrors = nil // its process has ended
	for _, number := range []string{own, ""} {
		read, err := ReadHealth(dir, url, number, numbers)
		require.NoError(t, err)
		assert.Equal(t, live, read)
	}
	other, err := ReadHealth(dir, url, listed, numbers)
	require.NoError(t, err)
	assert.Zero(t, other)
}
