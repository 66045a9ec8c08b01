package attachments

import (
	"image"
	"image/color"
)

// These say how many bytes each decoder allocates for a pixel, at most.

// columnBytes is for the few whole rows that decoding and scaling hold.
const columnBytes = 32

func jpegPixelBytes(data []byte, config image.Config) float64 {
	const baseline, progressive, componentsAt, unsampled = 0xC0, 0xC2, 6, 0x11
	samples, isProgressive := 4.0, true // for a header that can't be found
	for marker, frame := range jpegSegments(data) {
		if marker < baseline || marker > progressive || len(frame) < componentsAt {
			continue
		}
		// A component is an id, its sampling across and down, and a table.
		components := frame[componentsAt:]
		samples, isProgressive = float64(len(components)/3), marker == progressive
		if samples == 3 && components[4] == unsampled && components[7] == unsampled {
			samples = 1 + 2/float64(max(1, (components[1]>>4)*(components[1]&0xF)))
		}
		break
	}
	total := samples
	if isProgressive {
		total += 4 * samples // every coefficient is kept until the last scan
	}
	if config.ColorModel == color.RGBAModel || config.ColorModel == color.CMYKModel {
		total += 4 // converted into a second picture
	}
	return total
}

func pngPixelBytes(data []byte, _ image.Config) float64 {
	const depthAt, colorAt, interlaceAt, gray, paletted = 8, 9, 12, 0, 3
	head := pngChunk(data, "IHDR")
	if len(head) <= interlaceAt {
		return 16
	}
	total := 4.0
	if head[colorAt] == paletted || (head[colorAt] == gray && pngChunk(data, "tRNS") == nil) {
		total = 1
	}
	if head[depthAt] == 16 {
		total *= 2
	}
	if head[interlaceAt] != 0 {
		total *= 2 // each pass is a picture of its own
	}
	return total
}

// gifPixelBytes counts the frame, its copy if it is interlaced, and the canvas.
func gifPixelBytes([]byte, image.Config) float64 { return 1 + 1 + 4 }

// webpPixelBytes counts a lossless picture and its copy, or a lossy one and its alpha.
func webpPixelBytes(data []byte, _ image.Config) float64 {
	switch {
	case firstWebPFrame(data) != nil:
		return 8 + 4 + 4 // placed, and on its canvas
	case webpChunk(data, "VP8L") != nil || webpChunk(data, "ALPH") != nil:
		return 9
	}
	return 1.5
}
