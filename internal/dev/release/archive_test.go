package release

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Only Windows gets a zip file, so elsewhere no other test makes one.
func TestZipHoldsItsFilesInOneFolder(t *testing.T) {
	var archive bytes.Buffer
	require.NoError(t, writeZip(&archive, "top", []file{{"a.exe", 0o755, []byte("program")}, {"docs/b.md", 0o644, []byte("page")}}))

	unpacked, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	require.NoError(t, err)
	for name, want := range map[string]string{"top/a.exe": "program", "top/docs/b.md": "page"} {
		content, err := fs.ReadFile(unpacked, name)
		require.NoError(t, err)
		assert.Equal(t, want, string(content))
	}
}
