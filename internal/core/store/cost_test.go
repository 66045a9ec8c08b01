package store

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/short"
)

var largeLog = flag.Int("large-log", 1_000_000, "how many messages the larger log of BenchmarkEdit has")

// pagesTouched counts the times that a job asks SQLite's cache for a page.
func pagesTouched(t *testing.T, db *DB, job func()) int {
	t.Helper()
	sinceLast := func() (pages int) {
		require.NoError(t, db.conn.sql.Raw(func(c any) error {
			for _, op := range []sqlite.DBStatusOp{sqlite.DBStatusCacheHit, sqlite.DBStatusCacheMiss} {
				count, _, err := c.(sqlite.DBStatus).Status(op, true)
				require.NoError(t, err)
				pages += count
			}
			return nil
		}))
		return pages
	}
	sinceLast()
	job()
	return sinceLast()
}

func ordinary(i int) channels.Message {
	return message(channels.Timestamp(i+1), fmt.Sprintf("an ordinary message about tea, number %d of many", i))
}

func fillLog(t testing.TB, log *Log, messages int) {
	t.Helper()
	var batch []channels.Message
	for i := range messages {
		if batch = append(batch, ordinary(i)); len(batch) == 5000 || i == messages-1 {
			appendAll(t, log, batch...)
			batch = nil
		}
	}
	finish(t, log.db.Index)
}

// costs runs each job on a log with so many messages and sends, of which the older half is erased.
func costs(t *testing.T, size int) map[string]int {
	t.Helper()
	log := openLog(t, t.TempDir())
	db := log.db
	rare := message(1e8, "a rare word")
	rare.Channel, rare.Author = "quiet", "somebody"
	fillLog(t, log, size/2)
	execute(t, db, "UPDATE entries SET content = NULL, expires_at = ?", time.Now().Add(time.Hour).UnixMilli())
	appendAll(t, log, rare)
	fillLog(t, log, size)
	execute(t, db, `INSERT INTO sends (id, account, channel, address, verb, key, digest, process, status, outcome, agent, due)
		SELECT seq - 7200e6, account, channel, channel, 'send', seq, '', '', 'sent', '{}', '', 0 FROM entries;
		INSERT INTO deliveries SELECT account, id, channel, id, 0 FROM sends`)
	var listener *Listener
	recent := func(back int) channels.Message { return ordinary(size - back) }
	stranger := message(2e8, "")
	stranger.Channel, stranger.Author = group, "stranger"
	send := Send{Channel: direct, Address: "address", Verb: "send", Key: "key"}
	errorOf := func(_ any, err error) error { return err }
	add := func(m ...channels.Message) func() error {
		return func() error { return log.Append(Batch{Messages: m}) }
	}
	page := func(q Query) func() error {
		q.Limit, q.Visible = 20, allVisible
		return func() error { return errorOf(log.History(q)) }
	}

	pages := map[string]int{}
	for _, job := range []struct {
		name string
		do   func() error
	}{
		{"listen", func() (err error) { listener, err = log.Listen("agent", "", time.Now()); return err }},
		{"append", add(message(3e8, "new"))},
		{"index", func() error { return errorOf(db.Index()) }},
		{"edit", add(changeOf(recent(size/3), channels.KindEdit, 3e8+1, "edited"))},
		{"delete", add(changeOf(recent(size/4), channels.KindDelete, 3e8+2, ""))},
		{"react", add(changeOf(recent(3), channels.KindReaction, 3e8+3, "x"))},
		{"a stranger's edit", add(changeOf(stranger, channels.KindEdit, 3e8+4, "edited"))},
		{"a safety number", add(channels.Message{Kind: channels.KindSafetyNumber, Channel: rare.Channel, Author: rare.Author, Timestamp: 3e8 + 5})},
		{"a chat's number", func() error { return log.Append(Batch{Chats: []channels.Chat{{ID: direct, Number: "+12025550101"}}}) }},
		{"a receipt", func() error {
			return log.Append(Batch{Receipts: []ReceivedReceipt{{From: author, Messages: []channels.Timestamp{1}}}})
		}},
		{"settle", func() error {
			return errorOf(listener.Settle(Results{Accepted: []int64{history(t, log, Query{Limit: 1}).Messages[0].Seq}, Receipts: true}))
		}},
		{"reindex", func() error { return errorOf(db.Index()) }},
		{"the latest page", page(Query{})},
		{"a chat's page", page(Query{Chat: direct})},
		{"a quiet chat's page", page(Query{Chat: rare.Channel})},
		{"a sender's page", page(Query{Authors: []channels.UUID{rare.Author}})},
		{"the first page", page(Query{Chat: direct, Before: ordinary(size/2 + 5).Timestamp})},
		{"after an id", page(Query{Chat: direct, After: 1})},
		{"one message", page(Query{ID: recent(9).Timestamp})},
		{"an unknown message", page(Query{ID: 9e8})},
		{"after a time", page(Query{After: nowID() + day})},
		{"a common word", page(Query{Words: "tea"})},
		{"a rare word", page(Query{Words: "rare"})},
		{"find", func() error { return errorOf(log.Find(direct, recent(9).Timestamp)) }},
		{"latest", func() error { return errorOf(log.Latest([]channels.ID{direct, rare.Channel}, allVisible)) }},
		{"unread", func() error { return errorOf(log.Unread(rare.Channel)) }},
		{"a poll", func() error { return errorOf(log.PollState(direct, recent(9).Subject())) }},
		{"edits", func() error { return errorOf(log.CountEdits(direct, recent(9).Subject())) }},
		{"a send", func() error {
			begun, err := log.BeginSend(send, SendLimits{PerMinute: 10})
			require.NoError(t, err)
			send.ID, send.Status, send.Outcome = begun.ID, "sent", []byte("{}")
			require.NoError(t, log.RecordSent(message(4e8, "sent")))
			return log.FinishSend(send, []Part{{Timestamp: 4e8, Reached: []channels.UUID{author}}})
		}},
		{"a key", func() error { return errorOf(log.FindByKey(send)) }},
		{"parts", func() error { return errorOf(log.PartsWith(direct, 4e8)) }},
		{"unknown sends", func() error { return errorOf(log.CountUnknown(direct, "send")) }},
		{"sending", func() error { return errorOf(log.Sending(direct)) }},
		{"an echo", func() error {
			return errorOf(Read(log, func(rt RecordTx) bool {
				return rt.MayBeEcho(channels.Message{Channel: direct, Origin: channels.FromPhone})
			}))
		}},
		{"numbers", func() error { _, _, err := log.NumbersWrittenTo(); return err }},
		{"the sent log", func() error { return errorOf(log.SendsWithProgress(20, func(Send) bool { return true })) }},
		{"chats", func() error { return errorOf(log.ChatsSince(0)) }},
		{"status", func() error { return errorOf(log.Status()) }},
		{"health", func() error { return errorOf(log.Health(nil)) }},
		{"retry", func() error { return errorOf(log.Retry()) }},
		{"adopt", func() error { return errorOf(log.AdoptUndecided("reader")) }},
		{"identify", func() error {
			return errorOf(log.Identify("daemon", channels.Person{UUID: "self", Number: "+12025550100"}))
		}},
		{"nothing to expire", func() error { return errorOf(db.Expire()) }},
		{"forget", func() error {
			finish(t, func() (bool, error) { erased, err := log.Forget(rare.Channel); return erased > 0, err })
			return nil
		}},
		{"prune", func() error { return errorOf(log.Prune(size - 10)) }},
		{"wipe", func() error { return errorOf(db.Wipe()) }},
		{"dead processes", db.removeDeadProcesses},
		{"drop stale", db.DropStale},
	} {
		pages[job.name] = pagesTouched(t, db, func() { require.NoError(t, job.do(), job.name) })
	}
	execute(t, db, "UPDATE entries SET expires_at = 1 WHERE content IS NOT NULL")
	expiring := countRows(t, db, "entries WHERE expires_at = 1")
	pages["each of many expiries"] = pagesTouched(t, db, func() { finish(t, db.Expire) }) / expiring
	return pages
}

func TestNoJobCostsMoreInALogTenTimesTheSize(t *testing.T) {
	short.SkipVolume(t)
	t.Parallel()
	usual, tenfold := costs(t, 400), costs(t, 4000)
	for job, pages := range usual {
		// Trees get a level deeper, and the search index has more segments.
		assert.LessOrEqual(t, tenfold[job], 2*pages+10, "%s touched %d pages, then %d", job, pages, tenfold[job])
	}
}

func TestErasingLongMessagesTakesOneATransaction(t *testing.T) {
	log := openLog(t, "")
	for i := range 3 {
		appendAll(t, log, message(channels.Timestamp(i+1), strings.Repeat("word ", eraseBytes/4)))
	}

	var steps []int
	for !slices.Contains(steps, 0) {
		erased, err := log.Forget(direct)
		require.NoError(t, err)
		steps = append(steps, erased)
	}

	assert.Equal(t, []int{1, 1, 1, 0}, steps)
}

// BenchmarkEdit counts all that an edit causes, until its old text has left the files.
func BenchmarkEdit(b *testing.B) {
	for _, size := range []int{1000, *largeLog} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			log := openLog(b, b.TempDir())
			fillLog(b, log, size)
			_, err := log.db.TruncateWAL()
			require.NoError(b, err)
			for i := 0; b.Loop(); i++ {
				appendAll(b, log, changeOf(ordinary(i*7919%size), channels.KindEdit, channels.Timestamp(1e9+i), fmt.Sprint("corrected ", i)))
				finish(b, log.db.Index)
				finish(b, log.db.Wipe)
				_, err := log.db.TruncateWAL()
				require.NoError(b, err)
			}
		})
	}
}
