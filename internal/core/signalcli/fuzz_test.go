package signalcli

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
)

// FuzzParseEvent checks that an envelope is either refused without being quoted,
// or becomes a message that can be stored and shown.
func FuzzParseEvent(f *testing.F) {
	samples, err := os.ReadFile("../../../testdata/envelopes.jsonl")
	require.NoError(f, err)
	for line := range bytes.Lines(samples) {
		var sample struct{ Data json.RawMessage }
		require.NoError(f, json.Unmarshal(line, &sample))
		f.Add([]byte(sample.Data))
	}
	f.Add([]byte(`{"exception":{"type":"NullPointerException","message":"x"},"envelope":{"sourceUuid":null,"timestamp":1}}`))
	f.Add([]byte(`{"envelope":`))
	reader := channels.Reader{Name: func(channels.ID) string { return "Name" }}

	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := parseEvent(data)
		if err != nil {
			require.Equal(t, errMalformed, err)
			return
		}
		if e.Chat.ID != "" {
			parsed, err := channels.ParseID(string(e.Chat.ID))
			require.NoError(t, err)
			assert.Equal(t, e.Chat.ID, parsed)
		}
		m := e.Message
		if m == nil {
			return
		}
		assert.Positive(t, m.Timestamp)
		assert.GreaterOrEqual(t, m.ExpiresIn, 0)
		assert.Equal(t, e.Sender.UUID, m.Author)
		assert.Equal(t, e.Chat.ID, m.Channel)

		stored, err := json.Marshal(m.Content)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(stored, new(channels.Content)))

		text := reader.Text(*m)
		assert.True(t, utf8.ValidString(text), "%q", text)
		for _, line := range strings.Split(text, "\n")[1:] {
			assert.Regexp(t, `^(  |\[)`, line, "a sender started a line of %q", text)
		}
	})
}
