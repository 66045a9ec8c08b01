//go:build unix

package attachments_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/attachments"
)

// folders returns an allowed folder and, beside it, one whose name starts the same.
func folders(t *testing.T) (inside, outside string) {
	t.Helper()
	inside = filepath.Join(t.TempDir(), "files")
	outside = inside + "-private"
	require.NoError(t, os.MkdirAll(inside+"/sub", 0o700))
	require.NoError(t, os.Mkdir(outside, 0o700))
	for path, content := range map[string]string{
		inside + "/a.txt": "hello", inside + "/sub/a.txt": "hello", inside + "/empty": "", outside + "/a.txt": "secret",
	} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	for link, target := range map[string]string{
		"alias": inside + "/a.txt", "escape": outside + "/a.txt", "dirlink": "../files-private", "dangling": outside + "/missing",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(inside, link)))
	}
	require.NoError(t, exec.Command("mkfifo", inside+"/fifo").Run())
	return inside, outside
}

func TestDirRead(t *testing.T) {
	inside, outside := folders(t)
	dir := attachments.Dir(inside)

	data, err := dir.Read("a.txt", 5)
	require.NoError(t, err)
	assert.Equal(t, "hello", string(data))

	_, err = dir.Read("a.txt", 4)
	require.ErrorIs(t, err, attachments.ErrTooLarge)
	for _, missing := range []attachments.Dir{dir, dir + "/missing", ""} {
		_, err = missing.Read("read.go", 1<<20)
		require.ErrorIs(t, err, fs.ErrNotExist)
	}
	for _, id := range []string{"escape", "fifo", "sub"} {
		_, err = dir.Read(id, 1<<20)
		require.Error(t, err, id)
	}
	for _, id := range []string{"", ".", "..", "../files-private/a.txt", outside + "/a.txt", "sub/a.txt", "a.txt/", "a\x00", strings.Repeat("a", 256)} {
		_, err = dir.Read(id, 100)
		require.ErrorIs(t, err, fs.ErrInvalid, "%q", id)
	}
}

func TestDirReadTakesAnyExtension(t *testing.T) {
	dir := t.TempDir()
	for _, id := range []string{"x.2 final", "-x_Y.été 1", `x.a\b`, "x.a\tb\n", "x.", "x.txt "} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, id), []byte(id), 0o600))
		data, err := attachments.Dir(dir).Read(id, 100)
		require.NoError(t, err)
		assert.Equal(t, id, string(data))
	}
}

func TestReadWithin(t *testing.T) {
	inside, outside := folders(t)
	require.NoError(t, os.Symlink(inside, inside+"-link"))
	dirs := []string{"", inside + "/missing", inside + "-link"}

	for _, path := range []string{inside + "/a.txt", inside + "/alias", inside + "-link/sub/a.txt", outside + "/missing/../../files/a.txt"} {
		file, err := attachments.ReadWithin(dirs, path, 5)
		require.NoError(t, err)
		assert.Equal(t, attachments.File{Name: filepath.Base(path), MIME: "text/plain", Data: []byte("hello")}, file)
	}

	source, err := filepath.Abs("read.go")
	require.NoError(t, err)
	refusals := map[string]bool{}
	for _, path := range []string{
		outside + "/a.txt", outside + "/missing", inside + "/../files-private/a.txt", source,
		inside + "/escape", inside + "/dangling", inside + "/dirlink/a.txt", inside + "/dirlink/missing",
	} {
		_, err := attachments.ReadWithin(dirs, path, 100)
		require.ErrorContains(t, err, "not a file in an allowed folder")
		refusals[strings.Replace(err.Error(), path, "", 1)] = true
	}
	assert.Len(t, refusals, 1, "the error doesn't tell what exists outside")

	for path, cause := range map[string]string{
		"a.txt": "absolute", inside + "/fifo": "not a regular file", inside + "/empty": "empty", inside + "/a.txt": "the limit is 4",
	} {
		_, err := attachments.ReadWithin(dirs, path, 4)
		require.ErrorContains(t, err, cause)
	}
	_, err = attachments.ReadWithin(nil, inside+"/a.txt", 5)
	assert.ErrorContains(t, err, "no folder")
}

func TestReadWithinWhileAFolderIsSwapped(t *testing.T) {
	inside, _ := folders(t)
	var swapper sync.WaitGroup
	t.Cleanup(swapper.Wait)
	swapper.Go(func() {
		for t.Context().Err() == nil {
			for _, name := range []string{"/sub", "/dirlink"} {
				assert.NoError(t, os.Rename(inside+name, inside+"/swapped"))
				assert.NoError(t, os.Rename(inside+"/swapped", inside+name))
			}
		}
	})
	for range 2000 {
		file, _ := attachments.ReadWithin([]string{inside}, inside+"/swapped/a.txt", 100)
		require.NotEqual(t, "secret", string(file.Data))
	}
}
