package e2e

import (
	"bytes"
	"image"
	"image/jpeg"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestLargePhotosAndAlbumsArriveUnderAMemoryCap(t *testing.T) {
	short.SkipVolume(t)
	file := bytes.NewBuffer(nil)
	require.NoError(t, jpeg.Encode(file, image.NewYCbCr(image.Rect(0, 0, 8160, 6144), image.YCbCrSubsampleRatio420), nil))
	photo := append(file.Bytes(), make([]byte, 20<<20)...) // as heavy as a real one
	w := NewWorld(t, FilesElsewhere).WithTimeout(5 * time.Minute)
	bridge := w.Command(nil, "--stdio")
	capped := exec.Command("sh", append([]string{"-c", `ulimit -d 262144 && exec "$@"`, "sh"}, bridge.Args...)...)
	capped.Env = bridge.Env
	b := w.StartCommand(capped, nil, nil)

	var sent []int64
	for _, from := range []signalsim.Person{SenderA, SenderB, UnknownPerson} {
		sent = append(sent, b.Signal.Emit(signalsim.Message{From: from, Attachments: []signalsim.Attachment{{ContentType: "image/jpeg", Data: photo}}}))
	}

	for _, timestamp := range sent {
		assert.Contains(t, b.Await(timestamp).Text(), "scaled from 8160x6144 to 2000x1506")
	}

	heavy := signalsim.Attachment{ContentType: "image/jpeg", Data: append(JPEGFile(t, 64, 48), make([]byte, 1_200_000)...)}
	sent = nil
	for _, from := range []signalsim.Person{SenderA, SenderB, UnknownPerson} {
		sent = append(sent, b.Signal.Emit(signalsim.Message{From: from, Attachments: slices.Repeat([]signalsim.Attachment{heavy}, 5)}))
	}
	for _, timestamp := range sent {
		assert.Len(t, b.Await(timestamp).Content.OfType("image"), 5)
	}
}

func TestFileOnWhichTheBridgeDiedIsNotTriedAgain(t *testing.T) {
	w := NewWorld(t)
	environment := filepath.Join(w.Temp, "environment")
	env := Settings{
		"SIGNAL_TRANSCRIBE_COMMAND": "sh " + w.WriteFile("listen.sh", `env >$0.env; mv $0.env `+environment+`; exec sleep 60`),
		"SIGNAL_HTTP_TOKEN":         FixedToken,
		"PATH":                      os.Getenv("PATH"),
	}
	b := w.Start(Setup{Env: env})
	sent := b.Signal.Emit(WithFile(signalsim.Attachment{ContentType: "audio/aac", Filename: "note.aac", Data: []byte(SecretWord)}))
	w.Eventually("the program runs", func() bool { _, err := os.Stat(environment); return err == nil })
	b.Kill()

	got := w.Start(Setup{Env: env}).Await(sent)

	assert.Contains(t, got.Text(), "[no transcript of note.aac: the bridge died while working on it")
	assert.NotContains(t, w.ReadFile(environment), "SIGNAL_")
	w.Eventually("the copy is gone", func() bool {
		copies, _ := filepath.Glob(filepath.Join(w.StateDir, "signal-mcpl-files-*"))
		return len(copies) == 0
	})
}

func TestMissingConvertersAreNamed(t *testing.T) {
	w := NewWorld(t)
	bare := Settings{"PATH": w.Temp}

	got := w.Start(Setup{Env: bare}).Hear(WithFile(signalsim.Attachment{ContentType: "application/pdf", Data: []byte("%PDF-1.7\n")}))

	assert.Contains(t, got.Text(), "pdftotext is not installed; the operator must install poppler-utils]")
	report := w.Run(bare, "doctor").Stdout
	assert.Contains(t, report, "poppler-utils")
	assert.Contains(t, report, "libheif-examples")
}
