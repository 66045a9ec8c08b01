package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/short"
)

func openTestLog(t *testing.T) *Log {
	t.Helper()
	db, err := Open(Options{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	log, err := db.Account("daemon", "")
	require.NoError(t, err)
	return log
}

func unidentifiedFrom(sender channels.UUID, messages, bytes int) (batch Batch) {
	for i := range messages {
		m := channels.Message{Kind: channels.KindMessage, Channel: channels.Direct(sender), Author: sender, Timestamp: channels.Timestamp(1 + i)}
		m.Body.Plain = strings.Repeat("x", bytes)
		batch.Undecided = append(batch.Undecided, Undecided{Unidentified: true, Message: m})
	}
	return batch
}

func waitingFrom(t *testing.T, log *Log, sender channels.UUID) []Undecided {
	t.Helper()
	waiting, _, err := log.UndecidedFrom("", channels.Direct(sender), sender, 1000)
	require.NoError(t, err)
	return waiting
}

func TestSenderWhoFloodsKeepsOnlyTheirFirstMessages(t *testing.T) {
	log := openTestLog(t)

	require.NoError(t, log.Append(unidentifiedFrom("many", 150, 1)))
	require.NoError(t, log.Append(unidentifiedFrom("large", 5, 300<<10)))

	many := waitingFrom(t, log, "many")
	require.Len(t, many, maxUnidentifiedPerSender)
	assert.EqualValues(t, 1, many[0].Message.Timestamp)
	assert.Len(t, waitingFrom(t, log, "large"), 3)
}

func TestSendersWhoFloodTogetherEvictNobodyWhoWroteLess(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	log := openTestLog(t)
	require.NoError(t, log.Append(unidentifiedFrom(author, 3, 100)))

	for i := range 36 {
		require.NoError(t, log.Append(unidentifiedFrom(channels.UUID(fmt.Sprint(i)), 4, 250<<10)))
	}

	assert.Len(t, waitingFrom(t, log, author), 3)
	bytes, err := read(log.db, func(t *tx) int { return value[int](t, "SELECT sum(bytes) FROM undecided") })
	require.NoError(t, err)
	assert.InDelta(t, maxUnidentifiedBytes-256<<10, bytes, 256<<10)
}

func TestUnidentifiedMessageExpiresAndIsCounted(t *testing.T) {
	log := openTestLog(t)
	require.NoError(t, log.Append(unidentifiedFrom(author, 1, 1)))
	require.NoError(t, log.db.update(func(t *tx) {
		t.exec("UPDATE undecided SET expires_at = expires_at - ?", unidentifiedTTL.Milliseconds())
	}))

	finish(t, log.db.Expire)

	assert.Empty(t, waitingFrom(t, log, author))
	status, err := log.Status()
	require.NoError(t, err)
	require.Len(t, status.Counts, 1)
	assert.Equal(t, reasonUnidentified, status.Counts[0].Reason)
}
