package store

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/markdown"
)

const author channels.UUID = "aaaaaaaa-0000-4000-8000-000000000002"

// finish repeats a job until it has no more to do.
func finish(t *testing.T, job func() (more bool, err error)) {
	t.Helper()
	for more := true; more; {
		var err error
		more, err = job()
		require.NoError(t, err)
	}
}

// Words that differ only at the end are what FTS5 would keep whole, to tell its pages apart.
func TestSearchIndexKeepsNothingOfAnErasedWord(t *testing.T) {
	db, err := Open(Options{Dir: t.TempDir()})
	require.NoError(t, err)
	log, err := db.Account(Daemon{Name: "daemon"})
	require.NoError(t, err)
	var messages, deletes []channels.Message
	var erased []string
	for i := range 1500 {
		m := channels.Message{Kind: channels.KindMessage, Channel: channels.Direct(author), Author: author, Timestamp: channels.Timestamp(1 + i)}
		m.Body.Plain = fmt.Sprintf("code%05d", i)
		messages = append(messages, m)
		if i%2 == 1 {
			deletes = append(deletes, channels.Message{Kind: channels.KindDelete, Channel: m.Channel, Author: author, Timestamp: m.Timestamp + 1e6, Target: m.Subject()})
			erased = append(erased, m.Body.Plain)
		}
	}
	require.NoError(t, log.Append(Batch{Messages: messages}))
	finish(t, db.Index)

	require.NoError(t, log.Append(Batch{Messages: deletes}))
	finish(t, db.Wipe)

	for words, want := range map[string]int{"Code00042!": 1, "code00043": 0} {
		found, err := log.History(Query{Words: words, Limit: 10, Visible: func(channels.Message) bool { return true }})
		require.NoError(t, err)
		assert.Len(t, found.Messages, want, words)
	}
	require.NoError(t, db.Close())
	file, err := os.ReadFile(db.path())
	require.NoError(t, err)
	for _, word := range erased {
		assert.False(t, bytes.Contains(file, []byte(word)), word)
		// The index leaves out what a term shares with the one before it.
		assert.False(t, bytes.Contains(file, []byte(hashTerms(word)[4:12])), "the hash of %s", word)
	}
}

func TestWipeOfALargeLogIsFinishedByTheNextProcess(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(word string) markdown.Text { return markdown.Text{Plain: strings.Repeat(word, 1+random.IntN(150))} }
	m := channels.Message{Kind: channels.KindMessage, Channel: channels.Direct(author), Author: author, Timestamp: 1}
	m.Body.Plain = strings.Repeat("x", wipeChunk*4096) // what follows lies past the first chunk
	messages := []channels.Message{m}
	var changes []channels.Message
	for range 600 {
		m.Timestamp, m.Body = m.Timestamp+1, text("qsecret ")
		change := channels.Message{Kind: channels.KindDelete, Channel: m.Channel, Author: author, Timestamp: m.Timestamp + 1e6, Target: m.Subject()}
		if random.IntN(3) == 0 {
			change.Kind, change.Body = channels.KindEdit, text("replacement ")
		}
		messages, changes = append(messages, m), append(changes, change)
	}
	random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	options := Options{Dir: t.TempDir()}
	db, err := Open(options)
	require.NoError(t, err)
	remnants := func() int {
		file, err := os.ReadFile(db.path())
		require.NoError(t, err)
		return strings.Count(string(file), "qsecret")
	}
	log, err := db.Account(Daemon{Name: "daemon"})
	require.NoError(t, err)
	require.NoError(t, log.Append(Batch{Messages: messages}))
	require.NoError(t, log.Append(Batch{Messages: changes}))
	more, err := db.Wipe()
	require.NoError(t, err)
	require.True(t, more)
	require.NoError(t, db.Close())
	require.Positive(t, remnants(), "SQLite left nothing to wipe")

	db, err = Open(options)
	require.NoError(t, err)
	finish(t, db.Wipe)

	verdict, err := read(db, func(t *tx) string { return value[string](t, "PRAGMA integrity_check") })
	require.NoError(t, err)
	assert.Equal(t, "ok", verdict)
	require.NoError(t, db.Close())
	assert.Zero(t, remnants())
}
