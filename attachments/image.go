package attachments

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"sync"

	"golang.org/x/image/webp"
)

const (
	// Model APIs reject an image past these two, and then every later turn that holds it.
	maxSide        = 2000
	maxBase64Bytes = 5_000_000

	maxPixels  = 100_000_000
	largeBytes = 8 << 20
)

// MaxDecodedBytes is the most that [DecodedBytes] may be. A 50-megapixel photo takes 75 to 151 MB.
const MaxDecodedBytes = 150 << 20

// largeDecode lets one image of more than largeBytes be in memory at a time.
var largeDecode sync.Mutex

// An Image is a picture that a model accepts. Sizes are in pixels, as seen upright.
type Image struct {
	File
	Width, Height                 int
	OriginalWidth, OriginalHeight int
	// Scaled reports that Data was encoded anew. That may change the MIME type,
	// and keeps only the first frame of an animation.
	Scaled bool
	// Turned is set if the file's pixels were not upright, and FirstFrame if it
	// was an animated WebP. Either makes it Scaled.
	Turned, FirstFrame bool
}

// DecodedBytes tells from a picture's header how much memory decoding it takes.
// It fails as [FitImage] does for a file that is refused without being decoded.
func DecodedBytes(data []byte) (int64, error) {
	h, err := readHeader(data)
	return h.decodedBytes, err
}

// A header is what is known of a picture before it is decoded.
type header struct {
	format
	mediaType    string
	size         image.Point
	decodedBytes int64
}

func readHeader(data []byte) (header, error) {
	mediaType := Sniff(data)
	format, ok := formats[mediaType]
	if !ok {
		return header{}, fmt.Errorf("%s is not JPEG, PNG, GIF or WebP", mediaType)
	}
	config, err := format.decodeConfig(bytes.NewReader(data))
	if err != nil || config.Width <= 0 || config.Height <= 0 {
		return header{}, format.unreadable()
	}
	pixels := int64(config.Width) * int64(config.Height)
	if pixels > maxPixels {
		return header{}, fmt.Errorf("%w: %dx%d is over %d megapixels", ErrTooLarge, config.Width, config.Height, maxPixels/1_000_000)
	}
	decoded := int64(float64(pixels)*format.pixelBytes(data, config)) + int64(config.Width)*columnBytes
	if decoded > MaxDecodedBytes {
		return header{}, fmt.Errorf("%w: this %dx%d %s takes %d MiB to decode, and the limit is %d",
			ErrTooLarge, config.Width, config.Height, format.name, decoded>>20+1, MaxDecodedBytes>>20)
	}
	return header{format, mediaType, image.Pt(config.Width, config.Height), decoded}, nil
}

// FitImage makes a JPEG, PNG, GIF or WebP picture upright, and fit within 2000 pixels on a side,
// maxBytes, and 5,000,000 bytes of base64. One that is so already and decodes whole is passed
// on untouched. Of an animated WebP it keeps the first frame. The result has no Name.
//
// The error is short enough for a note to the agent. It matches [ErrTooLarge] when the header
// claims more than 100 megapixels or [MaxDecodedBytes], or no useful size fits. Concurrent
// calls take turns at large pictures, which bounds their memory.
func FitImage(data []byte, maxBytes int) (Image, error) {
	h, err := readHeader(data)
	if err != nil {
		return Image{}, err
	}
	if h.decodedBytes > largeBytes {
		largeDecode.Lock()
		defer largeDecode.Unlock()
	}
	picture, err := h.decode(data, h.size)
	if err != nil {
		return Image{}, h.unreadable()
	}

	turn := exifOrientation(h.exif(data))
	size := turn.size(h.size)
	fitted := Image{
		File: File{MIME: h.mediaType, Data: data}, OriginalWidth: size.X, OriginalHeight: size.Y,
		Turned: turn != upright, FirstFrame: h.mediaType == "image/webp" && firstWebPFrame(data) != nil,
	}
	limit := min(maxBytes, maxBase64Bytes/4*3)
	fitted.Scaled = len(data) > limit || max(size.X, size.Y) > maxSide || fitted.Turned || fitted.FirstFrame
	if fitted.Scaled {
		if fitted.File, size, err = shrink(onCanvas(picture, h.size), turn, h.lossless, limit); err != nil {
			return Image{}, err
		}
	}
	fitted.Width, fitted.Height = size.X, size.Y
	return fitted, nil
}

type format struct {
	name         string
	lossless     bool
	decodeConfig func(io.Reader) (image.Config, error)
	decode       func(data []byte, size image.Point) (image.Image, error)
	exif         func([]byte) []byte
	pixelBytes   func([]byte, image.Config) float64
}

var formats = map[string]format{
	"image/jpeg": {"JPEG", false, jpeg.DecodeConfig, fromBytes(jpeg.Decode), jpegEXIF, jpegPixelBytes},
	"image/png":  {"PNG", true, png.DecodeConfig, fromBytes(png.Decode), pngEXIF, pngPixelBytes},
	"image/gif":  {"GIF", true, gif.DecodeConfig, decodeGIF, func([]byte) []byte { return nil }, gifPixelBytes},
	"image/webp": {"WebP", false, webp.DecodeConfig, decodeWebP, webpEXIF, webpPixelBytes},
}

func (f format) unreadable() error {
	return fmt.Errorf("the %s is cut off, damaged or of an unsupported kind", f.name)
}

func fromBytes(decode func(io.Reader) (image.Image, error)) func([]byte, image.Point) (image.Image, error) {
	return func(data []byte, _ image.Point) (image.Image, error) { return decode(bytes.NewReader(data)) }
}

var errCutOff = errors.New("cut off")

// decodeGIF returns the first frame. The others are only checked to be there,
// since a small file can hold more frames than there is memory for.
func decodeGIF(data []byte, _ image.Point) (image.Image, error) {
	if !gifIsWhole(data) {
		return nil, errCutOff
	}
	return gif.Decode(bytes.NewReader(data))
}
