package enrich_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"image"
	"image/png"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestHEICIsAnUprightPicture(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		NeedPrograms(t, "heif-enc", "heif-convert")
		b := NewWorld(t).Start(Setup{})
		const turnRight = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
		sideways := b.WriteFile("in.jpg", string(slices.Insert(JPEGFile(t, 128, 64), 2, []byte(turnRight)...)))

		got := b.Hear(fileOf("image/heic", "photo.heic", outputFileOf(t, "photo.heic", "heif-enc", sideways, "-o")))

		_, size := SoleImage(t, got.Content)
		assert.Equal(t, image.Pt(64, 128), size)
	})
}

func TestStickerIsAPicture(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		sticker := signalsim.Sticker{PackID: "ab12", ID: 3}
		b.Signal.SetSticker(sticker, PNGFile(t, 51, 50))

		got := b.Hear(signalsim.Message{From: SenderA, Sticker: &sticker})
		missing := b.Hear(signalsim.Message{From: SenderA, Sticker: &signalsim.Sticker{PackID: "ab12", ID: 4}})

		_, size := SoleImage(t, got.Content)
		assert.Equal(t, image.Pt(51, 50), size)
		SoleImage(t, b.Call("signal_get_attachment", FileOf(got, 0)).Content)
		assert.Contains(t, missing.Text(), "the file is missing]\n[sticker]")
	})
}

func TestQuotedPictureCanBeSeen(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		asking := func(author signalsim.Person, timestamp int64) signalsim.Message {
			thumbnail := &signalsim.Attachment{ContentType: "image/jpeg", Data: JPEGFile(t, 20, 15)}
			return signalsim.Message{From: SenderA, Text: "what is this?", Quote: &signalsim.Quote{
				Author: author, Timestamp: timestamp, Files: []signalsim.QuotedFile{{ContentType: "image/png", Thumbnail: thumbnail}},
			}}
		}

		unknown := b.Hear(asking(SenderB, 1790000000000))
		stored := b.Hear(asking(SenderA, b.EmitAndAwait(photoOf(PNGFile(t, 40, 30)))))

		_, size := SoleImage(t, unknown.Content)
		assert.Equal(t, image.Pt(20, 15), size)
		SoleImage(t, b.Call("signal_get_attachment", FileOf(unknown, 0)).Content)
		assert.Contains(t, stored.Text(), "[the quoted message has a file; signal_get_attachment fetches it by that id]")
	})
}

func TestPictureOnWhichAProcessDiedIsNotDecodedAgain(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.EditLog(`INSERT INTO records (account, book, key, channel, due, value) SELECT id, 'jobs', ?, ?, 0, '"dead"' FROM accounts`,
			fmt.Sprintf("%.16x", sha256.Sum256([]byte("picture fatal.png"))), DM(SenderA))
		var file bytes.Buffer
		require.NoError(t, png.Encode(&file, image.NewNRGBA64(image.Rect(0, 0, 1500, 1500))))

		got := b.Hear(WithFile(signalsim.Attachment{ContentType: "image/png", ID: "fatal.png", Data: file.Bytes()}))

		assert.Empty(t, got.Content.OfType("image"))
		assert.Contains(t, got.Text(), "the bridge died while working on it")
		assert.Empty(t, b.Call("signal_get_attachment", FileOf(got, 0)).Content.OfType("image"))
	})
}

func TestDeliveredPicturesLeaveTheBudget(t *testing.T) {
	short.SkipVolume(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		photo := photoOf(heavyJPEG(t, 3_700_000))

		for range 15 {
			assert.Len(t, b.Hear(photo).Content.OfType("image"), 1)
		}
	})
}
