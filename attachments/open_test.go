package attachments_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/attachments"
)

func TestOpenedFileGivesItsFirstBytesOrFails(t *testing.T) {
	first := strings.Repeat("some words ", 10_000)
	write := func(content string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(content), 0o600) }
	}
	for name, tc := range map[string]struct {
		change func(path string) error
		want   error
	}{
		"written again": {write(first), nil},
		"appended to":   {write(first + "more"), nil},
		"removed":       {os.Remove, nil},
		"altered":       {write(first[:len(first)-1] + "!"), attachments.ErrChanged},
		"shortened":     {write(first[:len(first)-1]), attachments.ErrChanged},
	} {
		t.Run(name, func(t *testing.T) {
			dirs := []string{t.TempDir()}
			path := filepath.Join(dirs[0], "a.txt")
			require.NoError(t, write(first)(path))
			file, err := attachments.OpenWithin(dirs, path, 1<<20)
			require.NoError(t, err)
			defer file.Close()

			require.NoError(t, tc.change(path))

			assert.Equal(t, tc.want, file.WriteBase64(io.Discard))
			if tc.want == nil {
				assert.Equal(t, attachments.File{Name: "a.txt", MIME: "text/plain", Data: []byte(first)}.DataURI(), file.DataURI())
			}
		})
	}
}
