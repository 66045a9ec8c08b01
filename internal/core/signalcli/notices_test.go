package signalcli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
)

func TestWhatAPhoneShowsOfAnEnvelopeIsInItsText(t *testing.T) {
	reader := channels.Reader{Name: func(channels.ID) string { return "A" }}
	for content, want := range map[string]string{
		`"dataMessage":{"payment":{"note":"rent"}}`:                         "[payment notice: rent]",
		`"dataMessage":{"isExpirationUpdate":true,"expiresInSeconds":3600}`: "[timer] A set messages to disappear after 1h",
		`"dataMessage":{"isExpirationUpdate":true}`:                         "[timer] A turned disappearing messages off",
		`"storyMessage":{"textAttachment":{"text":"at the lake"}}`:          "[story] A posted a story, which is not bridged",
		`"dataMessage":{"contacts":[{"name":{"prefix":"Dr","family":"B","nickname":"Bee"},"phone":[{"value":"1","type":"WORK"}],` +
			`"email":[{"value":"b@x.example","type":"CUSTOM","label":"club"}],"address":[{"street":"1 Main St","city":"Town"}]}]}`: "" +
			"[shared contact: Dr B, 1 (work), b@x.example (club), 1 Main St Town, called Bee]",
		`"dataMessage":{"contacts":[{"name":{"given":"B"},"avatar":{"attachment":{"id":"a"},"isProfile":false}}]}`: "" +
			"[shared contact: B; its photo is not bridged]",
		`"dataMessage":{"message":"a","previews":[{"url":"https://x.example","image":{"id":"a"}},{"url":"https://y.example","image":null}]}`: "" +
			"[link preview: https://x.example; its picture is not bridged]\n[link preview: https://y.example]",
	} {
		e, err := parseEvent([]byte(`{"envelope":{"sourceUuid":"a11ce000-1b2c-4d3e-8f40-000000000101","timestamp":1,` + content + `}}`))

		require.NoError(t, err)
		require.NotNil(t, e.Message, content)
		assert.Contains(t, reader.Text(*e.Message), want)
	}
}
