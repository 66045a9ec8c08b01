package attachments_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/attachments"
)

func pngClaiming(t *testing.T, width, height uint32, depth, colorType, interlace byte) []byte {
	file := asPNG(t, image.NewGray(image.Rect(0, 0, 1, 1)))
	binary.BigEndian.PutUint32(file[16:], width)
	binary.BigEndian.PutUint32(file[20:], height)
	file[24], file[25], file[28] = depth, colorType, interlace
	binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	return file
}

func jpegClaiming(t *testing.T, width, height uint16, marker, sampling byte) []byte {
	file := asJPEG(t, noise(16, 16))
	start := bytes.Index(file, []byte{0xFF, 0xC0})
	require.Positive(t, start)
	frame := file[start:]
	frame[1], frame[11] = marker, sampling
	binary.BigEndian.PutUint16(frame[5:], height)
	binary.BigEndian.PutUint16(frame[7:], width)
	return file
}

func TestPicturesAreBoundedByTheirDecodedBytes(t *testing.T) {
	for name, data := range map[string][]byte{
		"16-bit PNG":       pngClaiming(t, 10000, 10000, 16, 6, 0),
		"interlaced PNG":   pngClaiming(t, 5000, 5000, 8, 6, 1),
		"one long row":     pngClaiming(t, 50_000_000, 1, 8, 0, 0),
		"progressive JPEG": jpegClaiming(t, 8160, 6144, 0xC2, 0x22),
		"GIF's canvas":     animation(t, 9000, 9000),
		"lossless WebP":    whiteWebP(9000, 9000, 1),
	} {
		_, err := attachments.FitImage(data, noSizeLimit)
		assert.ErrorIs(t, err, attachments.ErrTooLarge, name)
		assert.ErrorContains(t, err, "MiB to decode", name)
	}
	for _, sampling := range []byte{0x22, 0x21, 0x11} {
		_, err := attachments.DecodedBytes(jpegClaiming(t, 8160, 6144, 0xC0, sampling))
		assert.NoError(t, err, "a 50-megapixel photo, sampled %x", sampling)
	}
}

func TestDecodedBytesCoverWhatIsAllocated(t *testing.T) {
	bounds := image.Rect(0, 0, 1200, 1000)
	for name, data := range map[string][]byte{
		"JPEG": asJPEG(t, image.NewRGBA(bounds)), "gray PNG": asPNG(t, image.NewGray16(bounds)),
		"16-bit PNG": asPNG(t, image.NewNRGBA64(bounds)), "WebP": whiteWebP(1200, 1000, 1),
	} {
		decoded, err := attachments.DecodedBytes(data)
		require.NoError(t, err)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err = image.Decode(bytes.NewReader(data))
		runtime.ReadMemStats(&after)
		require.NoError(t, err)
		assert.Less(t, int64(after.TotalAlloc-before.TotalAlloc), decoded+200_000, name)
	}
}

func TestSmallSidewaysPictureIsTurned(t *testing.T) {
	fitted, picture := scale(t, turnedJPEG(asJPEG(t, noise(40, 30)), 6), noSizeLimit)
	assert.True(t, fitted.Turned)
	assert.Equal(t, image.Pt(30, 40), picture.Bounds().Size())
}

func TestAnimatedWebPGivesItsFirstFrameInPlace(t *testing.T) {
	chunk := func(kind string, parts ...[]byte) []byte {
		body := slices.Concat(parts...)
		return append(binary.LittleEndian.AppendUint32([]byte(kind), uint32(len(body))), body...)
	}
	still := whiteWebP(10, 10, 1)
	pixels := still[bytes.Index(still, []byte("VP8L")):bytes.Index(still, []byte("EXIF"))]
	animated := func(halfX byte) []byte {
		frame := chunk("ANMF", []byte{halfX, 0, 0, 5, 0, 0, 9, 0, 0, 9, 0, 0, 1, 0, 0, 0}, pixels)
		return chunk("RIFF", []byte("WEBP"), chunk("VP8X", []byte{0x12, 0, 0, 0, 39, 0, 0, 29, 0, 0}), chunk("ANIM", make([]byte, 6)), frame, frame)
	}

	fitted, picture := scale(t, animated(10), noSizeLimit)

	assert.True(t, fitted.FirstFrame)
	assert.Equal(t, image.Pt(40, 30), picture.Bounds().Size())
	assert.Equal(t, []int{0, 255}, []int{brightness(picture, image.Pt(5, 5)), brightness(picture, image.Pt(25, 15))})
	_, err := attachments.FitImage(animated(16), noSizeLimit)
	assert.ErrorContains(t, err, "damaged", "the frame leaves the canvas")
}
