package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestImageTakesItsTypeFromItsBytes(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	file := PNGFile(t, 40, 30)

	got := b.Hear(WithFile(signalsim.Attachment{ContentType: "image/jpeg", Filename: "score.jpg", Data: file}))

	images := got.Content.OfType("image")
	require.Len(t, images, 1)
	assert.Equal(t, "image/png", images[0].MIMEType)
	assert.Equal(t, file, images[0].Data)
	assert.Contains(t, got.Text(), "[image attached: score.jpg]")
	assert.Contains(t, got.Tags, "chat:has-image")
}
