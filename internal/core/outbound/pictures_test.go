package outbound_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestAgentsMarkdownIsRenderedForAPhoneUnlessTyped(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ mode, want string }{{Unset, "Plan\n• swim"}, {" Phone ", "Plan\n• swim"}, {"typed", "## Plan\n- swim"}} {
		FakeClockRun(t, tc.want, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_MARKDOWN": tc.mode}})

			b.Send(SenderA.UUID, "## Plan\n- swim")

			assert.Equal(t, tc.want, b.OnlySent(signalsim.KindMessage).Text)
		})
	}
}

func TestMarkdownImagesAreSentAsPictures(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		allowed, other, picture := t.TempDir(), filepath.Join(t.TempDir(), "b.png"), PNGFile(t, 2, 2)
		for _, path := range []string{filepath.Join(allowed, "a b.png"), other} {
			require.NoError(t, os.WriteFile(path, picture, 0o600))
		}
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_SEND_DIRS": allowed}})

		b.Send(SenderA.UUID, "![One]("+DataURI("image/png", picture)+") ![two](file://"+allowed+"/a%20b.png) "+
			"![three]("+other+") ![four](https://x.example/c.png)")

		sent := b.OnlySent(signalsim.KindMessage)
		assert.Equal(t, "One two three ("+other+") four (https://x.example/c.png)", sent.Text)
		require.Len(t, sent.Files, 2)
		assert.Equal(t, picture, sent.Files[1].Data)
		assert.Contains(t, b.CallFailing("signal_send", SendRequest{Recipient: SenderA.UUID, Message: "![x](data:image/png;base64,?)"}), "Markdown image")
	})
}

func TestImageThatCannotBeAPictureIsNeverPlainSuccess(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		allowed, uri := t.TempDir(), DataURI("image/png", PNGFile(t, 2, 2))
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_SEND_DIRS": allowed}})

		first := b.SendWith(SendRequest{Recipient: SenderA.UUID, Message: "See ![c][r]\n\n[r]: " + uri})
		assert.Equal(t, "See c", b.OnlySent(signalsim.KindMessage).Text)
		assert.Len(t, b.OnlySent(signalsim.KindMessage).Files, 1)

		edit := map[string]string{"channelId": DM(SenderA), "messageId": first.MessageID, "message": "![c](" + uri + ")"}
		assert.Contains(t, b.CallFailing("signal_edit", edit), "send the picture as a new message")

		for _, path := range []string{filepath.Join(allowed, SecretWord+".png"), b.WriteFile("b.png", "elsewhere")} {
			answer := b.Call("signal_send", SendRequest{Recipient: SenderA.UUID, Message: "![c](" + path + ")"}).Text()
			assert.Regexp(t, `"status":"sent".*could not be attached.*not a file in an allowed folder`, answer)
		}
		assert.NotContains(t, b.Call("signal_sent_log", struct{}{}).Text(), SecretWord)
		assert.NotContains(t, b.Call("signal_send", SendRequest{Recipient: SenderA.UUID, Message: "![c](https://x.example/c.png)"}).Text(), "reason")
	})
}

func TestPublishedAudioIsAVoiceNote(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		_, err := b.Publish(t.Context(), hostsim.PublishParams{
			ChannelID: DM(SenderA), Content: hostsim.Content{{Type: "audio", MIMEType: "audio/aac", Data: []byte("sound")}},
		})

		require.NoError(t, err)
		assert.True(t, b.OnlySent(signalsim.KindMessage).VoiceNote)
	})
}
