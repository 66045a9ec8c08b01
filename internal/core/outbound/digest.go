package outbound

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"hash"
	"slices"
)

// Digest adds the action's JSON, and a line end, to a hash, and returns the sum in hex. Digests are stored, so
// these bytes must never change. The files are streamed, since encoding them at once takes several times their size.
func (a Action) Digest(sum hash.Hash) (string, error) {
	files := a.Files
	a.Files = slices.Clone(files)
	for i, file := range files {
		if file.Size() > 0 {
			a.Files[i].Data = []byte{}
		}
	}
	rest, _ := json.Marshal(a) // an Action always encodes
	for i, file := range files {
		if a.Files[i].Data == nil {
			continue
		}
		const field = `"data":"` // within a string, its quotes would be escaped
		at := bytes.Index(rest, []byte(field)) + len(field)
		sum.Write(rest[:at])
		rest = rest[at:]
		if err := file.WriteBase64(sum); err != nil {
			return "", err
		}
	}
	sum.Write(append(rest, '\n'))
	return hex.EncodeToString(sum.Sum(nil)), nil
}
