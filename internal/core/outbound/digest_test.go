package outbound_test

import (
	"crypto/sha256"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/attachments"
	"signal-mcpl/internal/core/outbound"
)

func TestDigestIsThatOfTheActionsJSON(t *testing.T) {
	const lookalike = `<"data":"">`
	for _, files := range [][]attachments.File{
		nil,
		{{Name: lookalike, Data: []byte("a")}},
		{{Data: []byte("ab")}, {}, {Data: []byte{}}, {MIME: `\`, Data: make([]byte, 5000), VoiceNote: true}},
	} {
		action := outbound.Action{Verb: outbound.Send, Text: lookalike, Files: files, Key: lookalike}
		want, got := sha256.New(), sha256.New()
		require.NoError(t, json.NewEncoder(want).Encode(action))

		action.Digest(got)

		assert.Equal(t, want.Sum(nil), got.Sum(nil))
	}
}
