package enrich_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

type fileRequest struct {
	FileRequest
	As       string `json:"as,omitempty"`
	Encoding string `json:"encoding,omitempty"`
}

func asText(d hostsim.Delivery, encoding string) fileRequest {
	return fileRequest{FileOf(d, 0), "text", encoding}
}

func fileOf(mediaType, name string, data []byte) signalsim.Message {
	return WithFile(signalsim.Attachment{ContentType: mediaType, Filename: name, Data: data})
}

// outputFileOf runs a program whose last argument is the file that it writes.
func outputFileOf(t *testing.T, name, program string, arguments ...string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	output, err := exec.Command(program, append(arguments, path)...).CombinedOutput()
	require.NoError(t, err, string(output))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// script returns a setting that runs some shell, with the file as $1.
func script(w *World, body string) Settings {
	NeedPrograms(w.T, "sh")
	return Settings{"SIGNAL_TRANSCRIBE_COMMAND": "sh '" + w.WriteFile("listen.sh", body) + "' "}
}

// pdfFile has a page for each text.
func pdfFile(pages ...string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", ""}
	var kids strings.Builder
	for _, text := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		content := "BT /F 10 Tf 20 700 Td (" + text + ") Tj ET"
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R"+
				"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", &kids, len(pages))
	file, table := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", table, len(objects)+1, len(file))
}
