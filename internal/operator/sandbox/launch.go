package sandbox

import (
	"path/filepath"
	"strings"
)

// A Launch is how a host starts a bridge to the sandbox, in the form of a host's configuration.
type Launch struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// newLaunch names every setting that would otherwise lead to the user's real files.
func newLaunch(options Options, daemonURL string) Launch {
	var numbers []string
	for _, person := range phones() {
		numbers = append(numbers, person.Number)
	}
	// Sandboxes that run side by side must not share a log.
	dir := filepath.Join(options.Dir, daemonURL[strings.LastIndexByte(daemonURL, ':')+1:])
	return Launch{Command: options.Executable, Args: []string{"--stdio"}, Env: map[string]string{
		"SIGNAL_DAEMON_URL":    daemonURL,
		"SIGNAL_ACCOUNT":       agent().Number,
		"SIGNAL_DM_USERS":      strings.Join(numbers, ","),
		"SIGNAL_STATE_DIR":     filepath.Join(dir, "state"),
		"SIGNAL_ATTACH_DIR":    filepath.Join(dir, "attachments"),
		"SIGNAL_CONTACTS_FILE": "off",
	}}
}
