package store

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/short"
)

// withCaption returns a message whose size is not in its body.
func withCaption(timestamp, bytes int) channels.Message {
	m := message(channels.Timestamp(timestamp), "")
	m.Attachments = []channels.Attachment{{Caption: strings.Repeat("x", bytes)}}
	return m
}

func listen(t *testing.T, log *Log) *Listener {
	t.Helper()
	listener, err := log.Listen("agent", "", time.Now())
	require.NoError(t, err)
	return listener
}

func TestReadOfAQueueIsBoundedByAllThatItsEntriesShow(t *testing.T) {
	short.Skip(t)
	large := withCaption(1, maxBatchBytes/2)
	for name, entry := range map[string]func(int) channels.Message{
		"captions": func(i int) channels.Message { return withCaption(i, maxBatchBytes/2) },
		"edits":    func(i int) channels.Message { return changeOf(large, channels.KindEdit, channels.Timestamp(i), "new") },
		"votes":    func(i int) channels.Message { return changeOf(large, channels.KindVote, channels.Timestamp(i), "") },
		"quotes": func(i int) channels.Message {
			m := message(channels.Timestamp(i), "reply")
			m.Quote = &channels.Quote{Ref: large.Subject()}
			return m
		},
	} {
		log := openLog(t, "")
		listener := listen(t, log)
		appendAll(t, log, large, entry(2), entry(3))

		head, _, err := listener.Head(10)

		require.NoError(t, err)
		assert.Equal(t, 2, len(head), name)
	}
}

func TestPageOfHistoryIsBoundedByBytes(t *testing.T) {
	short.Skip(t)
	log := openLog(t, "")
	for i := range 6 {
		appendAll(t, log, withCaption(1+i, maxPageBytes/4))
	}

	page := history(t, log, Query{Limit: 10})

	require.Equal(t, 4, len(page.Messages))
	assert.True(t, page.More)
	rest := history(t, log, Query{Limit: 10, Before: page.Messages[0].Timestamp})
	assert.Equal(t, 2, len(rest.Messages))
	assert.False(t, rest.More)
}

func TestReadOfUndecidedMessagesIsBoundedByBytes(t *testing.T) {
	log := openLog(t, "")
	var batch Batch
	for i := range 3 {
		batch.Undecided = append(batch.Undecided, Undecided{Message: withCaption(1+i, maxBatchBytes/3)})
	}
	require.NoError(t, log.Append(batch))

	oldest, more, err := log.UndecidedFrom("", direct, author, 10)

	require.NoError(t, err)
	assert.Equal(t, 2, len(oldest))
	assert.True(t, more)
}
