package doctor

import (
	"context"
	"net/url"
	"os/exec"

	"signal-mcpl/internal/core/enrich"
)

func (c *checker) checkConverters(context.Context) []Finding {
	var findings []Finding
	for _, converter := range []enrich.Converter{enrich.PDFConverter, enrich.HEICConverter} {
		if _, err := exec.LookPath(converter.Program); err != nil {
			findings = append(findings, warn(converter.Program+" is missing, so the agent can't read "+converter.Reads,
				"install it; on Debian, apt install "+converter.Package)...)
		}
	}
	return orPass(findings, "PDFs and HEIC pictures can be read")
}

func (c *checker) checkTranscription(context.Context) []Finding {
	if len(c.TranscribeCommand) > 0 {
		path, err := exec.LookPath(c.TranscribeCommand[0])
		if err != nil {
			return fail(err.Error(), "install the program, or give its full path in SIGNAL_TRANSCRIBE_COMMAND")
		}
		return pass("voice notes go to " + path)
	}
	if server, err := url.Parse(c.TranscribeURL); err == nil && server.Host != "" {
		return pass("voice notes are sent to " + server.Host + ", which was not tried")
	}
	return pass("voice notes get no transcript; SIGNAL_TRANSCRIBE_COMMAND or SIGNAL_TRANSCRIBE_URL gives them one")
}
