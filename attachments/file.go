// Package attachments moves files between disk, the signal-cli daemon and a model.
//
// On the way in, [Dir.Read] takes a received file from the daemon's folder, [Sniff] tells
// what it is, and [FitImage] makes a picture that a model API accepts. On the way out,
// [ReadWithin] or [OpenWithin] takes a file from the folders that an operator has allowed,
// and [File.DataURI] packs it for the daemon.
//
// Every id, path, name and byte is taken to come from a stranger.
package attachments

import (
	"encoding/base64"
	"io"
	"mime"
	"net/url"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// A File is an attachment's content. Name may be empty.
type File struct {
	Name string `json:"name"`
	MIME string `json:"mime"`
	Data []byte `json:"data"`
	// VoiceNote has a phone show audio as spoken, rather than as a file.
	VoiceNote bool `json:"voiceNote,omitempty"`
	// open stands in for Data in a file of [OpenWithin] or [File.WithContent].
	open *openFile
}

// DataURI returns the file in the form that signal-cli takes as an attachment.
// A missing or malformed MIME type is taken from the bytes.
// The daemon mistakes the URI of an empty file for a path, so don't send one.
// A file that fails with [ErrChanged] gives "".
func (f File) DataURI() string {
	// Written in place, since each copy of a large file takes megabytes.
	header := f.DataURIHeader()
	var uri strings.Builder
	uri.Grow(len(header) + base64.StdEncoding.EncodedLen(int(f.Size())))
	uri.WriteString(header)
	if f.WriteBase64(&uri) != nil {
		return ""
	}
	return uri.String()
}

// WriteBase64 is [File.WriteTo] in base64.
func (f File) WriteBase64(w io.Writer) error {
	encoder := base64.NewEncoder(base64.StdEncoding, w)
	if _, err := f.WriteTo(encoder); err != nil {
		return err
	}
	return encoder.Close()
}

// DataURIHeader returns what comes before the base64 in [File.DataURI]. None of it needs escaping in JSON.
func (f File) DataURIHeader() string {
	// The daemon loses the name when there is a second parameter.
	mediaType, _, _ := mime.ParseMediaType(f.MIME)
	if !strings.Contains(mediaType, "/") {
		mediaType = f.Sniff()
	}
	name := ""
	if f.Name != "" {
		name = ";filename=" + strings.ReplaceAll(url.QueryEscape(f.Name), "+", "%20")
	}
	return "data:" + mediaType + name + ";base64,"
}

// Sniff returns the MIME type of data, without parameters.
// What it doesn't know is application/octet-stream.
func Sniff(data []byte) string {
	mediaType, _, _ := strings.Cut(mimetype.Detect(data).String(), ";")
	// Hosts and phones know these two by their registered names.
	switch mediaType {
	case "audio/x-m4a":
		return "audio/mp4"
	case "image/apng":
		return "image/png"
	}
	return mediaType
}
