package enrich

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/signalcli"
)

const utf8Mark = "\xef\xbb\xbf"

var errNotUTF8 = errors.New(`it is not UTF-8; call signal_get_attachment with as: "text" and its encoding, such as encoding: "windows-1252"`)

// decodeText returns a text file in UTF-8. A byte order mark decides its encoding,
// or else the name does. With neither it must be UTF-8, since a guess could change a figure or a name.
func decodeText(data []byte, name string) ([]byte, error) {
	if len(data) > signalcli.MaxFileBytes {
		return nil, overLimit(signalcli.MaxFileBytes)
	}
	from, err := encodingOf(data, name)
	switch {
	case err != nil:
		return nil, err
	case from != unicode.UTF8:
		return from.NewDecoder().Bytes(data)
	case bytes.HasPrefix(data, []byte(utf8Mark)):
		return bytes.ToValidUTF8(data[len(utf8Mark):], []byte("\uFFFD")), nil
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0: // UTF-16 without a mark can pass for UTF-8
		return nil, errNotUTF8
	}
	return data, nil
}

func encodingOf(data []byte, name string) (encoding.Encoding, error) {
	begins := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	switch {
	case begins("\xff\xfe\x00\x00"), begins("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM), nil
	case begins("\xff\xfe"), begins("\xfe\xff"):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM), nil
	case begins(utf8Mark), strings.TrimSpace(name) == "":
		return unicode.UTF8, nil
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || r == '-' || r == '_' })
	for _, spelling := range []string{name, strings.Join(words, "-"), strings.Join(words, "")} {
		if found, err := htmlindex.Get(spelling); err == nil && found != encoding.Replacement {
			return found, nil
		}
	}
	return nil, fmt.Errorf("%q is no encoding that is known here: use a name such as windows-1252, utf-16le or shift_jis", channels.OneLine(name, 40))
}
