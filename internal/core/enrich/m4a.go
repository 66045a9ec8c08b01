package enrich

import (
	"encoding/binary"
	"slices"
)

// Android records AAC as a row of ADTS frames. Moving those into an MP4 file
// takes no codec: ISO 14496-12 and -14 give the boxes.

const samplesPerFrame = 1024

// An aacStream is a recording without its frames' headers.
type aacStream struct {
	// config is the AudioSpecificConfig, by which a decoder is set up.
	config         uint16
	rate, channels uint32
	frameSizes     []uint32
	frames         []byte
}

// readADTS reads whole frames until the data ends or is something else.
func readADTS(data []byte) (s aacStream) {
	const headerBytes, checksumBytes = 7, 2
	rates := [...]uint32{96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350}
	for len(data) > headerBytes && data[0] == 0xFF && data[1]&0xF6 == 0xF0 {
		profile, rate, channels := uint16(data[2]>>6), uint16(data[2]>>2&0xF), uint16(data[2]&1<<2|data[3]>>6)
		start, end := headerBytes, int(data[3]&3)<<11|int(data[4])<<3|int(data[5]>>5)
		if data[1]&1 == 0 {
			start += checksumBytes
		}
		if end <= start || end > len(data) || int(rate) >= len(rates) {
			break
		}
		s.config, s.rate, s.channels = (profile+1)<<11|rate<<7|channels<<3, rates[rate], uint32(channels)
		s.frameSizes, s.frames = append(s.frameSizes, uint32(end-start)), append(s.frames, data[start:end]...)
		data = data[end:]
	}
	return s
}

// aacToM4A reports false if data is not bare AAC.
func aacToM4A(data []byte) ([]byte, bool) {
	s := readADTS(data)
	if len(s.frameSizes) == 0 {
		return nil, false
	}
	// The frames come last, so that a server can read the file from a pipe.
	const boxHeader = 8
	fileType := box("ftyp", []byte("M4A "), uint32s(0), []byte("M4A mp42isom"))
	framesAt := len(fileType) + len(s.movie(0)) + boxHeader
	return slices.Concat(fileType, s.movie(uint32(framesAt)), uint32s(uint32(boxHeader+len(s.frames))), []byte("mdat"), s.frames), true
}

func (s aacStream) movie(framesAt uint32) []byte {
	const one, fullVolume, enabled, unknownLanguage, inThisFile = 1 << 16, 1 << 24, 3, 0x55C4 << 16, 1
	count := uint32(len(s.frameSizes))
	duration := count * samplesPerFrame
	identity := uint32s(one, 0, 0, 0, one, 0, 0, 0, 1<<30)
	samples := box("stbl",
		box("stsd", uint32s(0, 1), box("mp4a", uint32s(0, 1, 0, 0, s.channels<<16|16, 0, s.rate<<16), box("esds", uint32s(0), s.descriptor()))),
		box("stts", uint32s(0, 1, count, samplesPerFrame)),
		box("stsc", uint32s(0, 1, 1, count, 1)),
		box("stsz", uint32s(0, 0, count), uint32s(s.frameSizes...)),
		box("stco", uint32s(0, 1, framesAt)))
	return box("moov",
		box("mvhd", uint32s(0, 0, 0, s.rate, duration, one, fullVolume, 0, 0), identity, uint32s(0, 0, 0, 0, 0, 0, 2)),
		box("trak",
			box("tkhd", uint32s(enabled, 0, 0, 1, 0, duration, 0, 0, 0, fullVolume), identity, uint32s(0, 0)),
			box("mdia",
				box("mdhd", uint32s(0, 0, 0, s.rate, duration, unknownLanguage)),
				box("hdlr", uint32s(0, 0), []byte("soun"), uint32s(0, 0, 0), []byte{0}),
				box("minf", box("smhd", uint32s(0, 0)), box("dinf", box("dref", uint32s(0, 1), box("url ", uint32s(inThisFile)))), samples))))
}

// descriptor tells a player that the frames are MPEG-4 audio, and how they are set up.
func (s aacStream) descriptor() []byte {
	const streamTag, decoderTag, configTag, syncTag, mpeg4Audio, audioStream, mp4Sync = 3, 4, 5, 6, 0x40, 0x15, 2
	tagged := func(tag byte, parts ...[]byte) []byte {
		body := slices.Concat(parts...)
		return append([]byte{tag, byte(len(body))}, body...)
	}
	const bufferAndBitrates = 11 // bytes, which may be zero
	return tagged(streamTag, []byte{0, 1, 0},
		tagged(decoderTag, []byte{mpeg4Audio, audioStream}, make([]byte, bufferAndBitrates),
			tagged(configTag, binary.BigEndian.AppendUint16(nil, s.config))),
		tagged(syncTag, []byte{mp4Sync}))
}

func box(kind string, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(uint32s(uint32(8+len(body))), []byte(kind), body)
}

func uint32s(values ...uint32) (data []byte) {
	for _, value := range values {
		data = binary.BigEndian.AppendUint32(data, value)
	}
	return data
}
