package signalcli

import (
	"bytes"
	"encoding/json"
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/attachments"
)

type uploadParams struct {
	upload
	Message string `json:"message"`
}

func TestFilesAreWrittenAsDataURIs(t *testing.T) {
	files := []attachments.File{
		{Name: `a "b"\c.png`, MIME: "image/png", Data: bytes.Repeat([]byte{0xfb, 0xff}, 40_000)},
		{MIME: `no "type"`, Data: []byte("x")},
	}
	body, length, err := requestBody("send", uploadParams{upload{files}, "}}"})
	require.NoError(t, err)
	written, err := io.ReadAll(body)
	require.NoError(t, err)

	var got request[struct {
		Message    string
		Attachment []string
	}]
	require.NoError(t, json.Unmarshal(written, &got))
	assert.Equal(t, "}}", got.Params.Message)
	assert.Equal(t, []string{files[0].DataURI(), files[1].DataURI()}, got.Params.Attachment)
	assert.Len(t, written, int(length))
}

func TestUploadMakesNoCopyOfItsFile(t *testing.T) {
	params := uploadParams{upload: upload{[]attachments.File{{MIME: "image/png", Data: make([]byte, MaxFileBytes)}}}}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)

	body, _, err := requestBody("send", params)
	require.NoError(t, err)
	_, err = io.Copy(io.Discard, body)
	require.NoError(t, err)

	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(MaxFileBytes/4))
}
