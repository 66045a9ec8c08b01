package doctor

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/operator/config"
)

// These addresses can't be tried through the binary, which would call them.
func TestExposureGoesByTheURL(t *testing.T) {
	for url, want := range map[string]Status{
		"http://localhost:1":                 Passed,
		"http://[::1]:1":                     Passed,
		"https://user:secret@signal.example": Passed,
		"http://user:secret@signal.example":  Warned,
		"https://signal.example":             Warned,
		"http://192.0.2.1:8090":              Warned,
		"http://0.0.0.0:8090":                Warned,
		"http://localhost.example":           Warned,
	} {
		c := checker{Config: config.Config{DaemonURL: url}}

		finding := c.checkExposure(t.Context())[0]

		assert.Equal(t, want, finding.Status, url)
		assert.NotContains(t, finding.Message, "secret")
	}
}

func TestAnUnreadableURLIsNotReplacedByTheDefault(t *testing.T) {
	c := checker{}
	c.Config, c.faults, _ = config.LoadLenient([]string{"SIGNAL_DAEMON_URL=ftp://signal.example", "SIGNAL_PERSIST=false"})

	for _, each := range c.checks(true) {
		if slices.Contains([]string{"daemon", "exposure"}, each.name) {
			each.run = func(context.Context) []Finding { return pass("it ran") }
			assert.Equal(t, Skipped, c.runCheck(t.Context(), each)[0].Status, each.name)
		}
	}
}
