package e2e

import (
	"bytes"
	"image/gif"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestAlbumOfEveryFormatArrivesUntouchedAndInOrder(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	var gifFile bytes.Buffer
	require.NoError(t, gif.Encode(&gifFile, Picture(4, 4), nil))
	album := hostsim.Content{
		{Type: "image", MIMEType: "image/jpeg", Data: JPEGFile(t, 4, 4)},
		{Type: "image", MIMEType: "image/png", Data: PNGFile(t, 2000, 4)},
		{Type: "image", MIMEType: "image/gif", Data: gifFile.Bytes()},
		{Type: "image", MIMEType: "image/webp", Data: []byte(WebpFile)},
	}

	got := b.Hear(signalsim.Message{From: SenderA, Attachments: Each(album, func(block hostsim.Block) signalsim.Attachment {
		return signalsim.Attachment{ContentType: "application/octet-stream", Data: block.Data}
	})})

	assert.Equal(t, album, got.Content.OfType("image"))
	assert.Contains(t, got.Tags, "chat:has-image")
	assert.NotContains(t, got.Tags, "chat:has-file")
	assert.NotContains(t, got.Text(), "scaled")
}
