package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/short"
)

func TestRecordsAreBoundedOnlyInMemory(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	const notes Records[string] = "note"
	large := strings.Repeat("x", 1<<20-len(`""`))
	put := func(log *Log, key, text string) error {
		return Update(log, func(tx RecordTx) { notes.Put(tx, Record[string]{Key: key, Value: text}) })
	}
	memory, disk := openLog(t, ""), openLog(t, t.TempDir())
	for i := range maxMemoryRecordBytes >> 20 {
		require.NoError(t, put(memory, fmt.Sprint(i), large))
		require.NoError(t, put(disk, fmt.Sprint(i), large))
	}

	assert.NoError(t, put(disk, "more", large))
	assert.ErrorContains(t, put(memory, "more", large), "SIGNAL_PERSIST")
	assert.NoError(t, put(memory, "small", "a command"))
	assert.NoError(t, put(memory, "0", large+"changed"))
	require.NoError(t, Update(memory, notes.Clear))
	assert.NoError(t, put(memory, "more", large))
}
