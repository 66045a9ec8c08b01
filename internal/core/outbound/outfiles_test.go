package outbound_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func fileCounts(sent []signalsim.Sent) []int {
	return Each(sent, func(s signalsim.Sent) int { return len(s.Files) })
}

func sentFiles(w *World) (files []signalsim.Attachment) {
	for _, sent := range w.Signal.Sent(signalsim.KindMessage) {
		files = append(files, sent.Files...)
	}
	return files
}

func TestFilesAreSentWithTheirNames(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		image := PNGFile(t, 8, 8)

		b.SendWith(SendRequest{Recipient: SenderA.UUID, Message: "the score", Attachments: []string{
			DataURI("image/png;filename=page%201,%20a+b.png", image),
			DataURI("text/plain;charset=utf-8;filename=notes.txt", []byte("größer")),
			DataURI("", image),
		}})

		assert.Equal(t, []string{"the score", "", ""}, b.SentTexts())
		assert.Equal(t, []signalsim.Attachment{
			{ContentType: "image/png", Filename: "page 1, a+b.png", Data: image},
			{ContentType: "text/plain", Filename: "notes.txt", Data: []byte("größer")},
			{ContentType: "image/png", Data: image},
		}, sentFiles(b.World))
	})
}

func TestPublishSendsImagesAndAudio(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		image, audio := PNGFile(t, 8, 8), []byte("\xff\xf1 some sound")

		published, err := b.Publish(b.Ctx, hostsim.PublishParams{ChannelID: DM(SenderA), Content: hostsim.Content{
			{Type: "text", Text: "look"},
			{Type: "image", MIMEType: "image/png", Data: image},
			{Type: "text", Text: "and listen"},
			{Type: "audio", MIMEType: "audio/aac", Data: audio},
		}})

		require.NoError(t, err)
		assert.True(t, published.Delivered)
		assert.Equal(t, []string{"look\nand listen", ""}, b.SentTexts())
		assert.Equal(t, []signalsim.Attachment{{ContentType: "image/png", Data: image}, {ContentType: "audio/aac", Data: audio}}, sentFiles(b.World))
	})
}

func TestNoPathIsSentByDefault(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		told := b.CallFailing("signal_send", SendRequest{Recipient: SenderA.UUID, Message: "hello", Attachments: []string{b.WriteFile("notes.txt", "text")}})

		assert.Contains(t, told, "allowed no folder")
		assert.Empty(t, b.Signal.Calls("send"))
	})
}

func TestPathIsSentOnlyFromAnAllowedFolder(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		allowed := filepath.Join(w.Home, "out")
		require.NoError(t, os.Mkdir(allowed, 0o700))
		inside, outside := w.WriteFile("out/notes.txt", "for sending"), w.WriteFile("outside.txt", "private")
		link := func(name, target string) string {
			path := filepath.Join(allowed, name)
			require.NoError(t, os.Symlink(target, path))
			return path
		}
		b := w.Start(Setup{Env: Settings{"SIGNAL_SEND_DIRS": allowed}})

		for _, path := range []string{
			outside, allowed + "/../outside.txt", link("leak", outside), link("up", w.Home) + "/outside.txt",
			"out/notes.txt", allowed, allowed + "/missing.txt", w.WriteFile("out/empty.txt", ""),
		} {
			assert.Contains(t, b.CallFailing("signal_send", SendRequest{Recipient: SenderA.UUID, Attachments: []string{inside, path}}), "attachment 2", path)
		}
		b.SendWith(SendRequest{Recipient: SenderA.UUID, Attachments: []string{inside, link("alias.txt", inside)}})

		assert.Equal(t, []signalsim.Attachment{
			{ContentType: "text/plain", Filename: "notes.txt", Data: []byte("for sending")},
			{ContentType: "text/plain", Filename: "alias.txt", Data: []byte("for sending")},
		}, sentFiles(w))
		assert.NotContains(t, string(w.Signal.Calls("send")[0].Params), allowed, "the daemon may not share the disk")
	})
}

func TestBadFilesNeverReachTheDaemon(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		huge := w.WriteFile("huge.bin", "")
		require.NoError(t, os.Truncate(huge, 14_000_001))
		b := w.Start(Setup{Env: Settings{"SIGNAL_SEND_DIRS": w.Home}})

		for why, files := range map[string][]string{
			"base64":    {"data:image/png;base64,%%%"},
			"from 1 to": {DataURI("image/png", nil)},
			"too large": {huge},
			"128 files": NumberedFiles(129),
		} {
			assert.Contains(t, b.CallFailing("signal_send", SendRequest{Recipient: SenderA.UUID, Message: "hello", Attachments: files}), why)
		}

		assert.Empty(t, w.Signal.Calls("send"))
	})
}

func TestNoRecipientGetsAFileThatHasChanged(t *testing.T) {
	t.Parallel()
	for name, arguments := range map[string]string{
		"one message":      `"attachments":[%[2]q]`,
		"several messages": `"attachments":[%[1]q,%[2]q]`,
		"with a key":       `"attachments":[%[2]q],"idempotencyKey":"report"`,
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t)
			files := fmt.Sprintf(arguments, w.WriteFile("cover.txt", "cover"), w.WriteFile("report.txt", "first"))
			b := w.Start(Setup{Env: Settings{"SIGNAL_SEND_DIRS": w.Home}})
			slow := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true, Skip: strings.Count(files, ".txt") - 1})
			call := b.BeginTool("signal_send", json.RawMessage(fmt.Sprintf(`{"recipients":[%q,%q],%s}`, SenderA.UUID, SenderB.UUID, files)))
			require.NoError(t, slow.Wait(b.Ctx))

			w.WriteFile("report.txt", "other")
			slow.Release()

			results := ResultOf[struct {
				Results []struct{ Status, Reason string }
			}](b, call).Results
			require.Len(t, results, 2)
			assert.Equal(t, "sent", results[0].Status)
			assert.Equal(t, "failed", results[1].Status)
			assert.Contains(t, results[1].Reason, "Nothing was sent: a file was changed")
			assert.Equal(t, "first", string(b.LastSent(signalsim.KindMessage).Files[0].Data))
			assert.Empty(t, b.WrittenTo(SenderB))
		})
	}
}

func TestManyFilesGoInAlbums(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		report := b.SendWith(SendRequest{Recipient: SenderA.UUID, Message: "photos", Attachments: NumberedFiles(60)})

		sent := b.Signal.Sent(signalsim.KindMessage)
		require.Equal(t, []int{32, 28}, fileCounts(sent))
		assert.Equal(t, []string{"photos", ""}, b.SentTexts())
		assert.Equal(t, "32", string(sent[1].Files[0].Data))
		assert.Equal(t, IDs(sent[0].Timestamp, sent[1].Timestamp), report.Parts)
	})
}

func TestLongTextNeverOverfillsAnAlbum(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		// The long word can't share a part, so the first is short and the second needs a file.
		b.SendWith(SendRequest{Recipient: SenderA.UUID, Message: "short " + strings.Repeat("x", 63999), Attachments: NumberedFiles(64)})

		assert.Equal(t, []int{0, 0, 32, 32}, fileCounts(b.Signal.Sent(signalsim.KindMessage)))
	})
}
