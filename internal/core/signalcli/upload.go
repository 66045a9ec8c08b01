package signalcli

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	"signal-mcpl/attachments"
)

// An upload is the part of a call's params that has files. They are encoded while the
// request is written, since building it whole would take five times their size.
type upload struct{ files []attachments.File }

func (u upload) uploaded() []attachments.File { return u.files }

// requestBody returns the JSON of a call, and its length.
func requestBody[P any](method string, params P) (io.Reader, int64, error) {
	call, err := json.Marshal(request[P]{"2.0", 1, method, params})
	u, uploads := any(params).(interface{ uploaded() []attachments.File })
	if err != nil || !uploads || len(u.uploaded()) == 0 {
		return bytes.NewReader(call), int64(len(call)), err
	}
	// The params come last, and the files go at their end.
	before := string(bytes.TrimSuffix(call, []byte("}}"))) + `,"attachment":["`
	const end = `"]}}`
	var parts []io.Reader
	length := len(end)
	for _, file := range u.uploaded() {
		before += file.DataURIHeader()
		parts = append(parts, strings.NewReader(before), &base64Reader{rest: file.Data})
		length += len(before) + base64.StdEncoding.EncodedLen(len(file.Data))
		before = `","`
	}
	return io.MultiReader(append(parts, strings.NewReader(end))...), int64(length), nil
}

// A base64Reader encodes bytes as they are read.
type base64Reader struct {
	rest    []byte
	encoded bytes.Buffer
}

func (r *base64Reader) Read(p []byte) (int, error) {
	if r.encoded.Len() == 0 {
		const piece = 3 << 13 // a multiple of three needs no padding
		n := min(piece, len(r.rest))
		r.encoded.Grow(base64.StdEncoding.EncodedLen(n))
		r.encoded.Write(base64.StdEncoding.AppendEncode(r.encoded.AvailableBuffer(), r.rest[:n]))
		r.rest = r.rest[n:]
	}
	return r.encoded.Read(p)
}
