package enrich

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"github.com/gabriel-vasile/mimetype"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
)

// A fileCopy says whose copy a host was given.
type fileCopy struct {
	chat    channels.ID
	message channels.Ref
	file    string
	remove  func()
}

// CopyFile returns the path of a private copy of one of m's files, as it was sent. The copy
// lasts until m is erased or the enricher is closed. Errors are fit to be shown to an agent.
func (e *Enricher) CopyFile(ctx context.Context, view access.View, m channels.Message, file channels.Attachment) (channels.Attachment, string, error) {
	data, memory, err := e.fetchWhole(ctx, view, &file)
	defer memory.Release()
	if err != nil {
		return file, "", err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for path, existing := range e.copies {
		if existing.chat == m.Channel && existing.message == m.Subject() && existing.file == file.ID && isFile(path) {
			return file, path, nil
		}
	}
	path, remove, err := e.folder.write("file"+extension(file, data), data)
	if err == nil {
		e.copies[path] = fileCopy{m.Channel, m.Subject(), file.ID, remove}
	}
	return file, path, err
}

// isFile is false for a copy that its host has moved away.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// extension is that of a file's type. Nothing that its sender chose goes into a path.
func extension(file channels.Attachment, data []byte) string {
	if file.MIME == "audio/mp4" {
		return ".m4a"
	}
	return cmp.Or(mimetype.Lookup(file.MIME), mimetype.Detect(data)).Extension()
}

// removeErasedCopies deletes the copies whose messages, or quoted thumbnails, are gone.
func (e *Enricher) removeErasedCopies(log *store.Log) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.copies, func(_ string, c fileCopy) bool {
		stored, err := log.Stored(c.chat, c.message)
		if err != nil || slices.ContainsFunc(stored.Files(), func(file *channels.Attachment) bool { return file.ID == c.file }) {
			return false
		}
		c.remove()
		return true
	})
}
