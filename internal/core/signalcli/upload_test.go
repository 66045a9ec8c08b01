package signalcli

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/attachments"
	"signal-mcpl/markdown"
)

// sendFiles sends to a daemon that gives the request's body to read, and hangs up if that fails.
func sendFiles(t *testing.T, read func(body io.Reader) error, files ...attachments.File) error {
	daemon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if read(r.Body) != nil {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, `{"result":{}}`)
	}))
	defer daemon.Close()
	m := Outgoing{Files: files}
	m.Body = markdown.Text{Plain: "}}"}
	_, err := New(daemon.URL, "").Send(t.Context(), Target{Self: true}, m)
	return err
}

func readAll(body io.Reader) error {
	_, err := io.Copy(io.Discard, body)
	return err
}

func openLargest(t *testing.T) (file attachments.File, path string) {
	dir := t.TempDir()
	path = filepath.Join(dir, "large")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, MaxFileBytes))
	file, err := attachments.OpenWithin([]string{dir}, path, MaxFileBytes)
	require.NoError(t, err)
	t.Cleanup(file.Close)
	return file, path
}

func TestFilesAreWrittenAsDataURIs(t *testing.T) {
	files := []attachments.File{
		{Name: `a "b"\c.png`, MIME: "image/png", Data: bytes.Repeat([]byte{0xfb, 0xff}, 40_000)},
		{MIME: `no "type"`, Data: []byte("x")},
	}
	var got request[struct {
		Message    string
		Attachment []string
	}]

	require.NoError(t, sendFiles(t, func(body io.Reader) error { return json.NewDecoder(body).Decode(&got) }, files...))

	assert.Equal(t, "}}", got.Params.Message)
	assert.Equal(t, []string{files[0].DataURI(), files[1].DataURI()}, got.Params.Attachment)
}

func TestUploadMakesNoCopyOfItsFiles(t *testing.T) {
	inMemory := attachments.File{MIME: "image/png", Data: make([]byte, MaxFileBytes)}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)

	onDisk, _ := openLargest(t)
	require.NoError(t, sendFiles(t, readAll, inMemory, onDisk))

	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(MaxFileBytes/4))
}

func TestFileThatChangesOnItsWayLeavesTheRequestUnfinished(t *testing.T) {
	file, path := openLargest(t)
	var readErr error

	err := sendFiles(t, func(body io.Reader) error {
		assert.NoError(t, os.Truncate(path, MaxFileBytes-1))
		readErr = readAll(body)
		return readErr
	}, file)

	assert.Equal(t, attachments.ErrChanged, err)
	assert.True(t, SurelyNotSent(err))
	assert.Error(t, readErr)
}

func TestOnlyAWholeRequestMayHaveBeenSent(t *testing.T) {
	file, _ := openLargest(t)

	early := sendFiles(t, func(io.Reader) error { return io.EOF }, file, file)
	late := sendFiles(t, func(body io.Reader) error { _ = readAll(body); return io.EOF }, file)

	require.ErrorIs(t, early, ErrCutShort)
	assert.True(t, SurelyNotSent(early))
	require.Error(t, late)
	assert.False(t, SurelyNotSent(late))
}
