package attachments

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"math"

	"golang.org/x/image/draw"
)

const (
	minSide     = 64 // a picture shrunk further says less than a note
	jpegQuality = 85
)

// shrink encodes picture upright, about as large as maxSide and limit bytes allow. A lossless
// or transparent one stays PNG if that costs no pixels; the rest become JPEG.
func shrink(picture image.Image, turn orientation, lossless bool, limit int) (File, image.Point, error) {
	size := within(turn.size(picture.Bounds().Size()), maxSide)
	largest := resize(picture, turn, size)

	var out bytes.Buffer
	opaque := largest.Opaque()
	if lossless || !opaque {
		encoder := png.Encoder{CompressionLevel: png.BestSpeed}
		if err := encoder.Encode(&out, largest); err != nil {
			return File{}, size, err
		}
		if out.Len() <= limit {
			return File{MIME: "image/png", Data: out.Bytes()}, size, nil
		}
	}
	if !opaque {
		largest = onWhite(largest)
	}

	for attempt := largest; ; attempt = resize(largest, upright, size) {
		out.Reset()
		if err := jpeg.Encode(&out, attempt, &jpeg.Options{Quality: jpegQuality}); err != nil {
			return File{}, size, err
		}
		if out.Len() <= limit {
			return File{MIME: "image/jpeg", Data: out.Bytes()}, size, nil
		}
		side := max(size.X, size.Y)
		if side <= minSide {
			return File{}, size, fmt.Errorf("%w: it can't be scaled to %d bytes", ErrTooLarge, limit)
		}
		// Bytes go roughly with the area. Aiming low usually saves another round.
		factor := 0.9 * math.Sqrt(float64(max(limit, 0))/float64(out.Len()))
		size = within(largest.Rect.Size(), max(minSide, int(float64(side)*factor)))
	}
}

// within scales size down until neither side is longer than side.
func within(size image.Point, side int) image.Point {
	factor := min(1, float64(side)/float64(max(size.X, size.Y)))
	scale := func(n int) int { return max(1, int(math.Round(float64(n)*factor))) }
	return image.Pt(scale(size.X), scale(size.Y))
}

// resize returns picture upright at size. The bilinear scaler is quick and needs no buffer,
// but reads only 2x2 pixels for each that it writes, so at a larger step it would miss thin lines.
func resize(picture image.Image, turn orientation, size image.Point) *image.RGBA {
	const maxStep = 2.1 // a phone's 4032 or 4080 pixels take one step
	if from := picture.Bounds().Size(); float64(max(from.X, from.Y)) > maxStep*float64(max(size.X, size.Y)) {
		averaged := average(picture, turn.size(size))
		if turn == upright {
			return averaged
		}
		picture = averaged
	}
	out := image.NewRGBA(image.Rectangle{Max: size})
	draw.ApproxBiLinear.Transform(out, turn.transform(picture.Bounds().Size(), size), picture, picture.Bounds(), draw.Src, nil)
	return out
}

// average scales picture down to size, making each pixel the mean of those that
// it covers. It converts one row at a time, so it needs little memory but the result's.
func average(picture image.Image, size image.Point) *image.RGBA {
	from := picture.Bounds().Size()
	edge := func(i, from, to int) int { return int(int64(i) * int64(from) / int64(to)) }
	out := image.NewRGBA(image.Rectangle{Max: size})
	row := image.NewRGBA(image.Rect(0, 0, from.X, 1))
	sums := make([]uint64, 4*size.X)
	columns := make([]int, size.X+1)
	for x := range columns {
		columns[x] = edge(x, from.X, size.X)
	}
	for y := range size.Y {
		clear(sums)
		top, bottom := edge(y, from.Y, size.Y), edge(y+1, from.Y, size.Y)
		for line := top; line < bottom; line++ {
			draw.Draw(row, row.Rect, picture, image.Pt(0, line), draw.Src)
			for x := range size.X {
				for i, channel := range row.Pix[4*columns[x] : 4*columns[x+1]] {
					sums[4*x+i%4] += uint64(channel)
				}
			}
		}
		for i, sum := range sums {
			out.Pix[y*out.Stride+i] = uint8(sum / uint64((bottom-top)*(columns[i/4+1]-columns[i/4])))
		}
	}
	return out
}

// onCanvas pads the first frame of an animation, which may cover only a part of the picture.
func onCanvas(frame image.Image, size image.Point) image.Image {
	bounds := image.Rectangle{Max: size}
	if frame.Bounds() == bounds {
		return frame
	}
	canvas := image.NewRGBA(bounds)
	draw.Draw(canvas, bounds, frame, image.Point{}, draw.Src)
	return canvas
}

// onWhite removes transparency, which JPEG would turn black.
func onWhite(picture *image.RGBA) *image.RGBA {
	out := image.NewRGBA(picture.Rect)
	draw.Draw(out, out.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(out, out.Rect, picture, image.Point{}, draw.Over)
	return out
}
