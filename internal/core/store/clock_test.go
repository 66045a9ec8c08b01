package store

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/short"
)

const (
	day  = channels.Timestamp(24 * 60 * 60 * 1000)
	year = 365 * day
)

func nowID() channels.Timestamp { return channels.Timestamp(time.Now().UnixMilli()) }

func TestPagesFollowArrivalWhateverThePhonesSay(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 1))
		log := openLog(t, "")
		var messages []channels.Message
		var want []string
		for i, now := 0, nowID(); i < 40; i++ {
			// Some share an id.
			m := message(now+channels.Timestamp(random.IntN(3)-1)*year+channels.Timestamp(random.IntN(40)), fmt.Sprint("tea ", i))
			m.Author = channels.UUID(fmt.Sprint("person-", i))
			if i == 0 {
				m.Timestamp = now + 2*year
			}
			messages, want = append(messages, m), append(want, m.Body.Plain)
		}
		appendAll(t, log, messages...)

		for _, q := range []Query{{}, {Chat: direct}, {Words: "tea"}} {
			q.Limit = 1 + random.IntN(7)
			var back []string
			for q, more := q, true; more && len(back) <= len(want); {
				page := history(t, log, q)
				back, more, q.Before = append(textsOf(page), back...), page.More, page.Messages[0].Timestamp
			}
			assert.Equal(t, want, back, "seed %d, backwards, %+v", seed, q)

			forth := []string{want[0]}
			q.After = messages[0].Timestamp
			for more := true; more && len(forth) <= len(want); {
				page := history(t, log, q)
				forth, more, q.After = append(forth, textsOf(page)...), page.More, page.Messages[len(page.Messages)-1].Timestamp
			}
			assert.Equal(t, want, forth, "seed %d, forwards, %+v", seed, q)
		}
	}
}

func TestTimeSelectsAMessageFromTheFutureByItsArrival(t *testing.T) {
	log, now := openLog(t, ""), nowID()
	appendAll(t, log, message(now-3*day, "old"), message(now+year, "fast"), message(now, "new"))

	assert.Equal(t, []string{"fast", "new"}, textsOf(history(t, log, Query{After: now - day, Limit: 9})))
	assert.Equal(t, []string{"old"}, textsOf(history(t, log, Query{Before: now - day, Limit: 9})))
	assert.Equal(t, []string{"old", "fast", "new"}, textsOf(history(t, log, Query{Before: now + day, Limit: 9})))
	assert.Empty(t, history(t, log, Query{After: now + day, Limit: 9}).Messages)
}

func TestLatestChatIsTheLastToArrive(t *testing.T) {
	log := openLog(t, "")
	fast, last := message(nowID()+year, "fast"), message(nowID(), "last")
	fast.Channel = "another"
	appendAll(t, log, message(nowID()+2*year, "faster"), fast, last)

	latest, err := log.Latest([]channels.ID{fast.Channel, direct}, allVisible)

	require.NoError(t, err)
	require.Len(t, latest, 2)
	assert.Equal(t, []channels.Timestamp{last.Timestamp, fast.Timestamp}, []channels.Timestamp{latest[0].Timestamp, latest[1].Timestamp})
}

func TestLastChangeToArriveCountsUnlessItWasJustOvertaken(t *testing.T) {
	for name, tc := range map[string]struct {
		original, first, second channels.Timestamp
		want                    string
	}{
		"in order":             {0, 1000, 2000, "second"},
		"overtaken":            {0, 2000, 1000, "first"},
		"a fast first change":  {0, year, 2000, "second"},
		"a fast message":       {year, 1000, 2000, "second"},
		"a slow second change": {0, 1000, -year, "second"},
	} {
		log, now := openLog(t, ""), nowID()
		m := message(now+tc.original, "original")
		appendAll(t, log, m)
		for _, kind := range []channels.Kind{channels.KindEdit, channels.KindReaction} {
			appendAll(t, log, changeOf(m, kind, now+tc.first, "first"), changeOf(m, kind, now+tc.second, "second"))
		}

		got := history(t, log, Query{Limit: 9}).Messages
		require.Len(t, got, 1, name)
		assert.Equal(t, tc.want, got[0].Body.Plain, name)
		require.Len(t, got[0].Reactions, 1, name)
		assert.Equal(t, tc.want, got[0].Reactions[0].Emoji, name)
		byEdit, err := log.Find(direct, now+tc.second)
		require.NoError(t, err)
		assert.Len(t, byEdit, 1, name)
	}
}

// putClockBack makes all that is stored read as written by a clock that was a day fast.
func putClockBack(t *testing.T, db *DB) {
	t.Helper()
	execute(t, db, `UPDATE entries SET seq = seq + ?1 * 1000, arrived = arrived + ?1 * 1000, expires_at = expires_at + ?1;
		UPDATE queue SET seq = seq + ?1 * 1000, lapses = lapses + ?1;
		UPDATE sends SET id = id + ?1 * 1000, began = began + ?1 * 1000;
		UPDATE accounts SET paused_at = paused_at + ?1, paused_until = paused_until + ?1`, int64(day))
}

func TestNewConsumerGetsNothingOldAfterTheClockWasFast(t *testing.T) {
	log := openLog(t, "")
	appendAll(t, log, message(1, "while it was fast"))
	putClockBack(t, log.db)
	appendAll(t, log, message(2, "after it was put back"))
	execute(t, log.db, "UPDATE entries SET arrived = arrived - 1e6")
	started := time.Now()
	appendAll(t, log, message(3, "new"), channels.Message{Kind: KindWithheld, Channel: group, Timestamp: 4})

	_, err := log.Listen("new", "", started)

	require.NoError(t, err)
	assert.Equal(t, 1, countRows(t, log.db, "queue"))
	assert.Equal(t, 1, countRows(t, log.db, "queue JOIN entries USING (seq) WHERE timestamp = 3"))
}

func TestLimitsOnSendsLastNoLongerAfterTheClockWasFast(t *testing.T) {
	log := openLog(t, "")
	begin := func() BeginResult {
		result, err := log.BeginSend(Send{Channel: direct, Verb: "send"}, SendLimits{PerMinute: 1})
		require.NoError(t, err)
		return result
	}
	require.NotZero(t, begin().ID)
	require.NoError(t, log.PauseSends(time.Now().Add(time.Minute)))
	putClockBack(t, log.db)

	limit, err := log.RateLimit()
	require.NoError(t, err)
	assert.Zero(t, limit.PausedUntil)
	for range 2 {
		assert.InDelta(t, 45, begin().Wait.Seconds(), 15)
		execute(t, log.db, "UPDATE sends SET began = began - 60e6")
		assert.NotZero(t, begin().ID)
	}
	require.NoError(t, log.PauseSends(time.Now().Add(time.Minute)))
	limit, err = log.RateLimit()
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), limit.PausedUntil, 2*time.Minute)
}

func TestLeasesTimersAndMarkersLastNoLongerAfterTheClockWasFast(t *testing.T) {
	log := openLog(t, "")
	listener, err := log.Listen("agent", "", time.Now())
	require.NoError(t, err)
	disappearing, deleted := message(1, "disappearing"), message(2, "deleted")
	disappearing.ExpiresIn = 60
	appendAll(t, log, disappearing, deleted, changeOf(deleted, channels.KindDelete, 3, ""))
	lease := func() string {
		id, err := listener.Lease([]int64{history(t, log, Query{Limit: 1}).Messages[0].Seq}, true)
		require.NoError(t, err)
		return id
	}
	require.NotEmpty(t, lease())
	require.Empty(t, lease())
	putClockBack(t, log.db)

	assert.NotEmpty(t, lease())
	require.NoError(t, log.db.DropStale())
	assert.Equal(t, 1, countRows(t, log.db, fmt.Sprint("entries WHERE expires_at <= ", time.Now().Add(time.Minute).UnixMilli())))
	assert.Equal(t, 2, countRows(t, log.db, fmt.Sprint("entries WHERE expires_at <= ", time.Now().Add(markerTTL).UnixMilli())))
}
