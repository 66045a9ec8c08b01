package store

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/short"
)

func TestReadingAQueueCostsNothingForWhatItPassesOver(t *testing.T) {
	short.SkipVolume(t)
	t.Parallel()
	const busy, quiet = channels.ID("signal:dm:busy"), channels.ID("signal:dm:quiet")
	settle := func(results func([]int64) Results) func(*Listener, []int64) error {
		return func(l *Listener, seqs []int64) error { _, err := l.Settle(results(seqs)); return err }
	}
	both := []channels.ID{busy, quiet}
	for name, tc := range map[string]struct {
		passOver func(*Listener, []int64) error
		filter   QueueFilter
		chats    []channels.ID
	}{
		"ambient, for a wait":   {settle(func(s []int64) Results { return Results{Ambient: s} }), ToLeaseAddressed, both},
		"ambient, unannounced":  {(*Listener).MarkAmbient, ToPush, both},
		"unheard":               {settle(func(s []int64) Results { return Results{NotHeard: s} }), ToLease, both},
		"a chat that is held":   {settle(func([]int64) Results { return Results{} }), ToPush, []channels.ID{quiet}},
		"the rest of a backlog": {settle(func([]int64) Results { return Results{} }), ToLease, both},
	} {
		pagesWith := func(size int) int {
			log := openTestLog(t)
			l, err := log.Listen("test", "settings", time.Now())
			require.NoError(t, err)
			var batch Batch
			for i := range size + 1 {
				m := channels.Message{Kind: channels.KindMessage, Channel: busy, Author: "author", Timestamp: channels.Timestamp(1 + i)}
				if i == size {
					m.Channel = quiet
				}
				batch.Messages = append(batch.Messages, m)
			}
			require.NoError(t, log.Append(batch))
			seqs, err := read(log.db, func(t *tx) []int64 { return column[int64](t, "SELECT seq FROM queue WHERE channel = ?", busy) })
			require.NoError(t, errors.Join(err, tc.passOver(l, seqs)))

			before := pagesFetched(t, log.db)
			l, err = log.Listen("test", "settings", time.Now()) // a detached host connects for each request
			require.NoError(t, err)
			_, chatsErr := l.QueuedChats(tc.filter)
			_, rangeErr := l.QueuedRange(tc.filter, busy)
			_, missedErr := l.Missed(quiet)
			_, lapseErr := l.NextLeaseExpiry()
			_, receiversErr := log.Receivers() // an empty wait says if there are none
			_, _, headErr := l.Head(1)
			next, err := l.Next(tc.filter, tc.chats, 0, 1)
			require.NoError(t, errors.Join(err, headErr, chatsErr, rangeErr, missedErr, lapseErr, receiversErr))
			require.Len(t, next, 1)
			require.NoError(t, l.Announced(quiet, []int64{next[0].Seq}))
			_, err = l.SettleAnnounced(quiet, true)
			require.NoError(t, err)
			return pagesFetched(t, log.db) - before
		}
		small, large := pagesWith(1000), pagesWith(10_000)
		t.Logf("%s: %d pages, then %d", name, small, large)
		assert.Less(t, large, small*7/4, "%s: only the trees may be deeper", name)
	}
}

func TestHeadIsWhatNextWouldPushUnlessItIsBlocked(t *testing.T) {
	chats := []channels.ID{"signal:dm:a", "signal:dm:b"}
	log := openTestLog(t)
	l, err := log.Listen("test", "settings", time.Now())
	require.NoError(t, err)
	var batch Batch
	for i := range 4 {
		batch.Messages = append(batch.Messages, channels.Message{Kind: channels.KindMessage, Channel: chats[i%2], Author: "author", Timestamp: channels.Timestamp(1 + i)})
	}
	require.NoError(t, log.Append(batch))
	all, err := l.Next(ToPush, chats, 0, 10)
	require.NoError(t, err)
	require.Len(t, all, 4)
	requireHead := func(limit int, want []Queued, wantBlocked bool) {
		t.Helper()
		head, blocked, err := l.Head(limit)
		require.NoError(t, err)
		require.Equal(t, want, head)
		require.Equal(t, wantBlocked, blocked)
	}

	requireHead(10, all, false)
	requireHead(3, all[:3], false)
	_, err = l.Settle(Results{Accepted: []int64{all[0].Seq}, NotHeard: []int64{all[2].Seq}})
	require.NoError(t, err)
	requireHead(1, all[1:2], false)
	requireHead(10, all[1:2], true)
}

func pagesFetched(t *testing.T, db *DB) (pages int) {
	t.Helper()
	require.NoError(t, db.conn.sql.Raw(func(conn any) error {
		hits, _, hitErr := conn.(sqlite.DBStatus).Status(sqlite.DBStatusCacheHit, false)
		misses, _, missErr := conn.(sqlite.DBStatus).Status(sqlite.DBStatusCacheMiss, false)
		pages = hits + misses
		return errors.Join(hitErr, missErr)
	}))
	return pages
}
