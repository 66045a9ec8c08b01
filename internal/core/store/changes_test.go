package store

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/core/async"
)

// openSharing opens a folder as one more process would, with the real notifier.
func openSharing(t *testing.T, options Options) *Log {
	db, err := Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() }) // some tests break it
	log, err := db.Account("daemon", "+12025550100")
	require.NoError(t, err)
	return log
}

// awaitChange looks at a condition only when the log says that it has changed.
func awaitChange(log *Log, holds func() bool) {
	for changed := log.Changed(); !holds(); changed = log.Changed() {
		<-changed
	}
}

func TestEachCommitOfAnotherProcessWakes(t *testing.T) {
	options := Options{Dir: t.TempDir(), OnWatchError: func(err error) { t.Error(err) }}
	ours, theirs := openSharing(t, options), openSharing(t, options)
	for i, name := range []string{"a", "b", "c", "d"} {
		changed := ours.Changed()
		_, err := theirs.db.AddToken(Token{Name: name, Hash: []byte(name)})
		require.NoError(t, err)
		<-changed
		tokens, err := ours.db.Tokens()
		require.NoError(t, err)
		assert.Len(t, tokens, i+1)
	}
}

func TestDeathOfAnotherProcessWakes(t *testing.T) {
	options := Options{Dir: t.TempDir(), OnWatchError: func(err error) { t.Error(err) }}
	ours, theirs := openSharing(t, options), openSharing(t, options)
	hasStatus := func(status string) func() bool {
		return func() bool {
			first, err := ours.FindByKey(Send{Key: "key"})
			require.NoError(t, err)
			return first.Status == status
		}
	}
	changed := ours.Changed()
	_, err := theirs.BeginSend(Send{Key: "key"}, SendLimits{})
	require.NoError(t, err)
	<-changed
	require.True(t, hasStatus(SendPending)())

	require.NoError(t, theirs.db.processLock.Unlock()) // as the system does for a process that dies

	awaitChange(ours, hasStatus("unknown"))
}

func TestWriteThatChangesNothingWakesNobody(t *testing.T) {
	log := openSharing(t, Options{})
	changed := log.Changed()
	_, err := log.db.RemoveToken("none")
	require.NoError(t, err)
	assert.False(t, async.IsClosed(changed))
}

func TestCommitIsAnnouncedBeforeItsSyncAndReturnsAfterIt(t *testing.T) {
	log := openSharing(t, Options{Dir: t.TempDir()})
	pipe, unsyncable, err := os.Pipe()
	require.NoError(t, err)
	defer pipe.Close()
	require.NoError(t, log.db.conn.wal.Close())
	log.db.conn.wal = unsyncable
	changed := log.db.changed.Next()

	begun, err := log.BeginSend(Send{Key: "key"}, SendLimits{})

	require.ErrorContains(t, err, "disk failed to sync")
	assert.Zero(t, begun.ID, "a send must not go ahead on a record that isn't synced")
	assert.True(t, async.IsClosed(changed))
}
