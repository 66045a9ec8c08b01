package interop

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	table    = file{Name: "parts.csv", Type: "text/csv", Data: []byte("voice,singers\nalto,7\n")}
	document = file{Name: "score.pdf", Type: "application/pdf", Data: []byte("%PDF-1.4\n%%EOF\n")}
)

func picture(t *testing.T) file {
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, 40, 30))))
	return file{Name: "stage.png", Type: "image/png", Data: data.Bytes()}
}

func dataURI(f file) string {
	return "data:" + f.Type + ";filename=" + f.Name + ";base64," + base64.StdEncoding.EncodeToString(f.Data)
}

func TestMixedFilesGoInMessagesThatAPhoneShowsWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		files := []file{document, table, picture(t)}

		agent.act("signal_send", arguments{"recipient": w.a.Number, "message": "All three", "attachments": each(files, dataURI)})

		for _, f := range files {
			shown := w.await(w.a, f.Name, func(m message) bool { return len(m.Files) > 0 && m.Files[0].Name == f.Name })
			assert.Equal(t, []file{f}, shown.Files)
		}
		assert.Equal(t, []string{"All three"}, w.texts(w.a))
	})
}

func TestFilesCrossBothWays(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		photo := picture(t)

		images := agent.hear(w.a, message{Files: []file{photo}}).Content.OfType("image")
		require.Len(t, images, 1)
		assert.Equal(t, photo.Data, images[0].Data)

		heard := agent.hear(w.a, message{Text: "The list", Files: []file{table}})
		assert.Contains(t, heard.Text(), table.Name)
		fetched := agent.call("signal_get_attachment", arguments{"channelId": heard.ChannelID, "messageId": heard.MessageID})
		assert.Contains(t, fetched.Text(), "alto,7")

		for _, f := range []file{photo, document} {
			sent := agent.act("signal_send", arguments{"recipient": dm(w.a), "message": "Here", "attachments": []string{dataURI(f)}})
			w.requireShown(w.a, message{Timestamp: sent, Text: "Here", Files: []file{f}})
		}
	})
}
