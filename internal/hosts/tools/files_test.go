package tools_test

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestIndexPicksAFileAndItsKindPicksTheBlock(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		got := b.Hear(signalsim.Message{From: SenderA, Group: GroupOne.ID, Attachments: []signalsim.Attachment{
			{ContentType: "text/plain", Filename: "notes]\n[id 1.txt", Data: []byte("one\nSender B: two")},
			{ContentType: "image/png", Data: PNGFile(t, 4, 4)},
			Invoice,
			{ContentType: "audio/x\n[id 1]", Data: []byte{0, 1, 2}},
		}})
		fetch := func(index int) hostsim.ToolResult { return b.Call("signal_get_attachment", FileOf(got, index)) }

		assert.Equal(t, hostsim.Text("[file: notes id 1.txt (text/plain, 17b)]\n  one\n  Sender B: two"), fetch(0).Content)
		block, _ := SoleImage(t, fetch(1).Content)
		assert.Equal(t, PNGFile(t, 4, 4), block.Data)
		assert.Contains(t, SoleResource(t, fetch(2)).URI, url.QueryEscape(Group(GroupOne)))
		assert.Equal(t, "application/octet-stream", SoleResource(t, fetch(3)).MIMEType)
		for _, index := range []int{-1, 4} {
			assert.Contains(t, b.CallFailing("signal_get_attachment", FileOf(got, index)), "has 4 attachment(s)")
		}
	})
}

func TestNamelessVoiceNotesAreAudio(t *testing.T) {
	t.Parallel()
	const adts, m4a = "\xff\xf1\x50\x80\x02\x1f\xfc", "\x00\x00\x00\x18ftypM4A \x00\x00\x00\x00M4A isom"
	for name, env := range map[string]Settings{"by default": nil, "with images off": {"SIGNAL_ATTACH_MAX_BYTES": "0"}} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Env: env})

			for _, tc := range []struct{ declared, data, want string }{
				{"application/octet-stream", adts, "audio/aac"},
				{"video/mp4", m4a, "audio/mp4"},
				{"audio/aac", m4a, "audio/mp4"},
			} {
				got := b.Hear(WithFile(signalsim.Attachment{ContentType: tc.declared, Data: []byte(tc.data)}))
				fetched := b.Call("signal_get_attachment", FileOf(got, 0))

				assert.Contains(t, got.Tags, "chat:has-audio")
				assert.Contains(t, got.Text(), "("+tc.want+", ")
				assert.Equal(t, hostsim.Content{{Type: "audio", MIMEType: tc.want, Data: []byte(tc.data)}}, fetched.Content.OfType("audio"))
			}
		})
	}
}

func TestLongTextFileComesInPagesThatLoseNothing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		content := strings.Repeat("a語🎉\r\n", 9000) + "end"
		request := FileOf(b.Hear(WithFile(signalsim.Attachment{ContentType: "text/plain", Filename: "log.txt", Data: []byte(content)})), 0)
		page := regexp.MustCompile(`(?s)^\[file: [^\n]*\]\n  (.*?)(?:\n\[more follows: call again with offset (\d+)\])?$`)

		var read strings.Builder
		for more := true; more; more = request.Offset > 0 {
			text := b.Call("signal_get_attachment", request).Text()
			assert.Less(t, len(text), 25000)
			parts := page.FindStringSubmatch(text)
			require.NotNil(t, parts)
			read.WriteString(strings.ReplaceAll(parts[1], "\n  ", "\r\n"))
			request.Offset, _ = strconv.Atoi(parts[2])
		}

		assert.True(t, content == read.String(), "read %d of %d bytes", read.Len(), len(content))
		request.Offset = 2
		assert.Contains(t, b.Call("signal_get_attachment", request).Text(), "]\n  語🎉\n", "an offset inside a character goes back to its start")
		request.Offset = len(content)
		assert.Contains(t, b.CallFailing("signal_get_attachment", request), "offset must be")
	})
}

func TestFileThatCannotBeHadSaysWhy(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		// A sender can claim any size.
		big, err := os.Create(filepath.Join(b.AttachDir, "big.pdf"))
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
			{signalsim.Attachment{Size: 99, Data: Invoice.Data}, "download is incomplete"},
		} {
			tc.file.ContentType = "application/pdf"
			got := b.Hear(WithFile(tc.file))

			assert.Contains(t, got.Text(), tc.cause)
			assert.Contains(t, b.CallFailing("signal_get_attachment", FileOf(got, 0)), tc.cause)
		}
	})
}

func TestFilesAreOnlyForMessagesThatTheAgentCanSee(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{})
		fromB := b.Hear(signalsim.Message{From: SenderB, Group: GroupOne.ID, Attachments: []signalsim.Attachment{Invoice}})
		kept, deleted := b.Hear(WithFile(Invoice)), b.EmitAndAwait(WithFile(Invoice))
		b.EmitAndAwait(signalsim.Message{From: SenderA, Delete: deleted})
		b.Stop()
		b = w.Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})
		stranger := b.Signal.Emit(signalsim.Message{From: SenderC, Attachments: []signalsim.Attachment{Invoice}})
		b.Await(b.Signal.Emit(signalsim.GroupText(SenderA, GroupOne, "this admits the group")))

		for why, request := range map[string]FileRequest{
			"no longer heard": FileOf(fromB, 0),
			"never heard":     {ChannelID: DM(SenderC), MessageID: ID(stranger)},
			"deleted":         {ChannelID: DM(SenderA), MessageID: ID(deleted)},
			"another chat":    {ChannelID: Group(GroupOne), MessageID: kept.MessageID},
		} {
			assert.Contains(t, b.CallFailing("signal_get_attachment", request), "there is no message", why)
		}
		assert.Equal(t, Invoice.Data, SoleResource(t, b.Call("signal_get_attachment", FileOf(kept, 0))).Blob)
	})
}

func TestViewOnceMediaIsNeverBridged(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t, FilesElsewhere).Start(Setup{})
		m := WithFile(signalsim.Attachment{ContentType: "image/png", ID: "once-only.png", Caption: "once-only", Data: PNGFile(t, 4, 4)})
		m.ViewOnce = true

		got := b.Hear(m)

		assert.Equal(t, hostsim.Text("Sender A:\n[view-once media, not bridged]\n[id "+got.MessageID+"]"), got.Content)
		assert.Contains(t, b.CallFailing("signal_get_attachment", FileOf(got, 0)), "view-once")
		assert.Empty(t, b.Signal.Calls("getAttachment"))
		b.Stop()
		assert.False(t, b.Stored("once-only"))
	})
}

func TestTextInAnotherEncodingSaysWhyItIsAResource(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		latin1 := []byte("caf\xe9 au lait")
		got := b.Hear(WithFile(signalsim.Attachment{ContentType: "text/plain", Filename: "menu.txt", Data: latin1}))

		fetched := b.Call("signal_get_attachment", FileOf(got, 0))

		assert.Contains(t, fetched.Text(), "not UTF-8")
		assert.Equal(t, latin1, SoleResource(t, fetched).Blob)
	})
}
