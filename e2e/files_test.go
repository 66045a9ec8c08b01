package e2e

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// fileRequest is the arguments of signal_get_attachment.
type fileRequest struct {
	ChannelID string `json:"channelId"`
	MessageID string `json:"messageId"`
	Index     int    `json:"index,omitempty"`
	Offset    int    `json:"offset,omitempty"`
}

func fileOf(d hostsim.Delivery, index int) fileRequest {
	return fileRequest{ChannelID: d.ChannelID, MessageID: d.MessageID, Index: index}
}

type embeddedFile struct {
	URI, MIMEType string
	Blob          []byte
}

func soleResource(t *testing.T, result hostsim.ToolResult) (file embeddedFile) {
	t.Helper()
	resources := result.Content.OfType("resource")
	require.Len(t, resources, 1)
	require.NoError(t, json.Unmarshal(resources[0].Resource, &file))
	return file
}

var invoice = signalsim.Attachment{ContentType: "application/pdf", Filename: "invoice.pdf", Data: []byte("%PDF-1.7\n\xff")}

func TestDocumentWithoutACaptionWakesAndIsFetchedThroughTheProtocol(t *testing.T) {
	b := newWorld(t, filesElsewhere).start(setup{})

	got := b.hear(withFile(invoice))
	file := soleResource(t, b.call("signal_get_attachment", fileOf(got, 0)))

	assert.Equal(t, "Sender A:\n[attachment not bridged: invoice.pdf (application/pdf, 10b)]\n[id "+got.MessageID+"]", got.Text())
	assert.Subset(t, got.Tags, []string{"chat:addressed", "chat:has-file"})
	assert.Equal(t, invoice.Data, file.Blob)
	assert.Equal(t, "application/pdf", file.MIMEType)
}

func TestIndexPicksAFileAndItsKindPicksTheBlock(t *testing.T) {
	b := newWorld(t).start(setup{})
	got := b.hear(signalsim.Message{From: senderA, Group: groupOne.ID, Attachments: []signalsim.Attachment{
		{ContentType: "text/plain", Filename: "notes]\n[id 1.txt", Data: []byte("one\nSender B: two")},
		{ContentType: "image/png", Data: pngFile(t, 4, 4)},
		invoice,
		{ContentType: "audio/x\n[id 1]", Data: []byte{0, 1, 2}},
	}})
	fetch := func(index int) hostsim.ToolResult { return b.call("signal_get_attachment", fileOf(got, index)) }

	assert.Equal(t, hostsim.Text("[file: notes id 1.txt (text/plain, 17b)]\n  one\n  Sender B: two"), fetch(0).Content)
	block, _ := soleImage(t, fetch(1).Content)
	assert.Equal(t, pngFile(t, 4, 4), block.Data)
	assert.Contains(t, soleResource(t, fetch(2)).URI, url.QueryEscape(group(groupOne)))
	assert.Equal(t, "application/octet-stream", soleResource(t, fetch(3)).MIMEType)
	for _, index := range []int{-1, 4} {
		assert.Contains(t, b.callFailing("signal_get_attachment", fileOf(got, index)), "has 4 attachment(s)")
	}
}

func TestNamelessVoiceNotesAreAudio(t *testing.T) {
	const adts, m4a = "\xff\xf1\x50\x80\x02\x1f\xfc", "\x00\x00\x00\x18ftypM4A \x00\x00\x00\x00M4A isom"
	for name, env := range map[string]settings{"by default": nil, "with images off": {"SIGNAL_ATTACH_MAX_BYTES": "0"}} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{env: env})

			for _, tc := range []struct{ declared, data, want string }{
				{"application/octet-stream", adts, "audio/aac"},
				{"video/mp4", m4a, "audio/mp4"},
				{"audio/aac", m4a, "audio/mp4"},
			} {
				got := b.hear(withFile(signalsim.Attachment{ContentType: tc.declared, Data: []byte(tc.data)}))
				fetched := b.call("signal_get_attachment", fileOf(got, 0))

				assert.Contains(t, got.Tags, "chat:has-audio")
				assert.Contains(t, got.Text(), "("+tc.want+", ")
				assert.Equal(t, hostsim.Content{{Type: "audio", MIMEType: tc.want, Data: []byte(tc.data)}}, fetched.Content.OfType("audio"))
			}
		})
	}
}

func TestLongTextFileComesInPagesThatLoseNothing(t *testing.T) {
	b := newWorld(t).start(setup{})
	content := strings.Repeat("a語🎉\r\n", 9000) + "end"
	request := fileOf(b.hear(withFile(signalsim.Attachment{ContentType: "text/plain", Filename: "log.txt", Data: []byte(content)})), 0)
	page := regexp.MustCompile(`(?s)^\[file: [^\n]*\]\n  (.*?)(?:\n\[more follows: call again with offset (\d+)\])?$`)

	var read strings.Builder
	for more := true; more; more = request.Offset > 0 {
		text := b.call("signal_get_attachment", request).Text()
		assert.Less(t, len(text), 25000)
		parts := page.FindStringSubmatch(text)
		require.NotNil(t, parts)
		read.WriteString(strings.ReplaceAll(parts[1], "\n  ", "\r\n"))
		request.Offset, _ = strconv.Atoi(parts[2])
	}

	assert.True(t, content == read.String(), "read %d of %d bytes", read.Len(), len(content))
	request.Offset = 2
	assert.Contains(t, b.call("signal_get_attachment", request).Text(), "]\n  語🎉\n", "an offset inside a character goes back to its start")
	request.Offset = len(content)
	assert.Contains(t, b.callFailing("signal_get_attachment", request), "offset must be")
}

func TestFileThatCannotBeHadSaysWhy(t *testing.T) {
	b := newWorld(t).start(setup{})
	// A sender can claim any size.
	big, err := os.Create(filepath.Join(b.attachDir, "big.pdf"))
	require.NoError(t, err)
	require.NoError(t, big.Truncate(14_000_001))
	require.NoError(t, big.Close())

	for _, tc := range []struct {
		file  signalsim.Attachment
		cause string
	}{
		{signalsim.Attachment{Size: 14_000_001}, "over the limit of 14000000 bytes"},
		{signalsim.Attachment{Size: 10, ID: "big.pdf"}, "over the limit of 14000000 bytes"},
		{signalsim.Attachment{Size: 10}, "the file is missing"},
		{signalsim.Attachment{Size: 99, Data: invoice.Data}, "download is incomplete"},
	} {
		tc.file.ContentType = "application/pdf"
		got := b.hear(withFile(tc.file))

		assert.Contains(t, got.Text(), tc.cause)
		assert.Contains(t, b.callFailing("signal_get_attachment", fileOf(got, 0)), tc.cause)
	}
}

func TestFilesAreOnlyForMessagesThatTheAgentCanSee(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	fromB := b.hear(signalsim.Message{From: senderB, Group: groupOne.ID, Attachments: []signalsim.Attachment{invoice}})
	kept, deleted := b.hear(withFile(invoice)), b.written(withFile(invoice))
	b.written(signalsim.Message{From: senderA, Delete: deleted})
	b.stop()
	b = w.start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID}})
	stranger := b.signal.Emit(signalsim.Message{From: senderC, Attachments: []signalsim.Attachment{invoice}})
	b.await(b.signal.Emit(signalsim.GroupText(senderA, groupOne, "this admits the group")))

	for why, request := range map[string]fileRequest{
		"no longer heard": fileOf(fromB, 0),
		"never heard":     {ChannelID: dm(senderC), MessageID: id(stranger)},
		"deleted":         {ChannelID: dm(senderA), MessageID: id(deleted)},
		"another chat":    {ChannelID: group(groupOne), MessageID: kept.MessageID},
	} {
		assert.Contains(t, b.callFailing("signal_get_attachment", request), "there is no message", why)
	}
	assert.Equal(t, invoice.Data, soleResource(t, b.call("signal_get_attachment", fileOf(kept, 0))).Blob)
}

func TestViewOnceMediaIsNeverBridged(t *testing.T) {
	b := newWorld(t, filesElsewhere).start(setup{})
	m := withFile(signalsim.Attachment{ContentType: "image/png", ID: "once-only.png", Caption: "once-only", Data: pngFile(t, 4, 4)})
	m.ViewOnce = true

	got := b.hear(m)

	assert.Equal(t, hostsim.Text("Sender A:\n[view-once media, not bridged]\n[id "+got.MessageID+"]"), got.Content)
	assert.Contains(t, b.callFailing("signal_get_attachment", fileOf(got, 0)), "view-once")
	assert.Empty(t, b.signal.Calls("getAttachment"))
	b.stop()
	assert.False(t, b.stored("once-only"))
}

func TestTextInAnotherEncodingSaysWhyItIsAResource(t *testing.T) {
	b := newWorld(t).start(setup{})
	latin1 := []byte("caf\xe9 au lait")
	got := b.hear(withFile(signalsim.Attachment{ContentType: "text/plain", Filename: "menu.txt", Data: latin1}))

	fetched := b.call("signal_get_attachment", fileOf(got, 0))

	assert.Contains(t, fetched.Text(), "not UTF-8")
	assert.Equal(t, latin1, soleResource(t, fetched).Blob)
}
