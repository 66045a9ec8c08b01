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

	maxPixels   = 100_000_000
	largePixels = 2_000_000
)

// largeDecode lets one image of more than largePixels be in memory at a time.
var largeDecode sync.Mutex

// An Image is a picture that a model accepts. Sizes are in pixels, as seen upright.
type Image struct {
	File
	Width, Height                 int
	OriginalWidth, OriginalHeight int
	// Scaled reports that Data was encoded anew. That may change the MIME type,
	// and keeps only the first frame of an animation.
	Scaled bool
}

// FitImage makes a JPEG, PNG, GIF or WebP picture fit within 2000 pixels on a side, maxBytes,
// and 5,000,000 bytes of base64. One that fits already and decodes whole is passed on
// untouched; a bigger one is scaled and turned upright. The result has no Name.
//
// The error is short enough for a note to the agent. It matches [ErrTooLarge] when the header
// claims more than 100 megapixels or no useful size fits. Concurrent calls take turns at
// large pictures, which bounds their memory.
func FitImage(data []byte, maxBytes int) (Image, error) {
	mediaType := Sniff(data)
	format, ok := formatOf(mediaType)
	if !ok {
		return Image{}, fmt.Errorf("%s is not JPEG, PNG, GIF or WebP", mediaType)
	}
	header, err := format.decodeConfig(bytes.NewReader(data))
	if err != nil || header.Width <= 0 || header.Height <= 0 {
		return Image{}, format.unreadable()
	}
	stored := image.Pt(header.Width, header.Height)
	pixels := int64(stored.X) * int64(stored.Y)
	if pixels > maxPixels {
		return Image{}, fmt.Errorf("%w: %dx%d is over %d megapixels", ErrTooLarge, stored.X, stored.Y, maxPixels/1_000_000)
	}
	if pixels > largePixels {
		largeDecode.Lock()
		defer largeDecode.Unlock()
	}
	picture, err := format.decode(data)
	if err != nil {
		return Image{}, format.unreadable()
	}

	turn := exifOrientation(format.exif(data))
	original := turn.size(stored)
	file, size := File{MIME: mediaType, Data: data}, original
	limit := min(maxBytes, maxBase64Bytes/4*3)
	scaled := len(data) > limit || max(size.X, size.Y) > maxSide
	if scaled {
		if file, size, err = shrink(onCanvas(picture, stored), turn, format.lossless, limit); err != nil {
			return Image{}, err
		}
	}
	return Image{
		File: file, Width: size.X, Height: size.Y,
		OriginalWidth: original.X, OriginalHeight: original.Y, Scaled: scaled,
	}, nil
}

type format struct {
	name         string
	lossless     bool
	decodeConfig func(io.Reader) (image.Config, error)
	decode       func([]byte) (image.Image, error)
	exif         func([]byte) []byte
}

func formatOf(mediaType string) (format, bool) {
	switch mediaType {
	case "image/jpeg":
		return format{"JPEG", false, jpeg.DecodeConfig, fromBytes(jpeg.Decode), jpegEXIF}, true
	case "image/png":
		return format{"PNG", true, png.DecodeConfig, fromBytes(png.Decode), pngEXIF}, true
	case "image/gif":
		return format{"GIF", true, gif.DecodeConfig, decodeGIF, func([]byte) []byte { return nil }}, true
	case "image/webp":
		return format{"WebP", false, webp.DecodeConfig, decodeWebP, webpEXIF}, true
	}
	return format{}, false
}

func (f format) unreadable() error {
	return fmt.Errorf("the %s is cut off, damaged or of an unsupported kind", f.name)
}

func fromBytes(decode func(io.Reader) (image.Image, error)) func([]byte) (image.Image, error) {
	return func(data []byte) (image.Image, error) { return decode(bytes.NewReader(data)) }
}

var errCutOff = errors.New("cut off")

// decodeGIF returns the first frame. The others are only checked to be there,
// since a small file can hold more frames than there is memory for.
func decodeGIF(data []byte) (image.Image, error) {
	if !gifIsWhole(data) {
		return nil, errCutOff
	}
	return gif.Decode(bytes.NewReader(data))
}

func decodeWebP(data []byte) (image.Image, error) {
	if !webpIsWhole(data) {
		return nil, errCutOff
	}
	return webp.Decode(bytes.NewReader(data))
}
