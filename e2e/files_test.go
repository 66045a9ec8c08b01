package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestDocumentWithoutACaptionWakesAndIsFetchedThroughTheProtocol(t *testing.T) {
	b := NewWorld(t, FilesElsewhere).Start(Setup{})

	got := b.Hear(WithFile(Invoice))
	file := SoleResource(t, b.Call("signal_get_attachment", FileOf(got, 0)))

	assert.Contains(t, got.Text(), "Sender A:\n[attachment not bridged: invoice.pdf (application/pdf, 10b)]\n")
	assert.Subset(t, got.Tags, []string{"chat:addressed", "chat:has-file"})
	assert.Equal(t, Invoice.Data, file.Blob)
	assert.Equal(t, "application/pdf", file.MIMEType)
}
