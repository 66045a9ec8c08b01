package attachments

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// OpenSource returns the file of a data: URI, or else does as [OpenWithin]. The
// error matches [ErrTooLarge] for a file of more than limit bytes.
func OpenSource(dirs []string, source string, limit int64) (File, error) {
	if !IsDataURI(source) {
		return OpenWithin(dirs, source, limit)
	}
	header, payload, ok := strings.Cut(source[len("data:"):], ";base64,")
	// Some encoders break their lines, which takes a few percent.
	if size := int64(base64.StdEncoding.DecodedLen(len(payload))); size > limit+limit/16 {
		return File{}, fmt.Errorf("%w: about %d bytes, and the limit is %d", ErrTooLarge, size, limit)
	}
	data, err := base64.StdEncoding.DecodeString(payload)
	if !ok || err != nil {
		return File{}, errors.New("expected data:<type>;filename=<name>;base64,<data>")
	}
	if size := int64(len(data)); size > limit {
		return File{}, tooLarge(size, limit)
	}
	mediaType, parameters, _ := strings.Cut(header, ";")
	file := File{MIME: mediaType, Data: data}
	for parameter := range strings.SplitSeq(parameters, ";") {
		if name, ok := strings.CutPrefix(parameter, "filename="); ok {
			if file.Name, err = url.PathUnescape(name); err != nil {
				file.Name = name
			}
		}
	}
	return file, nil
}

// IsDataURI reports whether a source holds its file, rather than naming it.
func IsDataURI(source string) bool {
	return strings.EqualFold(source[:min(len(source), len("data:"))], "data:")
}
