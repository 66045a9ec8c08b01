package enrich_test

import (
	"bytes"
	"encoding/base64"
	byteorder "encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func photoOf(data []byte) signalsim.Message {
	return WithFile(signalsim.Attachment{ContentType: "image/png", Filename: "photo.png", Data: data})
}

// heavyJPEG is a small picture in a file of a given size.
func heavyJPEG(t *testing.T, size int) []byte {
	t.Helper()
	file := make([]byte, size)
	copy(file, JPEGFile(t, 64, 48))
	return file
}

// hugePNG has a header that claims 144 megapixels.
func hugePNG(t *testing.T) []byte {
	t.Helper()
	file := PNGFile(t, 1, 1)
	byteorder.BigEndian.PutUint32(file[16:], 12000)
	byteorder.BigEndian.PutUint32(file[20:], 12000)
	byteorder.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	return file
}

func TestSidewaysPhotoIsScaledUprightAndTheNoteSaysSo(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		const turnRight = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"

		got := b.Hear(photoOf(slices.Insert(JPEGFile(t, 4000, 40), 2, []byte(turnRight)...)))

		_, size := SoleImage(t, got.Content)
		assert.Equal(t, image.Pt(20, 2000), size)
		assert.Contains(t, got.Text(), "[image attached: photo.png; scaled from 40x4000 to 20x2000]")
	})
}

func TestImageIsScaledToTheOperatorsLimit(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_ATTACH_MAX_BYTES": "10000"}})
		noise := image.NewGray(image.Rect(0, 0, 300, 300))
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
		var file bytes.Buffer
		require.NoError(t, png.Encode(&file, noise))

		got := b.Hear(photoOf(file.Bytes()))

		block, size := SoleImage(t, got.Content)
		assert.LessOrEqual(t, len(block.Data), 10000)
		assert.Equal(t, size.X, size.Y)
		assert.Contains(t, got.Text(), "scaled from 300x300 to ")
	})
}

func TestImageFitsInBase64WhateverTheSetting(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_ATTACH_MAX_BYTES": "20000000"}})

		got := b.Hear(photoOf(heavyJPEG(t, 4_200_000)))

		block, _ := SoleImage(t, got.Content)
		assert.LessOrEqual(t, base64.StdEncoding.EncodedLen(len(block.Data)), 5_000_000)
		assert.Contains(t, got.Text(), "[image attached: photo.png; scaled to fewer bytes, still 64x48]")
	})
}

func TestImageThatAModelWouldRejectNeverReachesItAsOne(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		whole := JPEGFile(t, 400, 300)

		for cause, data := range map[string][]byte{
			"heif-convert":                       []byte(HEICFile),
			"the JPEG is cut off":                whole[:len(whole)/2],
			"12000x12000 is over 100 megapixels": hugePNG(t),
		} {
			got := b.Hear(photoOf(data))
			fetched := b.Call("signal_get_attachment", FileOf(got, 0))

			assert.Len(t, got.Content, 1)
			assert.Contains(t, got.Text(), "[attachment not bridged: photo.png (image/")
			assert.Contains(t, got.Text(), cause)
			assert.Contains(t, fetched.Text(), cause)
			resource := SoleResource(t, fetched)
			assert.Equal(t, data, resource.Blob)
			assert.Equal(t, "application/octet-stream", resource.MIMEType, "a host may show any resource of an image type")
		}
	})
}

func TestSlowPhotoFromAnotherContainerArrivesAndHoldsUpOnlyItsChat(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t, FilesElsewhere).Start(Setup{})
		download := b.Signal.Inject(signalsim.Fault{Method: "getAttachment", Hold: true})
		file := heavyJPEG(t, 3_000_000)
		photo := b.Signal.Emit(photoOf(file))
		sameChat := b.Signal.Emit(signalsim.Text(SenderA, "do you like it?"))
		require.NoError(t, download.Wait(b.Ctx))

		otherChat := b.EmitAndAwait(signalsim.Text(SenderB, "meanwhile"))
		download.Release()

		assert.Equal(t, IDs(otherChat, photo, sameChat), MessageIDs(b.OfferedSoFar()))
		block, _ := SoleImage(t, b.Await(photo).Content)
		assert.True(t, bytes.Equal(file, block.Data))
	})
}

func TestPhotoThatTheDaemonFailedToHandOverCanBeFetchedLater(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t, FilesElsewhere).Start(Setup{})
		b.Signal.Inject(signalsim.Fault{Method: "getAttachment", Status: 500})

		got := b.Hear(photoOf(PNGFile(t, 30, 3000)))
		fetched := b.Call("signal_get_attachment", FileOf(got, 0))

		assert.Empty(t, got.Content.OfType("image"))
		assert.Contains(t, got.Text(), "the daemon did not hand it over; signal_get_attachment tries again]")
		_, size := SoleImage(t, fetched.Content)
		assert.Equal(t, image.Pt(20, 2000), size)
		assert.Contains(t, fetched.Text(), "scaled from 30x3000 to 20x2000")
	})
}

func TestHeavyAlbumIsScaledToArriveWhole(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		album := photoOf(heavyJPEG(t, 3_600_000))
		album.Attachments = slices.Repeat(album.Attachments, 6)

		got := b.Hear(album)

		assert.Len(t, got.Content.OfType("image"), 6)
		assert.Contains(t, got.Text(), "scaled to fewer bytes")
		SoleImage(t, b.Call("signal_get_attachment", FileOf(got, 5)).Content)
	})
}

func TestMessageThatAHostFindsTooLargeComesWithoutItsImages(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Script: hostsim.InTurn(hostsim.Refuse("coalesce_invalid"))})

		got := b.Hear(photoOf(PNGFile(t, 4, 4)))

		assert.Empty(t, got.Content.OfType("image"))
		assert.Contains(t, got.Text(), "[the host refused the images; signal_get_attachment fetches them]")
		SoleImage(t, b.Call("signal_get_attachment", FileOf(got, 0)).Content)
	})
}
