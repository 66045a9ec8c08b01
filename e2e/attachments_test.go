package e2e

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

func picture(width, height int) image.Image {
	img := image.NewGray(image.Rect(0, 0, width, height))
	img.Set(0, 0, color.White)
	return img
}

func pngFile(t *testing.T, width, height int) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, picture(width, height)))
	return file.Bytes()
}

func jpegFile(t *testing.T, width, height int) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, picture(width, height), nil))
	return file.Bytes()
}

func withFile(file signalsim.Attachment) signalsim.Message {
	return signalsim.Message{From: senderA, Attachments: []signalsim.Attachment{file}}
}

func TestImageTakesItsTypeFromItsBytes(t *testing.T) {
	b := newWorld(t).start(setup{})
	file := pngFile(t, 40, 30)

	got := b.hear(withFile(signalsim.Attachment{ContentType: "image/jpeg", Filename: "score.jpg", Data: file}))

	images := got.Content.OfType("image")
	require.Len(t, images, 1)
	assert.Equal(t, "image/png", images[0].MIMEType)
	assert.Equal(t, file, images[0].Data)
	assert.Contains(t, got.Text(), "[image attached: score.jpg]")
	assert.Contains(t, got.Tags, "chat:has-image")
}

func TestOversizedImageIsScaled(t *testing.T) {
	b := newWorld(t).start(setup{})

	got := b.hear(withFile(signalsim.Attachment{ContentType: "image/png", Filename: "tall.png", Data: pngFile(t, 30, 3000)}))

	images := got.Content.OfType("image")
	require.Len(t, images, 1)
	size, _, err := image.DecodeConfig(bytes.NewReader(images[0].Data))
	require.NoError(t, err)
	assert.Equal(t, image.Pt(20, 2000), image.Pt(size.Width, size.Height))
}

func TestOtherFilesBecomeNotes(t *testing.T) {
	photo := signalsim.Attachment{ContentType: "image/png", Filename: "photo.png", Data: pngFile(t, 40, 30)}
	for name, tc := range map[string]struct {
		file signalsim.Attachment
		env  settings
		note string
	}{
		"document": {
			file: signalsim.Attachment{ContentType: "application/pdf", Filename: "parts.pdf", Data: []byte("%PDF-1.7\n")},
			note: "[attachment not bridged: parts.pdf (application/pdf, 9b)]",
		},
		"text posing as an image": {
			file: signalsim.Attachment{ContentType: "image/png", Filename: "fake.png", Data: []byte("not a picture")},
			note: "not bridged: fake.png",
		},
		"failed download": {
			file: signalsim.Attachment{ContentType: "image/png", Filename: "lost.png", Size: 1000},
			note: "not bridged: lost.png",
		},
		"images turned off":    {photo, settings{"SIGNAL_ATTACH_MAX_BYTES": "0"}, "not bridged: photo.png"},
		"image that can't fit": {photo, settings{"SIGNAL_ATTACH_MAX_BYTES": "20"}, "not bridged: photo.png"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{env: tc.env})

			got := b.hear(withFile(tc.file))

			assert.Empty(t, got.Content.OfType("image"))
			assert.Contains(t, got.Text(), tc.note)
		})
	}
}

func TestAttachmentIDStaysInItsFolder(t *testing.T) {
	b := newWorld(t).start(setup{})
	file := pngFile(t, 40, 30)
	outside := b.writeFile("private.png", string(file))
	relative, err := filepath.Rel(b.attachDir, outside)
	require.NoError(t, err)

	for _, attachmentID := range []string{outside, relative} {
		got := b.hear(withFile(signalsim.Attachment{ContentType: "image/png", Filename: "photo.png", ID: attachmentID, Size: len(file)}))

		assert.Empty(t, got.Content.OfType("image"), attachmentID)
		assert.Contains(t, got.Text(), "not bridged: photo.png", attachmentID)
	}
}

func TestAttachmentFolderDefaultsToTheDaemons(t *testing.T) {
	w := newWorld(t)
	dir := filepath.Join(w.home, ".local", "share", "signal-cli", "attachments")
	file := pngFile(t, 40, 30)
	b := w.start(setup{env: settings{"SIGNAL_ATTACH_DIR": unset}})
	// The daemon makes the folder only when the first file arrives.
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "abc.png"), file, 0o600))

	got := b.hear(withFile(signalsim.Attachment{ContentType: "image/png", ID: "abc.png", Size: len(file)}))

	assert.Len(t, got.Content.OfType("image"), 1)
}
