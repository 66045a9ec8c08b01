package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// A sample is one line of envelopes.jsonl.
type sample struct {
	Name string          `json:"name"`
	Data json.RawMessage `json:"data"`
}

// TestEveryEnvelope plays the samples as one conversation, since later ones
// quote, edit and delete earlier ones.
func TestEveryEnvelope(t *testing.T) {
	w := NewWorld(t)
	everybody := Each([]signalsim.Person{Account, SenderA, SenderB, SenderC}, func(p signalsim.Person) string { return p.UUID })
	b := w.Start(Setup{Env: Settings{"SIGNAL_DM_USERS": strings.Join(everybody, ",")}})

	var transcript strings.Builder
	seen := 0
	for line := range strings.Lines(w.ReadFile("../testdata/envelopes.jsonl")) {
		var s sample
		require.NoError(t, json.Unmarshal([]byte(line), &s))
		downloadAttachments(w, s)

		w.Signal.EmitJSON(s.Data)

		fmt.Fprintf(&transcript, "== %s\n", s.Name)
		b.OfferedSoFar()
		w.Eventually("the other chats", func() bool { return len(w.QueryLog("SELECT seq FROM queue")) == 0 })
		for _, delivery := range b.OfferedSoFar()[seen:] {
			AssertAddressedOrAmbient(t, delivery)
			transcript.WriteString(describe(delivery))
			seen++
		}
		transcript.WriteString("\n")
	}

	assertGolden(t, "envelopes.golden", transcript.String())
}

// downloadAttachments writes the files that the daemon would have fetched for a sample.
func downloadAttachments(w *World, s sample) {
	w.T.Helper()
	var event struct {
		Envelope struct {
			DataMessage struct {
				Message     string
				Attachments []struct {
					ContentType, ID string
					Size            int
				}
			}
		}
	}
	require.NoError(w.T, json.Unmarshal(s.Data, &event))
	message := event.Envelope.DataMessage
	beginnings := map[string][]byte{
		"image/jpeg":          JPEGFile(w.T, 64, 48),
		"audio/aac":           {0xFF, 0xF1},
		"text/x-signal-plain": []byte(message.Message),
	}
	for _, attachment := range message.Attachments {
		file := make([]byte, attachment.Size)
		copy(file, beginnings[attachment.ContentType])
		require.NoError(w.T, os.WriteFile(filepath.Join(w.AttachDir, attachment.ID), file, 0o600))
	}
}

// lateNote says how old a sample is, which depends on the day.
var lateNote = regexp.MustCompile(`\n\[sent \d+ days ago, .*\]`)

func describe(d hostsim.Delivery) string {
	var out strings.Builder
	fmt.Fprintf(&out, "channel   %s\n", d.ChannelID)
	fmt.Fprintf(&out, "message   %s at %s\n", d.MessageID, d.Timestamp)
	fmt.Fprintf(&out, "author    %s (%s)\n", d.Author.Name, d.Author.ID)
	fmt.Fprintf(&out, "event     %s\n", d.EventID)
	if c := d.Coalesce; c != nil {
		fmt.Fprintf(&out, "coalesce  %s initial=%t retract=%t\n", c.Key, c.Initial, c.Retract)
	}
	fmt.Fprintf(&out, "tags      %s\n", strings.Join(slices.Sorted(slices.Values(d.Tags)), " "))
	for _, block := range d.Content {
		if block.Type != "text" {
			fmt.Fprintf(&out, "%-9s %s, %d bytes\n", block.Type, block.MIMEType, len(block.Data))
			continue
		}
		for line := range strings.SplitSeq(lateNote.ReplaceAllString(block.Text, ""), "\n") {
			fmt.Fprintf(&out, "| %s\n", line)
		}
	}
	return out.String()
}

func assertGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "if the change is meant, run with -update")
}
