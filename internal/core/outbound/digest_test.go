package outbound_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/attachments"
	"signal-mcpl/internal/core/outbound"
)

func TestDigestIsThatOfTheActionsJSON(t *testing.T) {
	const lookalike = `<"data":"">`
	dir := t.TempDir()
	path := filepath.Join(dir, "a.txt")
	require.NoError(t, os.WriteFile(path, []byte("on the disk"), 0o600))
	opened, err := attachments.OpenWithin([]string{dir}, path, 100)
	require.NoError(t, err)
	defer opened.Close()
	for _, files := range [][]attachments.File{
		nil,
		{opened, {Data: []byte("a")}, opened},
		{{Name: lookalike, Data: []byte("a")}},
		{{Data: []byte("ab")}, {}, {Data: []byte{}}, {MIME: `\`, Data: make([]byte, 5000), VoiceNote: true}},
	} {
		action := outbound.Action{Verb: outbound.Send, Text: lookalike, Files: files, Key: lookalike}
		loaded := action
		loaded.Files = nil
		for _, file := range files {
			if file.Name == opened.Name {
				file.Data = []byte("on the disk")
			}
			loaded.Files = append(loaded.Files, file)
		}
		want := sha256.New()
		require.NoError(t, json.NewEncoder(want).Encode(loaded))

		got, err := action.Digest(sha256.New())

		require.NoError(t, err)
		assert.Equal(t, hex.EncodeToString(want.Sum(nil)), got)
	}
}
