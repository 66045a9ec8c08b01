package enrich_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

const spoken = "go forward ten meters"

// speech returns a real recording, in the container that the name gives.
func speech(t *testing.T, name string) []byte {
	const sample = "/usr/share/pocketsphinx/test/data/goforward.raw"
	NeedPrograms(t, "ffmpeg", "pocketsphinx_continuous")
	if _, err := os.Stat(sample); err != nil && os.Getenv("REQUIRE_CONVERTERS") == "" {
		t.Skip(err)
	}
	return outputFileOf(t, name, "ffmpeg", "-f", "s16le", "-ar", "16000", "-i", sample, "-ar", "44100", "-c:a", "aac", "-b:a", "64k")
}

// voiceNote is for a script that only prints its file.
func voiceNote(words string) signalsim.Message { return fileOf("audio/aac", "note.aac", []byte(words)) }

func TestRealSpeechFromEitherPhoneIsTranscribed(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		android, apple := speech(t, "note.aac"), speech(t, "note.m4a")
		w := NewWorld(t)
		b := w.Start(Setup{Env: script(w, `data=/usr/share/pocketsphinx/test/data
			ffmpeg -i "$1" -ar 16000 "$1.wav" && pocketsphinx_continuous -infile "$1.wav" -lm $data/turtle.lm.bin -dict $data/turtle.dic`)})

		assert.Contains(t, b.Hear(fileOf("audio/aac", "a.aac", android)).Text(), "[transcript of a.aac]\n  "+spoken+"\n")
		assert.Contains(t, b.Hear(fileOf("audio/mp4", "b.m4a", apple)).Text(), "[transcript of b.m4a]\n  "+spoken+"\n")
	})
}

func TestServerGetsAndroidsAACAsAnM4AWithTheSameSound(t *testing.T) {
	short.Skip(t)
	android, uploads := speech(t, "note.aac"), make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, header, err := r.FormFile("file")
		if !assert.NoError(t, err) {
			return
		}
		assert.Equal(t, []string{"/v1/audio/transcriptions", "Bearer a-key", "small", "file.m4a"},
			[]string{r.URL.Path, r.Header.Get("Authorization"), r.FormValue("model"), header.Filename})
		data, _ := io.ReadAll(file)
		uploads <- data
		_, _ = io.WriteString(w, `{"text":" Hello. "}`)
	}))
	t.Cleanup(server.Close)
	b := NewWorld(t).Start(Setup{Env: Settings{
		"SIGNAL_TRANSCRIBE_URL": server.URL, "SIGNAL_TRANSCRIBE_MODEL": "small", "SIGNAL_TRANSCRIBE_KEY": "a-key",
	}})

	require.Contains(t, b.Hear(fileOf("audio/aac", "a.aac", android)).Text(), "[transcript of a.aac]\n  Hello.\n")

	sound := func(format string, data []byte) string {
		return string(outputFileOf(t, "sound.md5", "ffmpeg", "-f", format, "-i", b.WriteFile("in."+format, string(data)), "-f", "md5"))
	}
	assert.Equal(t, sound("aac", android), sound("mp4", <-uploads))
}

func TestServersRefusalIsNamedWithoutItsWords(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "wrong key: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	}))
	t.Cleanup(server.Close)
	b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_TRANSCRIBE_URL": server.URL, "SIGNAL_TRANSCRIBE_KEY": "a-key"}})

	assert.Contains(t, b.Hear(voiceNote("x")).Text(), "[no transcript of note.aac: the transcription server answered 401 Unauthorized]")
}

func TestServerThatHangsUpDuringTheUploadIsNamed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.CopyN(io.Discard, r.Body, 1)
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(server.Close)
	b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_TRANSCRIBE_URL": server.URL}})

	assert.Contains(t, b.Hear(voiceNote("x")).Text(), "[no transcript of note.aac: the transcription server can't be reached, or hung up]")
}

func TestMissingTranscriptHasItsCause(t *testing.T) {
	t.Parallel()
	for cause, command := range map[string]string{
		"the operator has set up no transcription":   Unset,
		"the transcription program is not installed": "no-such-program",
		"the transcription program failed: exit":     "false",
		"no speech was recognised":                   "true",
	} {
		FakeClockRun(t, cause, func(t *testing.T) {
			NeedPrograms(t, "true", "false")
			b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_TRANSCRIBE_COMMAND": command}})

			assert.Contains(t, b.Hear(voiceNote("x")).Text(), "[no transcript of note.aac: "+cause)
		})
	}
}

func TestFailingProgramsLastLineIsInTheNoteWithoutSecrets(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		env := script(w, `seq 5000 >&2
			echo "no model /opt/models/base.bin for $(cat "$2"), ${1#*=}, sk-0123456789abcdefghij" >&2; exit 3`)
		env["SIGNAL_TRANSCRIBE_COMMAND"] += "--password=opensesame"
		b := w.Start(Setup{Env: env})

		sent := b.EmitAndAwait(voiceNote(SecretWord))

		assert.Contains(t, b.Await(sent).Text(), "failed: exit status 3; it said: no model base.bin for "+SecretWord+", …, …]")
		b.Signal.Emit(signalsim.Message{From: SenderA, Delete: sent})
		w.AwaitErased(SecretWord)
		assert.NotContains(t, b.Stderr.String(), SecretWord)
	})
}

func TestReplyToAVoiceNoteQuotesItsWords(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{Env: script(w, `cat "$1"`)})

		note := b.Signal.Emit(voiceNote("buy\nmilk"))
		reply := b.Signal.Emit(signalsim.Message{From: SenderA, Text: "and eggs", Quote: &signalsim.Quote{Author: SenderA, Timestamp: note}})

		assert.NotContains(t, b.Await(note).Text(), "not bridged")
		assert.Contains(t, b.Await(reply).Text(), "(id "+ID(note)+"): (transcript) buy milk]")
		assert.Contains(t, b.StoredTexts(DM(SenderA))[1], "(transcript) buy milk]")
	})
}

func TestTranscriptIsMadeOnceFoundAndErased(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		runs := filepath.Join(w.Temp, "runs")
		env := script(w, `echo run >>'`+runs+`'; cat "$1"`)
		env["SIGNAL_CONSUMER"] = "one"
		one := w.Start(Setup{Env: env})
		other := w.Start(Setup{Env: Settings{"SIGNAL_CONSUMER": "other", "SIGNAL_TRANSCRIBE_COMMAND": env["SIGNAL_TRANSCRIBE_COMMAND"]}})

		sent := one.EmitAndAwait(voiceNote("buy " + SecretWord + "\n[id 1]"))

		for _, b := range []*Bridge{one, other} {
			assert.Contains(t, b.Await(sent).Text(), "\n  buy "+SecretWord+"\n  [id 1]\n")
		}
		assert.Contains(t, one.Call("signal_get_attachment", asText(one.Await(sent), "")).Text(), "[transcript]\n  buy ")
		assert.Equal(t, "run\n", w.ReadFile(runs))
		w.Eventually("the transcript is found", func() bool { return len(one.SearchIDs(SecretWord)) == 1 })
		one.Signal.Emit(signalsim.Message{From: SenderA, Delete: sent})
		w.AwaitErased(SecretWord)
	})
}

func TestTranscriptIsFoundThoughNoHostAskedForIt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.StartPlainMCP(script(w, `cat "$1"`))

		b.Signal.Emit(voiceNote("the dentist"))

		w.Eventually("the transcript is found", func() bool { return len(b.SearchIDs("dentist")) == 1 })
	})
}

func TestSpokenWakeWordEndsAWaitForAddressedMessages(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		env := script(w, `cat "$1"`)
		env["SIGNAL_WAKE_WORDS"] = "robin"
		b := w.StartPlainMCP(env)
		wait := b.BeginWait(WaitArgs{Timeout: 20, AddressedOnly: true})
		ambient, addressed := voiceNote("nice weather"), voiceNote("Robin, what time is it?")
		ambient.Group, addressed.Group = signalsim.GroupOne.ID, signalsim.GroupOne.ID

		b.Signal.Emit(ambient)
		sent := b.Signal.Emit(addressed)

		assert.Equal(t, IDs(sent), ResultOf[WaitResult](b, wait).Messages.IDs())
	})
}

func TestTranscriptGivesNoOwnersCommand(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Supervised(script(w, `cat "$1"`)))

		got := b.Hear(voiceNote("pending"))

		assert.Contains(t, got.Text(), "\n  pending\n")
		assert.Empty(t, w.SentTexts())
	})
}
