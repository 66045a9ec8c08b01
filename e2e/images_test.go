package e2e

import (
	"bytes"
	"encoding/base64"
	byteorder "encoding/binary"
	"hash/crc32"
	"image"
	"image/gif"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

const (
	heicFile = "\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic"
	webpFile = "RIFF\x1a\x00\x00\x00WEBPVP8L\x0d\x00\x00\x00\x2f\x00\x00\x00\x10\x07\x10\x11\x11\x88\x88\xfe\x07\x00"
)

// filesElsewhere is a daemon whose files the bridge can have only by asking.
func filesElsewhere(o *signalsim.Options) { o.AttachDir = "" }

func photoOf(data []byte) signalsim.Message {
	return withFile(signalsim.Attachment{ContentType: "image/png", Filename: "photo.png", Data: data})
}

// heavyJPEG is a small picture in a file of a given size.
func heavyJPEG(t *testing.T, size int) []byte {
	t.Helper()
	file := make([]byte, size)
	copy(file, jpegFile(t, 64, 48))
	return file
}

// hugePNG has a header that claims 144 megapixels.
func hugePNG(t *testing.T) []byte {
	t.Helper()
	file := pngFile(t, 1, 1)
	byteorder.BigEndian.PutUint32(file[16:], 12000)
	byteorder.BigEndian.PutUint32(file[20:], 12000)
	byteorder.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	return file
}

// soleImage returns the one image of some content, and its size by its own bytes.
func soleImage(t *testing.T, content hostsim.Content) (hostsim.Block, image.Point) {
	t.Helper()
	images := content.OfType("image")
	require.Len(t, images, 1, content.Text())
	header, format, err := image.DecodeConfig(bytes.NewReader(images[0].Data))
	require.NoError(t, err)
	assert.Equal(t, "image/"+format, images[0].MIMEType)
	return images[0], image.Pt(header.Width, header.Height)
}

func TestAlbumOfEveryFormatArrivesUntouchedAndInOrder(t *testing.T) {
	b := newWorld(t).start(setup{})
	var gifFile bytes.Buffer
	require.NoError(t, gif.Encode(&gifFile, picture(4, 4), nil))
	album := hostsim.Content{
		{Type: "image", MIMEType: "image/jpeg", Data: jpegFile(t, 4, 4)},
		{Type: "image", MIMEType: "image/png", Data: pngFile(t, 2000, 4)},
		{Type: "image", MIMEType: "image/gif", Data: gifFile.Bytes()},
		{Type: "image", MIMEType: "image/webp", Data: []byte(webpFile)},
	}

	got := b.hear(signalsim.Message{From: senderA, Attachments: each(album, func(block hostsim.Block) signalsim.Attachment {
		return signalsim.Attachment{ContentType: "application/octet-stream", Data: block.Data}
	})})

	assert.Equal(t, album, got.Content.OfType("image"))
	assert.Contains(t, got.Tags, "chat:has-image")
	assert.NotContains(t, got.Tags, "chat:has-file")
	assert.NotContains(t, got.Text(), "scaled")
}

func TestSidewaysPhotoIsScaledUprightAndTheNoteSaysSo(t *testing.T) {
	b := newWorld(t).start(setup{})
	const turnRight = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"

	got := b.hear(photoOf(slices.Insert(jpegFile(t, 4000, 40), 2, []byte(turnRight)...)))

	_, size := soleImage(t, got.Content)
	assert.Equal(t, image.Pt(20, 2000), size)
	assert.Contains(t, got.Text(), "[image attached: photo.png; scaled from 40x4000 to 20x2000]")
}

func TestImageIsScaledToTheOperatorsLimit(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_ATTACH_MAX_BYTES": "10000"}})
	noise := image.NewGray(image.Rect(0, 0, 300, 300))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, noise))

	got := b.hear(photoOf(file.Bytes()))

	block, size := soleImage(t, got.Content)
	assert.LessOrEqual(t, len(block.Data), 10000)
	assert.Equal(t, size.X, size.Y)
	assert.Contains(t, got.Text(), "scaled from 300x300 to ")
}

func TestImageFitsInBase64WhateverTheSetting(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_ATTACH_MAX_BYTES": "20000000"}})

	got := b.hear(photoOf(heavyJPEG(t, 4_200_000)))

	block, _ := soleImage(t, got.Content)
	assert.LessOrEqual(t, base64.StdEncoding.EncodedLen(len(block.Data)), 5_000_000)
	assert.Contains(t, got.Text(), "[image attached: photo.png; scaled to fewer bytes, still 64x48]")
}

func TestImageThatAModelWouldRejectNeverReachesItAsOne(t *testing.T) {
	b := newWorld(t).start(setup{})
	whole := jpegFile(t, 400, 300)

	for cause, data := range map[string][]byte{
		"image/heic is not JPEG, PNG, GIF or WebP": []byte(heicFile),
		"the JPEG is cut off":                      whole[:len(whole)/2],
		"12000x12000 is over 100 megapixels":       hugePNG(t),
	} {
		got := b.hear(photoOf(data))
		fetched := b.call("signal_get_attachment", fileOf(got, 0))

		assert.Len(t, got.Content, 1)
		assert.Contains(t, got.Text(), "[attachment not bridged: photo.png (image/")
		assert.Contains(t, got.Text(), cause)
		assert.Contains(t, fetched.Text(), cause)
		resource := soleResource(t, fetched)
		assert.Equal(t, data, resource.Blob)
		assert.Equal(t, "application/octet-stream", resource.MIMEType, "a host may show any resource of an image type")
	}
}

func TestSlowPhotoFromAnotherContainerArrivesAndHoldsUpOnlyItsChat(t *testing.T) {
	b := newWorld(t, filesElsewhere).start(setup{})
	download := b.signal.Inject(signalsim.Fault{Method: "getAttachment", Hold: true})
	file := heavyJPEG(t, 3_000_000)
	photo := b.signal.Emit(photoOf(file))
	sameChat := b.signal.Emit(signalsim.Text(senderA, "do you like it?"))
	require.NoError(t, download.Wait(b.ctx))

	otherChat := b.written(signalsim.Text(senderB, "meanwhile"))
	download.Release()

	assert.Equal(t, ids(otherChat, photo, sameChat), messageIDs(b.settle()))
	block, _ := soleImage(t, b.await(photo).Content)
	assert.True(t, bytes.Equal(file, block.Data))
}

func TestPhotoThatTheDaemonFailedToHandOverCanBeFetchedLater(t *testing.T) {
	b := newWorld(t, filesElsewhere).start(setup{})
	b.signal.Inject(signalsim.Fault{Method: "getAttachment", Status: 500})

	got := b.hear(photoOf(pngFile(t, 30, 3000)))
	fetched := b.call("signal_get_attachment", fileOf(got, 0))

	assert.Empty(t, got.Content.OfType("image"))
	assert.Contains(t, got.Text(), "the daemon did not hand it over; signal_get_attachment tries again]")
	_, size := soleImage(t, fetched.Content)
	assert.Equal(t, image.Pt(20, 2000), size)
	assert.Contains(t, fetched.Text(), "scaled from 30x3000 to 20x2000")
}

func TestImagesPastWhatOneMessageHoldsAreFetchedOneByOne(t *testing.T) {
	b := newWorld(t).start(setup{})
	album := photoOf(heavyJPEG(t, 3_600_000))
	album.Attachments = slices.Repeat(album.Attachments, 6)

	got := b.hear(album)

	assert.Len(t, got.Content.OfType("image"), 5)
	assert.Contains(t, got.Text(), "(image/jpeg, 3600000b); too many images for one message]")
	soleImage(t, b.call("signal_get_attachment", fileOf(got, 5)).Content)
}

func TestMessageThatAHostFindsTooLargeComesWithoutItsImages(t *testing.T) {
	b := newWorld(t).start(setup{script: hostsim.InTurn(hostsim.Refuse("coalesce_invalid"))})

	got := b.hear(photoOf(pngFile(t, 4, 4)))

	assert.Empty(t, got.Content.OfType("image"))
	assert.Contains(t, got.Text(), "[the host refused the images; signal_get_attachment fetches them]")
	soleImage(t, b.call("signal_get_attachment", fileOf(got, 0)).Content)
}
