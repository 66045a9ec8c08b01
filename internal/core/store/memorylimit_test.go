package store

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/short"
)

const mebibyte = 1 << 20

// fill appends large messages until the log refuses one, and returns how many it took.
func fill(t *testing.T, log *Log, first int) int {
	t.Helper()
	for n := range 2 * maxMemoryBytes / mebibyte {
		if err := log.Append(Batch{Messages: []channels.Message{withCaption(first+n, mebibyte)}}); err != nil {
			require.ErrorIs(t, err, errFull)
			return n
		}
	}
	require.FailNow(t, "memory has no bound")
	return 0
}

func TestLogInMemoryPausesWhenFullAndThenPrunesWhatWasDelivered(t *testing.T) {
	short.SkipVolume(t)
	t.Parallel()
	log := openLog(t, "")
	listener := listen(t, log)

	stored := fill(t, log, 1)

	assert.InDelta(t, maxMemoryBytes/mebibyte, stored, 4)
	_, err := log.db.Index()
	require.ErrorIs(t, err, errFull)

	delivered, err := read(log.db, func(t *tx) []int64 { return column[int64](t, "SELECT seq FROM queue ORDER BY seq LIMIT 10") })
	require.NoError(t, err)
	_, err = listener.Settle(Results{Accepted: delivered})
	require.NoError(t, err)
	appendAll(t, log, message(1000, "new"))

	assert.Equal(t, stored-len(delivered)+1, countRows(t, log.db, "queue"))
	assert.Empty(t, history(t, log, Query{ID: 1, Limit: 1}).Messages)
	assert.Equal(t, 1, len(history(t, log, Query{ID: 10, Limit: 1}).Messages), "no more goes than has to")
}

func TestPruningALogInMemoryLeavesMarkersOnlyWhereAReplayCanReach(t *testing.T) {
	short.SkipVolume(t)
	t.Parallel()
	log := openLog(t, "")
	var small []channels.Message
	for i := range replayedEvents + 100 {
		small = append(small, message(channels.Timestamp(1+i), "short"))
	}
	appendAll(t, log, small...)

	for i := range maxMemoryBytes/mebibyte + 2 {
		appendAll(t, log, withCaption(10_000+i, mebibyte))
	}

	assert.InDelta(t, replayedEvents, countRows(t, log.db, "entries"), 10)
}

func TestStrangersDoNotFillALogInMemory(t *testing.T) {
	short.SkipVolume(t)
	log := openLog(t, "")
	for i := range 34 {
		require.NoError(t, log.Append(unidentifiedFrom(channels.UUID(fmt.Sprint(i)), 4, 250<<10)))
	}

	appendAll(t, log, message(1, "heard"))
}

func TestMemoryStartsWithNoMoreOfABacklogThanLeavesRoom(t *testing.T) {
	short.SkipVolume(t)
	t.Parallel()
	const backlog = 2*copiedBytes/mebibyte + 4
	log := openLog(t, t.TempDir())
	listener := listen(t, log)
	for i := range backlog {
		appendAll(t, log, withCaption(1+i, mebibyte))
	}
	offered, _, err := listener.Head(1)
	require.NoError(t, err)
	failDisk(t, log.db)

	appendAll(t, log, message(1000, "new"))
	_, err = listener.Settle(Results{Accepted: []int64{offered[0].Seq}})
	require.NoError(t, err)

	assert.Equal(t, 2*(copiedBytes/mebibyte-1), countRows(t, log.db, "queue"))
	_, err = log.History(Query{After: 1, Limit: 1, Visible: allVisible})
	require.ErrorIs(t, err, errHistoryUnavailable)
	require.True(t, log.db.Recover())
	assert.Equal(t, backlog, countRows(t, log.db, "queue"), "what was accepted stays so")
}

func TestSearchIndexGivesWayToMessagesDuringADiskFault(t *testing.T) {
	short.SkipVolume(t)
	t.Parallel()
	log := openLog(t, t.TempDir())
	listener := listen(t, log)
	appendAll(t, log, message(1, "from the disk"))
	failDisk(t, log.db)
	appendAll(t, log, message(2, "in memory"))
	finish(t, log.db.Index)
	fill(t, log, 10)
	delivered, err := read(log.db, func(t *tx) []int64 { return column[int64](t, "SELECT seq FROM queue") })
	require.NoError(t, err)
	_, err = listener.Settle(Results{Accepted: delivered})
	require.NoError(t, err)

	appendAll(t, log, message(1000, "new"), message(1001, "new again"))

	assert.Zero(t, countRows(t, log.db, "search"))
	assert.Equal(t, []string{"new again"}, textsOf(history(t, log, Query{Words: "new", Limit: 1})))
}
