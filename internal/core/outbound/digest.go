package outbound

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"hash"
	"slices"
)

// Digest adds the action's JSON, and a line end, to a hash, and returns the sum in hex. Digests are stored, so
// these bytes must never change. The files are streamed, since encoding them at once takes several times their size.
func (a Action) Digest(sum hash.Hash) string {
	files := a.Files
	a.Files = slices.Clone(files)
	for i := range a.Files {
		a.Files[i].Data = a.Files[i].Data[:0]
	}
	rest, _ := json.Marshal(a) // an Action always encodes
	for _, file := range files {
		if file.Data == nil {
			continue
		}
		const field = `"data":"` // within a string, its quotes would be escaped
		at := bytes.Index(rest, []byte(field)) + len(field)
		sum.Write(rest[:at])
		rest = rest[at:]
		encoder := base64.NewEncoder(base64.StdEncoding, sum)
		_, _ = encoder.Write(file.Data) // a hash never fails
		_ = encoder.Close()
	}
	sum.Write(append(rest, '\n'))
	return hex.EncodeToString(sum.Sum(nil))
}
