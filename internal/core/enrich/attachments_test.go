package enrich_test

import (
	"bytes"
	"image"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestOversizedImageIsScaled(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		got := b.Hear(WithFile(signalsim.Attachment{ContentType: "image/png", Filename: "tall.png", Data: PNGFile(t, 30, 3000)}))

		images := got.Content.OfType("image")
		require.Len(t, images, 1)
		size, _, err := image.DecodeConfig(bytes.NewReader(images[0].Data))
		require.NoError(t, err)
		assert.Equal(t, image.Pt(20, 2000), image.Pt(size.Width, size.Height))
	})
}

func TestOtherFilesBecomeNotes(t *testing.T) {
	t.Parallel()
	photo := signalsim.Attachment{ContentType: "image/png", Filename: "photo.png", Data: PNGFile(t, 40, 30)}
	for name, tc := range map[string]struct {
		file signalsim.Attachment
		env  Settings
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
		"images turned off":    {photo, Settings{"SIGNAL_ATTACH_MAX_BYTES": "0"}, "not bridged: photo.png"},
		"image that can't fit": {photo, Settings{"SIGNAL_ATTACH_MAX_BYTES": "20"}, "not bridged: photo.png"},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Env: tc.env})

			got := b.Hear(WithFile(tc.file))

			assert.Empty(t, got.Content.OfType("image"))
			assert.Contains(t, got.Text(), tc.note)
		})
	}
}

func TestAttachmentIDStaysInItsFolder(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		file := PNGFile(t, 40, 30)
		outside := b.WriteFile("private.png", string(file))
		relative, err := filepath.Rel(b.AttachDir, outside)
		require.NoError(t, err)

		for _, attachmentID := range []string{outside, relative} {
			got := b.Hear(WithFile(signalsim.Attachment{ContentType: "image/png", Filename: "photo.png", ID: attachmentID, Size: len(file)}))

			assert.Empty(t, got.Content.OfType("image"), attachmentID)
			assert.Contains(t, got.Text(), "not bridged: photo.png", attachmentID)
		}
	})
}

func TestAttachmentFolderDefaultsToTheDaemons(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		dir := filepath.Join(w.Home, ".local", "share", "signal-cli", "attachments")
		file := PNGFile(t, 40, 30)
		b := w.Start(Setup{Env: Settings{"SIGNAL_ATTACH_DIR": Unset}})
		// The daemon makes the folder only when the first file arrives.
		require.NoError(t, os.MkdirAll(dir, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "abc.png"), file, 0o600))

		got := b.Hear(WithFile(signalsim.Attachment{ContentType: "image/png", ID: "abc.png", Size: len(file)}))

		assert.Len(t, got.Content.OfType("image"), 1)
	})
}
