package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/markdown"
)

const author channels.UUID = "aaaaaaaa-0000-4000-8000-000000000002"

// finish repeats a job until it has no more to do.
func finish(t testing.TB, job func() (more bool, err error)) {
	t.Helper()
	for more := true; more; {
		var err error
		more, err = job()
		require.NoError(t, err)
	}
}

// Words that differ only at the end are what FTS5 would keep whole, to tell its pages apart.
func TestSearchIndexKeepsNothingOfAnErasedWord(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	db, err := Open(Options{Dir: t.TempDir()})
	require.NoError(t, err)
	log, err := db.Account("daemon", "")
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

// storeThenErase stores messages and then deletes or edits them all, in an order that makes SQLite move rows between pages.
func storeThenErase(t *testing.T, log *Log, seed uint64, afterEach func()) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 2))
	text := func(word string) markdown.Text { return markdown.Text{Plain: strings.Repeat(word, 1+random.IntN(150))} }
	var messages, changes []channels.Message
	for i := range 600 {
		m := message(channels.Timestamp(i+1), "")
		m.Body = text("qsecret ")
		change := changeOf(m, channels.KindDelete, m.Timestamp+1e6, "")
		if random.IntN(3) == 0 {
			change.Kind, change.Body = channels.KindEdit, text("replacement ")
		}
		messages, changes = append(messages, m), append(changes, change)
	}
	random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	appendAll(t, log, messages...)
	for some := range slices.Chunk(changes, 100) {
		appendAll(t, log, some...)
		afterEach()
	}
}

func countErasedText(t *testing.T, db *DB) (count int) {
	t.Helper()
	for _, suffix := range []string{"", "-wal"} {
		file, err := os.ReadFile(db.path() + suffix)
		if !errors.Is(err, fs.ErrNotExist) {
			require.NoError(t, err)
		}
		count += strings.Count(string(file), "qsecret")
	}
	return count
}

func requireIntegrity(t *testing.T, db *DB) {
	t.Helper()
	result, err := read(db, func(t *tx) string { return value[string](t, "PRAGMA integrity_check") })
	require.NoError(t, err)
	require.Equal(t, "ok", result)
}

func TestErasedTextLeavesTheFilesWithoutAPassOverThem(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for seed := range uint64(4) {
		log := openLog(t, t.TempDir())
		storeThenErase(t, log, seed, func() {
			done, err := log.db.TruncateWAL()
			require.NoError(t, err)
			require.True(t, done)
		})
		assert.Zero(t, countErasedText(t, log.db), "seed %d", seed)

		execute(t, log.db, "UPDATE entries SET seen = true")

		assert.Zero(t, countErasedText(t, log.db), "seed %d: cached pages brought it back", seed)
		requireIntegrity(t, log.db)
	}
}

func TestWipeOfVersion1IsFinishedByTheNextProcess(t *testing.T) {
	options := Options{Dir: t.TempDir()}
	require.NoError(t, createVersion(t, options.Dir, 1).close())
	released, err := sql.Open("sqlite", fileURI(filepath.Join(options.Dir, FileName), commonPragmas))
	require.NoError(t, err)
	_, err = released.Exec(`INSERT INTO accounts (id) VALUES (1);
		INSERT INTO records VALUES (1, '', '', '', 0, zeroblob(?)); -- what follows lies past the first chunk
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
		INSERT INTO records SELECT 1, 'secrets', i, '', 0, replace(hex(zeroblob(1 + i * 7919 % 150)), '00', 'qsecret ') FROM n;
		UPDATE records SET value = '' WHERE book = 'secrets' AND key % 3 = 0;
		UPDATE records SET value = zeroblob(key * 31 % 1500) WHERE book = 'secrets' AND key % 3 = 1;
		UPDATE records SET value = '' WHERE book = 'secrets' AND key % 3 = 2`, wipeChunk*4096)
	require.NoError(t, errors.Join(err, released.Close()))
	db, err := Open(options)
	require.NoError(t, err)
	more, err := db.Wipe()
	require.NoError(t, err)
	require.True(t, more)
	require.NoError(t, db.Close())
	require.Positive(t, countErasedText(t, db), "SQLite left nothing to wipe")

	db, err = Open(options)
	require.NoError(t, err)
	finish(t, db.Wipe)

	requireIntegrity(t, db)
	require.NoError(t, db.Close())
	assert.Zero(t, countErasedText(t, db))
}
