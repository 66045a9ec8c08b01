package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
)

// failDisk makes the next write meet a disk fault.
func failDisk(t *testing.T, db *DB) {
	t.Helper()
	require.NoError(t, db.conn.withoutTx(func(t *tx) { t.script("PRAGMA query_only = ON") }))
}

// appendFiller stores so much in another chat that memory would start with nothing earlier.
func appendFiller(t *testing.T, log *Log) {
	t.Helper()
	var later []channels.Message
	for i := range copiedRecent + 1 {
		m := message(channels.Timestamp(1e6+i), "later")
		m.Channel = "another"
		later = append(later, m)
	}
	appendAll(t, log, later...)
}

func TestChangesToMessagesThatMemoryLacksReachTheDisk(t *testing.T) {
	for _, chat := range []channels.ID{direct, group} {
		log := openLog(t, t.TempDir())
		var old []channels.Message
		for i := range 4 {
			m := message(channels.Timestamp(i+1), fmt.Sprint("qsecret ", i))
			m.Channel, m.Attachments = chat, []channels.Attachment{{ID: "file"}}
			old = append(old, m)
		}
		old[3].Body.Plain = "repeated"
		earlierEdit := changeOf(old[1], channels.KindEdit, 10, "qsecret again")
		appendAll(t, log, append(old, earlierEdit)...)
		appendFiller(t, log)
		listener, err := log.Listen("agent", "", time.Now())
		require.NoError(t, err)
		failDisk(t, log.db)

		laterEdit := changeOf(old[1], channels.KindEdit, 12, "edited twice")
		laterEdit.Target.Timestamp = earlierEdit.Timestamp
		for _, m := range []channels.Message{
			changeOf(old[0], channels.KindEdit, 11, "edited"), laterEdit, changeOf(old[2], channels.KindDelete, 13, ""), old[3],
		} {
			appendAll(t, log, m)
		}
		require.Error(t, log.db.Fault())
		finish(t, func() (bool, error) { return log.Prune(copiedRecent) })
		require.True(t, log.db.Recover())

		page := history(t, log, Query{Chat: chat, Limit: 9})
		assert.Equal(t, []string{"edited", "edited twice", "repeated"}, textsOf(page))
		for _, m := range page.Messages {
			assert.Len(t, m.Attachments, 1)
		}
		assert.Equal(t, 3, countRows(t, log.db, fmt.Sprint("queue WHERE consumer = ", listener.consumer)))
		_, err = log.db.TruncateWAL()
		require.NoError(t, err)
		assert.Zero(t, countErasedText(t, log.db))
	}
}

func TestEachOperationWorksOrNamesTheDisk(t *testing.T) {
	const notes Records[string] = "notes"
	log := openLog(t, t.TempDir())
	require.NoError(t, Update(log, func(rt RecordTx) { notes.Put(rt, Record[string]{Key: "kept"}) }))
	appendAll(t, log, message(1, "old"))
	appendFiller(t, log)
	failDisk(t, log.db)
	appendAll(t, log, message(2, "new"))
	errorOf := func(_ any, err error) error { return err }

	for name, err := range map[string]error{
		"reading records":  errorOf(Read(log, notes.All)),
		"changing records": Update(log, func(rt RecordTx) { notes.Delete(rt, "kept") }),
		"a key":            errorOf(log.BeginSend(Send{Channel: direct, Key: "key"}, SendLimits{})),
		"old history":      errorOf(log.History(Query{Chat: direct, Limit: 9, Visible: allVisible})),
		"a search":         errorOf(log.History(Query{Words: "old", Limit: 9, Visible: allVisible})),
		"paging forward":   errorOf(log.History(Query{After: 1, Limit: 9, Visible: allVisible})),
		"a quiet chat":     errorOf(log.Latest([]channels.ID{"quiet"}, allVisible)),
		"unread":           errorOf(log.Unread(direct)),
		"forgetting":       errorOf(log.Forget(direct)),
		"a new token":      errorOf(log.db.AddToken(Token{Name: "new", Hash: []byte{1}})),
		"revoking":         errorOf(log.db.RemoveToken("leaked")),
	} {
		assert.ErrorContains(t, err, "disk", name)
	}
	assert.Equal(t, []string{"later", "new"}, textsOf(history(t, log, Query{Limit: 2})))
	found, err := log.Find(direct, 1)
	require.NoError(t, err)
	require.Len(t, found, 1)
	assert.Equal(t, "old", found[0].Body.Plain)
	begun, err := log.BeginSend(Send{Channel: direct}, SendLimits{})
	require.NoError(t, err)
	assert.NotZero(t, begun.ID)
	_, err = log.Health(nil)
	assert.NoError(t, err)
}
