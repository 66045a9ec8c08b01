package attachments

import (
	"bytes"
	"encoding/binary"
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

func jpegEXIF(data []byte) []byte {
	const fill, app1, startOfScan = 0xFF, 0xE1, 0xDA
	for at := int64(2); ; {
		head := span(data, at, 4)
		if head == nil || head[0] != fill || head[1] == startOfScan {
			return nil
		}
		if head[1] == fill {
			at++
			continue
		}
		size := int64(binary.BigEndian.Uint16(head[2:]))
		if exif, ok := bytes.CutPrefix(span(data, at+4, size-2), []byte(exifPrefix)); ok && head[1] == app1 {
			return exif
		}
		at += 2 + size
	}
}

func pngEXIF(data []byte) []byte {
	for at := int64(8); ; {
		head := span(data, at, 8)
		if head == nil {
			return nil
		}
		size := int64(binary.BigEndian.Uint32(head))
		if string(head[4:]) == "eXIf" {
			return span(data, at+8, size)
		}
		at += 8 + size + 4 // and a checksum
	}
}

func webpEXIF(data []byte) []byte {
	for at := int64(12); ; {
		head := span(data, at, 8)
		if head == nil {
			return nil
		}
		size := int64(binary.LittleEndian.Uint32(head[4:]))
		if string(head[:4]) == "EXIF" {
			return bytes.TrimPrefix(span(data, at+8, size), []byte(exifPrefix))
		}
		at += 8 + size + size%2 // and padding
	}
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
