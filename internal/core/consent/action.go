package consent

import (
	"fmt"
	"io"
	"slices"

	"signal-mcpl/attachments"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

// actions has, by their cards' codes, those that have yet to be carried out or refused.
const actions store.Records[storedAction] = "card-action"

// chunkBytes is how much of a file one record holds. Stored chunks are found by it, so it must never change.
const chunkBytes = 32 << 10

// A storedAction has its files' content in chunks, so that none is ever whole in memory.
type storedAction struct {
	outbound.Action
	// Sizes are those of the files. Earlier versions stored none, and left the content in Files.
	Sizes []int64 `json:"sizes,omitempty"`
}

// chunksOf returns the content of a card's files.
func chunksOf(code string) store.Records[[]byte] { return store.Records[[]byte]("card-file:" + code) }

func chunkKey(file int, offset int64) string { return fmt.Sprint(file, "/", offset/chunkBytes) }

// putAction stores a card's action. If a file has changed it fails, and leaves chunks to erase.
func putAction(tx store.RecordTx, r cardRecord, action outbound.Action) error {
	stored := storedAction{Action: action}
	stored.Files = nil
	for i, file := range action.Files {
		w := chunkWriter{tx: tx, card: r, file: i}
		if _, err := file.WriteTo(&w); err != nil {
			return err
		}
		w.flush()
		stored.Sizes = append(stored.Sizes, file.Size())
		stored.Files = append(stored.Files, attachments.File{Name: file.Name, MIME: file.MIME, VoiceNote: file.VoiceNote})
	}
	actions.Put(tx, store.Record[storedAction]{Key: r.Key, Channel: r.Channel, Value: stored})
	return nil
}

// withoutContent takes the files' content out of an action of an earlier version, so
// that many can be under way at once. It goes into chunks if it is yet to be sent.
func withoutContent(tx store.RecordTx, r cardRecord, stored storedAction) storedAction {
	switch {
	case r.Value.State != cardApproved:
		stored.Files, stored.Sizes = nil, nil
	case len(stored.Sizes) < len(stored.Files):
		_ = putAction(tx, r, stored.Action) // content in memory can't change
		moved, _ := actions.Get(tx, r.Key)
		return moved.Value
	}
	return stored
}

func eraseAction(tx store.RecordTx, code string) {
	actions.Delete(tx, code)
	chunksOf(code).Clear(tx)
}

// openAction returns a card's action, with files that are read from their chunks. Using them takes transactions.
func (s *Service) openAction(code string, stored storedAction) (_ outbound.Action, err error) {
	stored.Files = slices.Clone(stored.Files)
	for i := 0; i < len(stored.Sizes) && err == nil; i++ {
		stored.Files[i], err = stored.Files[i].WithContent(chunkReader{s.log, code, i}, stored.Sizes[i])
	}
	return stored.Action, err
}

// A chunkWriter stores one file. Its errors are those of the transaction.
type chunkWriter struct {
	tx      store.RecordTx
	card    cardRecord
	file    int
	stored  int64
	pending []byte
}

func (w *chunkWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(w.pending) == chunkBytes {
			w.flush()
		}
		n := min(len(rest), chunkBytes-len(w.pending))
		w.pending, rest = append(w.pending, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

func (w *chunkWriter) flush() {
	chunksOf(w.card.Key).Put(w.tx, store.Record[[]byte]{Key: chunkKey(w.file, w.stored), Channel: w.card.Channel, Value: w.pending})
	w.stored, w.pending = w.stored+int64(len(w.pending)), w.pending[:0]
}

// A chunkReader reads one file, with a transaction for each chunk.
type chunkReader struct {
	log  func() *store.Log
	code string
	file int
}

func (r chunkReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		chunk, err := chunksOf(r.code).Read(r.log(), chunkKey(r.file, at))
		if err != nil {
			return n, err
		}
		if int(at%chunkBytes) >= len(chunk.Value) {
			return n, io.EOF
		}
		n += copy(p[n:], chunk.Value[at%chunkBytes:])
	}
	return n, nil
}
