package attachments

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// The decoders skip EXIF, and some stop before the end of the file.
// These functions walk a file's outer structure for what they leave out.

const exifPrefix = "Exif\x00\x00"

// span returns data[at:at+n], or nil where the data is shorter.
func span(data []byte, at, n int64) []byte {
	if n < 0 || at+n > int64(len(data)) {
		return nil
	}
	return data[at : at+n]
}

// jpegSegments yields the marker and body of each segment before the first scan.
// It stops at anything irregular.
func jpegSegments(data []byte) iter.Seq2[byte, []byte] {
	const fill, firstWithBody, firstRestart, startOfScan = 0xFF, 0xC0, 0xD0, 0xDA
	return func(yield func(byte, []byte) bool) {
		for at := int64(2); ; {
			head := span(data, at, 4)
			if head == nil || head[0] != fill || head[1] < firstWithBody || (head[1] >= firstRestart && head[1] <= startOfScan) {
				return
			}
			if head[1] == fill {
				at++
				continue
			}
			size := int64(binary.BigEndian.Uint16(head[2:]))
			if !yield(head[1], span(data, at+4, size-2)) {
				return
			}
			at += 2 + size
		}
	}
}

func jpegEXIF(data []byte) []byte {
	const app1 = 0xE1
	for marker, body := range jpegSegments(data) {
		if exif, ok := bytes.CutPrefix(body, []byte(exifPrefix)); ok && marker == app1 {
			return exif
		}
	}
	return nil
}

// pngChunk returns the body of the first chunk of a kind, or nil.
func pngChunk(data []byte, kind string) []byte {
	for at := int64(8); ; {
		head := span(data, at, 8)
		if head == nil {
			return nil
		}
		size := int64(binary.BigEndian.Uint32(head))
		if string(head[4:]) == kind {
			return span(data, at+8, size)
		}
		at += 8 + size + 4 // and a checksum
	}
}

func pngEXIF(data []byte) []byte { return pngChunk(data, "eXIf") }

// webpChunk returns the body of the first chunk of a kind, or nil.
func webpChunk(data []byte, kind string) []byte {
	for at := int64(12); ; {
		head := span(data, at, 8)
		if head == nil {
			return nil
		}
		size := int64(binary.LittleEndian.Uint32(head[4:]))
		if string(head[:4]) == kind {
			return span(data, at+8, size)
		}
		at += 8 + size + size%2 // and padding
	}
}

func webpEXIF(data []byte) []byte {
	return bytes.TrimPrefix(webpChunk(data, "EXIF"), []byte(exifPrefix))
}

func webpIsWhole(data []byte) bool {
	head := span(data, 0, 8)
	return head != nil && span(data, 8, int64(binary.LittleEndian.Uint32(head[4:]))) != nil
}

// gifIsWhole reports whether the blocks of a GIF lead to its trailer.
func gifIsWhole(data []byte) bool {
	const extension, frame, trailer = 0x21, 0x2C, 0x3B
	paletteSize := func(flagsAt int) int {
		if flagsAt >= len(data) || data[flagsAt]&0x80 == 0 {
			return 0
		}
		return 3 << (data[flagsAt]&7 + 1)
	}
	for at := 13 + paletteSize(10); at < len(data); at++ {
		switch data[at] {
		case extension:
			at += 2
		case frame:
			at += 11 + paletteSize(at+9)
		default:
			return data[at] == trailer
		}
		for at < len(data) && data[at] != 0 {
			at += 1 + int(data[at])
		}
	}
	return false
}
