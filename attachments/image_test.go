package attachments_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/attachments"
)

const noSizeLimit = 100_000_000

func noise(width, height int) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	for alpha := 3; alpha < len(picture.Pix); alpha += 4 {
		picture.Pix[alpha] = 0xFF
	}
	return picture
}

func asJPEG(t testing.TB, picture image.Image) []byte {
	var out bytes.Buffer
	require.NoError(t, jpeg.Encode(&out, picture, &jpeg.Options{Quality: 90}))
	return out.Bytes()
}

func asPNG(t testing.TB, picture image.Image) []byte {
	var out bytes.Buffer
	require.NoError(t, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&out, picture))
	return out.Bytes()
}

// animation returns a GIF whose two frames cover only a part of it.
func animation(t testing.TB, width, height int) []byte {
	frame := image.NewPaletted(image.Rect(2, 2, 10, 10), palette.Plan9[:4])
	var out bytes.Buffer
	require.NoError(t, gif.EncodeAll(&out, &gif.GIF{
		Image: []*image.Paletted{frame, frame}, Delay: []int{1, 1}, Config: image.Config{Width: width, Height: height},
	}))
	return out.Bytes()
}

func exifBlock(order binary.AppendByteOrder, orientation uint16) []byte {
	block := []byte("MM")
	if order == binary.LittleEndian {
		block = []byte("II")
	}
	block = order.AppendUint32(order.AppendUint16(block, 42), 8)
	block = order.AppendUint16(block, 1) // one entry: tag, type, count, value
	block = order.AppendUint32(order.AppendUint16(order.AppendUint16(block, 0x0112), 3), 1)
	return append(order.AppendUint16(block, orientation), 0, 0, 0, 0, 0, 0)
}

func turnedJPEG(data []byte, orientation uint16) []byte {
	exif := exifBlock(binary.LittleEndian, orientation)
	return slices.Concat(data[:2], []byte{0xFF, 0xE1, 0, byte(8 + len(exif))}, []byte("Exif\x00\x00"), exif, data[2:])
}

func turnedPNG(data []byte, orientation uint16) []byte {
	const afterHeader = 33
	body := append([]byte("eXIf"), exifBlock(binary.BigEndian, orientation)...)
	chunk := binary.BigEndian.AppendUint32(append([]byte{0, 0, 0, byte(len(body) - 4)}, body...), crc32.ChecksumIEEE(body))
	return slices.Concat(data[:afterHeader], chunk, data[afterHeader:])
}

// whiteWebP writes the bytes itself, as Go has no WebP encoder.
func whiteWebP(width, height uint32, orientation uint16) []byte {
	le := binary.LittleEndian
	chunk := func(kind string, body []byte) []byte {
		return slices.Concat(le.AppendUint32([]byte(kind), uint32(len(body))), body, make([]byte, len(body)%2))
	}
	// No transforms, then five prefix codes of one symbol each, so the pixels take no bits.
	const only255 = 0xFF<<3 | 0b101
	const codes = (only255 | only255<<11 | only255<<22 | only255<<33 | 1<<44) << 3
	pixels := le.AppendUint64(le.AppendUint32([]byte{0x2F}, (width-1)|(height-1)<<14), codes)
	const hasEXIF = 8
	canvas := slices.Concat([]byte{hasEXIF, 0, 0, 0}, le.AppendUint32(nil, width-1)[:3], le.AppendUint32(nil, height-1)[:3])
	return chunk("RIFF", slices.Concat([]byte("WEBP"), chunk("VP8X", canvas), chunk("VP8L", pixels), chunk("EXIF", exifBlock(le, orientation))))
}

// samples returns a 40x30 picture of each type.
func samples(t testing.TB) map[string][]byte {
	return map[string][]byte{
		"image/jpeg": turnedJPEG(asJPEG(t, noise(40, 30)), 1),
		"image/png":  turnedPNG(asPNG(t, image.NewGray(image.Rect(0, 0, 40, 30))), 1),
		"image/gif":  animation(t, 40, 30),
		"image/webp": whiteWebP(40, 30, 1),
	}
}

// scale expects data to be scaled, and checks the result against its own bytes.
func scale(t *testing.T, data []byte, maxBytes int) (attachments.Image, image.Image) {
	t.Helper()
	fitted, err := attachments.FitImage(data, maxBytes)
	require.NoError(t, err)
	picture, kind, err := image.Decode(bytes.NewReader(fitted.Data))
	require.NoError(t, err)
	assert.True(t, fitted.Scaled)
	assert.Equal(t, "image/"+kind, fitted.MIME)
	assert.Equal(t, image.Rect(0, 0, fitted.Width, fitted.Height), picture.Bounds())
	assert.LessOrEqual(t, len(fitted.Data), maxBytes)
	assert.LessOrEqual(t, base64.StdEncoding.EncodedLen(len(fitted.Data)), 5_000_000)
	return fitted, picture
}

func brightness(picture image.Image, at image.Point) int {
	return int(color.GrayModel.Convert(picture.At(at.X, at.Y)).(color.Gray).Y)
}

func TestImageThatFitsIsUntouched(t *testing.T) {
	for mediaType, data := range samples(t) {
		fitted, err := attachments.FitImage(data, len(data))
		require.NoError(t, err)
		assert.Equal(t, attachments.Image{
			File: attachments.File{MIME: mediaType, Data: data}, Width: 40, Height: 30, OriginalWidth: 40, OriginalHeight: 30,
		}, fitted)
	}
}

func TestImageCutAnywhereIsRefused(t *testing.T) {
	for mediaType, data := range samples(t) {
		for length := range data {
			_, err := attachments.FitImage(data[:length], noSizeLimit)
			require.Error(t, err, "%s, %d of %d bytes", mediaType, length, len(data))
		}
	}
}

func TestLongSideIsScaled(t *testing.T) {
	screenshot := image.NewGray(image.Rect(0, 0, 1080, 9000))
	for y := 0; y < 9000; y += 9 {
		draw.Draw(screenshot, image.Rect(0, y, 1080, y+1), image.White, image.Point{}, draw.Src)
	}
	fitted, picture := scale(t, asPNG(t, screenshot), noSizeLimit)
	assert.Equal(t, "image/png", fitted.MIME)
	assert.Equal(t, []int{240, 2000, 1080, 9000}, []int{fitted.Width, fitted.Height, fitted.OriginalWidth, fitted.OriginalHeight})
	for y := 0; y < 2000; y += 2 {
		require.Positive(t, brightness(picture, image.Pt(0, y))+brightness(picture, image.Pt(0, y+1)), "a thin line is lost at %d", y)
	}

	_, picture = scale(t, animation(t, 4000, 20), noSizeLimit)
	assert.Equal(t, image.Pt(2000, 10), picture.Bounds().Size())
	_, picture = scale(t, asPNG(t, noise(20000, 1)), noSizeLimit)
	assert.Equal(t, image.Pt(2000, 1), picture.Bounds().Size())
}

func TestBytesAreFitted(t *testing.T) {
	small := asJPEG(t, noise(400, 300))
	fitted, _ := scale(t, small, 20_000)
	assert.InDelta(t, 4.0/3, float64(fitted.Width)/float64(fitted.Height), 0.02)

	// Under the caller's limit, but not once in base64.
	fitted, _ = scale(t, append(small, make([]byte, 3_750_001-len(small))...), 4_000_000)
	assert.Equal(t, 400, fitted.Width)

	for _, maxBytes := range []int{-1, 0, 300} {
		_, err := attachments.FitImage(small, maxBytes)
		assert.ErrorIs(t, err, attachments.ErrTooLarge)
	}
}

func TestTransparencyTurnsWhiteInAJPEG(t *testing.T) {
	sticker := noise(300, 300)
	draw.Draw(sticker, image.Rect(0, 0, 100, 100), image.Transparent, image.Point{}, draw.Src)
	fitted, picture := scale(t, asPNG(t, sticker), 50_000)
	assert.Equal(t, "image/jpeg", fitted.MIME)
	assert.Greater(t, brightness(picture, image.Pt(5, 5)), 250)
}

func TestScaledImageIsUpright(t *testing.T) {
	stored := image.NewGray(image.Rect(0, 0, 4000, 40))
	draw.Draw(stored, image.Rect(0, 0, 2000, 20), image.White, image.Point{}, draw.Src)
	// Where the stored top left corner belongs.
	for orientation, corner := range map[uint16]image.Point{
		1: {0, 0}, 2: {1999, 0}, 3: {1999, 19}, 4: {0, 19}, 5: {0, 0}, 6: {19, 0}, 7: {19, 1999}, 8: {0, 1999}, 9: {0, 0},
	} {
		for _, data := range [][]byte{turnedJPEG(asJPEG(t, stored), orientation), turnedPNG(asPNG(t, stored), orientation)} {
			fitted, picture := scale(t, data, noSizeLimit)
			assert.Equal(t, orientation >= 5 && orientation <= 8, fitted.Height == 2000, orientation)
			assert.Equal(t, 2*fitted.Width, fitted.OriginalWidth)
			assert.Greater(t, brightness(picture, corner), 200, orientation)
		}
	}
}

func TestScaledWebPIsUpright(t *testing.T) {
	_, picture := scale(t, whiteWebP(4000, 40, 6), noSizeLimit)
	assert.Equal(t, image.Pt(20, 2000), picture.Bounds().Size())
	assert.Greater(t, brightness(picture, image.Pt(0, 0)), 200)
}

func TestImageErrors(t *testing.T) {
	_, err := attachments.FitImage([]byte(heicHeader), noSizeLimit)
	require.EqualError(t, err, "image/heic is not JPEG, PNG, GIF or WebP")
	_, err = attachments.FitImage(animation(t, 10001, 10000), noSizeLimit)
	require.EqualError(t, err, "too large: 10001x10000 is over 100 megapixels")
	_, err = attachments.FitImage(asJPEG(t, noise(40, 30))[:800], noSizeLimit)
	require.ErrorContains(t, err, "the JPEG is cut off")
}

func FuzzFitImage(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if fitted, err := attachments.FitImage(data, 1000); err == nil {
			assert.LessOrEqual(t, len(fitted.Data), 1000)
			assert.LessOrEqual(t, max(fitted.Width, fitted.Height), 2000)
		}
	})
}

func BenchmarkFitImage12Megapixels(b *testing.B) {
	photo := noise(4032, 3024)
	for i := range photo.Pix {
		photo.Pix[i] = photo.Pix[i]/12 + byte(i%(4*4032)/80) // grain on a gradient
	}
	data := turnedJPEG(asJPEG(b, photo), 6)
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		_, err := attachments.FitImage(data, 4_000_000)
		require.NoError(b, err)
	}
}
