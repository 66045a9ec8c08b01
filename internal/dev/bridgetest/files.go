package bridgetest

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func Picture(width, height int) image.Image {
	img := image.NewGray(image.Rect(0, 0, width, height))
	img.Set(0, 0, color.White)
	return img
}

func PNGFile(t *testing.T, width, height int) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, Picture(width, height)))
	return file.Bytes()
}

func JPEGFile(t *testing.T, width, height int) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, Picture(width, height), nil))
	return file.Bytes()
}

func WithFile(file signalsim.Attachment) signalsim.Message {
	return signalsim.Message{From: SenderA, Attachments: []signalsim.Attachment{file}}
}

const (
	HEICFile = "\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic"
	WebpFile = "RIFF\x1a\x00\x00\x00WEBPVP8L\x0d\x00\x00\x00\x2f\x00\x00\x00\x10\x07\x10\x11\x11\x88\x88\xfe\x07\x00"
)

// FilesElsewhere is a daemon whose files the bridge can have only by asking.
func FilesElsewhere(o *signalsim.Options) { o.AttachDir = "" }

// SoleImage returns the one image of some content, and its size by its own bytes.
func SoleImage(t *testing.T, content hostsim.Content) (hostsim.Block, image.Point) {
	t.Helper()
	images := content.OfType("image")
	require.Len(t, images, 1, content.Text())
	header, format, err := image.DecodeConfig(bytes.NewReader(images[0].Data))
	require.NoError(t, err)
	assert.Equal(t, "image/"+format, images[0].MIMEType)
	return images[0], image.Pt(header.Width, header.Height)
}

// BeforeInlining is a daemon that leaves the rest of a long text in a file.
func BeforeInlining(o *signalsim.Options) { o.Version = "0.13.20" }
