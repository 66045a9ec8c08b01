package e2e

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func dataURI(header string, data []byte) string {
	return "data:" + header + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// numberedFiles returns n attachments, whose contents count from 0.
func numberedFiles(n int) []string {
	files := make([]string, n)
	for i := range files {
		files[i] = dataURI("image/png", []byte(strconv.Itoa(i)))
	}
	return files
}

func fileCounts(sent []signalsim.Sent) []int {
	return each(sent, func(s signalsim.Sent) int { return len(s.Files) })
}

func (w *world) sentFiles() (files []signalsim.Attachment) {
	for _, sent := range w.signal.Sent(signalsim.KindMessage) {
		files = append(files, sent.Files...)
	}
	return files
}

func TestFilesAreSentWithTheirNames(t *testing.T) {
	b := newWorld(t).start(setup{})
	image := pngFile(t, 8, 8)

	b.post(letter{Recipient: senderA.UUID, Message: "the score", Attachments: []string{
		dataURI("image/png;filename=page%201,%20a+b.png", image),
		dataURI("text/plain;charset=utf-8;filename=notes.txt", []byte("größer")),
		dataURI("", image),
	}})

	assert.Equal(t, []string{"the score", "", ""}, b.sentTexts())
	assert.Equal(t, []signalsim.Attachment{
		{ContentType: "image/png", Filename: "page 1, a+b.png", Data: image},
		{ContentType: "text/plain", Filename: "notes.txt", Data: []byte("größer")},
		{ContentType: "image/png", Data: image},
	}, b.sentFiles())
}

func TestPublishSendsImagesAndAudio(t *testing.T) {
	b := newWorld(t).start(setup{})
	image, audio := pngFile(t, 8, 8), []byte("\xff\xf1 some sound")

	published, err := b.Publish(b.ctx, hostsim.Publication{ChannelID: dm(senderA), Content: hostsim.Content{
		{Type: "text", Text: "look"},
		{Type: "image", MIMEType: "image/png", Data: image},
		{Type: "text", Text: "and listen"},
		{Type: "audio", MIMEType: "audio/aac", Data: audio},
	}})

	require.NoError(t, err)
	assert.True(t, published.Delivered)
	assert.Equal(t, []string{"look\nand listen", ""}, b.sentTexts())
	assert.Equal(t, []signalsim.Attachment{{ContentType: "image/png", Data: image}, {ContentType: "audio/aac", Data: audio}}, b.sentFiles())
}

func TestPublishWithABlockThatCannotBeSentSendsNothing(t *testing.T) {
	b := newWorld(t).start(setup{})

	for why, block := range map[string]hostsim.Block{"resource": {Type: "resource"}, "bytes": {Type: "image", MIMEType: "image/png"}} {
		published, err := b.Publish(b.ctx, hostsim.Publication{ChannelID: dm(senderA), Content: append(hostsim.Text("look"), block)})

		require.NoError(t, err)
		assert.False(t, published.Delivered)
		assert.Contains(t, published.Reason, why)
	}
	assert.Empty(t, b.signal.Calls("send"))
}

func TestNoPathIsSentByDefault(t *testing.T) {
	b := newWorld(t).start(setup{})

	told := b.callFailing("signal_send", letter{Recipient: senderA.UUID, Message: "hello", Attachments: []string{b.writeFile("notes.txt", "text")}})

	assert.Contains(t, told, "allowed no folder")
	assert.Empty(t, b.signal.Calls("send"))
}

func TestPathIsSentOnlyFromAnAllowedFolder(t *testing.T) {
	w := newWorld(t)
	allowed := filepath.Join(w.home, "out")
	require.NoError(t, os.Mkdir(allowed, 0o700))
	inside, outside := w.writeFile("out/notes.txt", "for sending"), w.writeFile("outside.txt", "private")
	link := func(name, target string) string {
		path := filepath.Join(allowed, name)
		require.NoError(t, os.Symlink(target, path))
		return path
	}
	b := w.start(setup{env: settings{"SIGNAL_SEND_DIRS": allowed}})

	for _, path := range []string{
		outside, allowed + "/../outside.txt", link("leak", outside), link("up", w.home) + "/outside.txt",
		"out/notes.txt", allowed, allowed + "/missing.txt", w.writeFile("out/empty.txt", ""),
	} {
		assert.Contains(t, b.callFailing("signal_send", letter{Recipient: senderA.UUID, Attachments: []string{inside, path}}), "attachment 2", path)
	}
	b.post(letter{Recipient: senderA.UUID, Attachments: []string{inside, link("alias.txt", inside)}})

	assert.Equal(t, []signalsim.Attachment{
		{ContentType: "text/plain", Filename: "notes.txt", Data: []byte("for sending")},
		{ContentType: "text/plain", Filename: "alias.txt", Data: []byte("for sending")},
	}, w.sentFiles())
	assert.NotContains(t, string(w.signal.Calls("send")[0].Params), allowed, "the daemon may not share the disk")
}

func TestBadFilesNeverReachTheDaemon(t *testing.T) {
	w := newWorld(t)
	huge := w.writeFile("huge.bin", "")
	require.NoError(t, os.Truncate(huge, 14_000_001))
	b := w.start(setup{env: settings{"SIGNAL_SEND_DIRS": w.home}})

	for why, files := range map[string][]string{
		"base64":    {"data:image/png;base64,%%%"},
		"from 1 to": {dataURI("image/png", nil)},
		"too large": {huge},
		"128 files": numberedFiles(129),
	} {
		assert.Contains(t, b.callFailing("signal_send", letter{Recipient: senderA.UUID, Message: "hello", Attachments: files}), why)
	}

	assert.Empty(t, w.signal.Calls("send"))
}

func TestManyFilesGoInAlbums(t *testing.T) {
	b := newWorld(t).start(setup{})

	report := b.post(letter{Recipient: senderA.UUID, Message: "photos", Attachments: numberedFiles(60)})

	sent := b.signal.Sent(signalsim.KindMessage)
	require.Equal(t, []int{32, 28}, fileCounts(sent))
	assert.Equal(t, []string{"photos", ""}, b.sentTexts())
	assert.Equal(t, "32", string(sent[1].Files[0].Data))
	assert.Equal(t, ids(sent[0].Timestamp, sent[1].Timestamp), report.Parts)
}

func TestLongTextNeverOverfillsAnAlbum(t *testing.T) {
	b := newWorld(t).start(setup{})

	// The long word can't share a part, so the first is short and the second needs a file.
	b.post(letter{Recipient: senderA.UUID, Message: "short " + strings.Repeat("x", 63999), Attachments: numberedFiles(64)})

	assert.Equal(t, []int{0, 0, 32, 32}, fileCounts(b.signal.Sent(signalsim.KindMessage)))
}
