package enrich

import (
	"context"
	"errors"
	"path/filepath"

	"signal-mcpl/attachments"
)

// convertHEIC returns a HEIC file's first picture as an upright JPEG.
func (e *Enricher) convertHEIC(ctx context.Context, data []byte) ([]byte, error) {
	path, remove, err := e.folder.write("picture.heic", data)
	if err != nil {
		return nil, err
	}
	defer remove()
	dir := filepath.Dir(path)
	converter := HEICConverter.with("-q", "90", path, filepath.Join(dir, "out.jpg"))
	if _, err := converter.run(ctx); err != nil {
		return nil, err
	}
	// The pictures of a file that has several are numbered.
	for _, name := range []string{"out.jpg", "out-1.jpg"} {
		switch jpeg, err := attachments.Dir(dir).Read(name, maxSourceBytes); {
		case errors.Is(err, attachments.ErrTooLarge):
			return nil, overLimit(maxSourceBytes)
		case err == nil:
			return jpeg, nil
		}
	}
	return nil, errors.New(converter.name + " gave no picture")
}
