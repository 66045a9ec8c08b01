package store

import (
	"testing"

	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
)

var direct = channels.Direct(author)

const group channels.ID = "signal:group:Z3JvdXA="

func openLog(t testing.TB, dir string) *Log {
	t.Helper()
	db, err := Open(Options{Dir: dir, OnFault: func(error) {}})
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	log, err := db.Account("daemon", "")
	require.NoError(t, err)
	return log
}

func message(timestamp channels.Timestamp, text string) channels.Message {
	m := channels.Message{Kind: channels.KindMessage, Channel: direct, Author: author, Timestamp: timestamp}
	m.Body.Plain = text
	return m
}

// changeOf returns the author's edit, delete or reaction.
func changeOf(m channels.Message, kind channels.Kind, timestamp channels.Timestamp, text string) channels.Message {
	change := channels.Message{Kind: kind, Channel: m.Channel, Author: m.Author, Timestamp: timestamp, Target: m.Subject()}
	if kind == channels.KindReaction {
		change.Emoji = text
	} else {
		change.Body.Plain = text
	}
	return change
}

func appendAll(t testing.TB, log *Log, messages ...channels.Message) {
	t.Helper()
	require.NoError(t, log.Append(Batch{Messages: messages}))
}

func execute(t testing.TB, db *DB, statements string, args ...any) {
	t.Helper()
	require.NoError(t, db.update(func(t *tx) { t.script(statements, args...) }))
}

func allVisible(channels.Message) bool { return true }

func history(t testing.TB, log *Log, q Query) Page {
	t.Helper()
	q.Visible = allVisible
	page, err := log.History(q)
	require.NoError(t, err)
	return page
}

func textsOf(page Page) []string {
	texts := []string{}
	for _, m := range page.Messages {
		texts = append(texts, m.Body.Plain)
	}
	return texts
}
