package attachments

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/draw"
	"slices"

	"golang.org/x/image/webp"
)

// firstWebPFrame returns nil for a still picture.
func firstWebPFrame(data []byte) []byte { return webpChunk(data, "ANMF") }

func decodeWebP(data []byte, size image.Point) (image.Image, error) {
	if !webpIsWhole(data) {
		return nil, errCutOff
	}
	if frame := firstWebPFrame(data); frame != nil {
		return decodeWebPFrame(frame, image.Rectangle{Max: size})
	}
	return webp.Decode(bytes.NewReader(data))
}

// decodeWebPFrame wraps a frame as a file of its own, since the decoder reads no animations.
func decodeWebPFrame(frame []byte, canvas image.Rectangle) (image.Image, error) {
	const sizeAt, sizeEnd, pixelsAt, hasAlpha = 6, 12, 16, 0x10
	if len(frame) < pixelsAt {
		return nil, errCutOff
	}
	uint24 := func(at int) int { return int(frame[at]) | int(frame[at+1])<<8 | int(frame[at+2])<<16 }
	place := image.Rect(0, 0, uint24(sizeAt)+1, uint24(sizeAt+3)+1).Add(image.Pt(2*uint24(0), 2*uint24(3)))
	if !place.In(canvas) {
		return nil, errors.New("a frame is outside the canvas")
	}
	var flags byte
	if bytes.HasPrefix(frame[pixelsAt:], []byte("ALPH")) {
		flags = hasAlpha
	}
	body := slices.Concat([]byte("WEBPVP8X\x0a\x00\x00\x00"), []byte{flags, 0, 0, 0}, frame[sizeAt:sizeEnd], frame[pixelsAt:])
	still, err := webp.Decode(bytes.NewReader(append(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(len(body))), body...)))
	if err != nil {
		return nil, err
	}
	placed := image.NewRGBA(place)
	draw.Draw(placed, place, still, image.Point{}, draw.Src)
	return placed, nil
}
