package enrich_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestFilesThatNoHostAskedForAreReadSoManyAtATime(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t, FilesElsewhere).StartPlainMCP(nil)
		slow := b.Signal.Inject(signalsim.Fault{Method: "getAttachment", Hold: true, Times: signalsim.Always})
		for n := range 70 {
			b.Signal.Emit(fileOf("text/plain", "notes.txt", fmt.Appendf(nil, "number%d", n)))
		}
		time.Sleep(2 * time.Second)
		assert.Len(t, b.Signal.Calls("getAttachment"), 64)

		slow.Release()

		b.Eventually("the last file's words", func() bool { return len(b.SearchIDs("number69")) == 1 })
	})
}

func TestPDFBeginsInTheMessageAndIsReadOnInPages(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		NeedPrograms(t, "pdftotext")
		b := NewWorld(t).Start(Setup{})
		var pages []string
		for n := range 500 {
			pages = append(pages, fmt.Sprintf("Page %d. The school trip leaves at nine, so bring a coat.", n))
		}

		got := b.Hear(fileOf("application/pdf", "-letter.pdf", pdfFile(pages...)))

		assert.Contains(t, got.Text(), "[file text of -letter.pdf]\n  Page 0. The school trip")
		assert.Contains(t, got.Text(), `[file goes on: call signal_get_attachment with as: "text", index: 0]`)
		assert.NotContains(t, got.Text(), "Page 40.")
		assert.Contains(t, got.Text(), "[file attached: -letter.pdf (application/pdf, ")
		request := asText(got, "")
		_, offset, more := strings.Cut(b.Call("signal_get_attachment", request).Text(), "call again with offset ")
		require.True(t, more)
		_, err := fmt.Sscanf(offset, "%d", &request.Offset)
		require.NoError(t, err)
		assert.Contains(t, b.Call("signal_get_attachment", request).Text(), "Page 499.")

		assert.Contains(t, b.Hear(fileOf("application/pdf", "scan.pdf", pdfFile(""))).Text(), "[no text of scan.pdf: the PDF has only pictures")
		assert.Contains(t, b.Hear(fileOf("application/pdf", "cut.pdf", []byte("%PDF-1.7\n"))).Text(), "may be damaged")
	})
}

func TestNoteOfAFailureThatMayPassIsNotStored(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		NeedPrograms(t, "pdftotext")
		b := NewWorld(t).Start(Setup{})
		letter := fileOf("application/pdf", "a.pdf", pdfFile("Bring a coat."))
		b.Hear(letter)
		// With its folder gone, no copy can be written, as on a full disk.
		folders, err := filepath.Glob(filepath.Join(b.StateDir, "signal-mcpl-files-*[^k]"))
		require.NoError(t, err)
		require.Len(t, folders, 1)
		require.NoError(t, os.RemoveAll(folders[0]))

		got := b.Hear(letter)

		assert.Contains(t, got.Text(), "[no text of a.pdf: no copy of it can be written to the disk")
		assert.NotContains(t, b.StoredTexts(DM(SenderA))[1], "no text of")
		require.NoError(t, os.Mkdir(folders[0], 0o700))
		assert.Contains(t, b.Call("signal_get_attachment", asText(got, "")).Text(), "Bring a coat.")
	})
}

func TestTextFileIsCutAt2000Characters(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		whole := strings.Repeat("é", 2000)

		assert.Contains(t, b.Hear(fileOf("text/plain", "a.txt", []byte(whole))).Text(), "\n  "+whole+"\n[id ")
		assert.Contains(t, b.Hear(fileOf("application/octet-stream", "b.md", []byte(whole+"x"))).Text(), "\n  "+whole+"\n[file goes on")
	})
}

func TestByteOrderMarkIsObeyedAndNoEncodingGuessed(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		for _, marked := range []string{"\xff\xfe\xe9\x00,\x001\x00", "\xfe\xff\x00\xe9\x00,\x001", "\xef\xbb\xbfé,1", "\xff\xfe\x00\x00\xe9\x00\x00\x00,\x00\x00\x001\x00\x00\x00"} {
			got := b.Hear(fileOf("text/csv", "a.csv", []byte(marked)))
			assert.Contains(t, got.Text(), "[file text of a.csv]\n  é,1\n")
			assert.Contains(t, b.Call("signal_get_attachment", asText(got, "windows-1252")).Text(), "\n  é,1")
		}

		got := b.Hear(fileOf("text/csv", "b.csv", []byte("caf\xe9,\x805")))
		assert.Contains(t, got.Text(), `[no text of b.csv: it is not UTF-8; call signal_get_attachment with as: "text" and its encoding`)
		assert.Contains(t, b.CallFailing("signal_get_attachment", asText(got, "")), "encoding")
		assert.Contains(t, b.CallFailing("signal_get_attachment", asText(got, "runes")), "windows-1252")
		for _, name := range []string{"windows-1252", "CP1252", " Latin-1", "windows_1252"} {
			assert.Contains(t, b.Call("signal_get_attachment", asText(got, name)).Text(), "\n  café,€5", name)
		}
	})
}

func TestTextInAnotherEncodingIsNamedWhateverItsType(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		for _, mediaType := range []string{"application/vnd.ms-excel", "application/csv", "application/x-csv", "application/octet-stream"} {
			assert.Contains(t, b.Hear(fileOf(mediaType, "a.csv", []byte("caf\xe9,\x805"))).Text(), `encoding: "windows-1252"`, mediaType)
		}
		assert.NotContains(t, b.Hear(fileOf("application/vnd.ms-excel", "a.xls", []byte("\xd0\xcf\x11\xe0\x00\x01"))).Text(), "encoding")
	})
}

func TestCopyForALocalHostIsErasedWithItsMessage(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewStdioWorld(t).Start(Setup{})
		got := b.Hear(fileOf("text/csv", "a.$(x) y", []byte("a,b\n1,2\n")))

		text := b.Call("signal_get_attachment", fileRequest{FileRequest: FileOf(got, 0), As: "path"}).Text()

		path := text[strings.LastIndexByte(text, '\n')+1:]
		assert.Regexp(t, `file\.csv$`, path)
		assert.Equal(t, "a,b\n1,2\n", b.ReadFile(path))
		AssertMode(t, 0o600, path)
		b.Signal.Emit(signalsim.Message{From: SenderA, Delete: b.TimestampIn(got.MessageID)})
		b.Eventually("the copy is gone", func() bool { _, err := os.Stat(path); return err != nil })
	})
}
