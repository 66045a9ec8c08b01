package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"signal-mcpl/internal/operator/hostconfig"
)

// newLaunch names every setting that would otherwise lead to the user's real files.
func newLaunch(options Options, daemonURL string) hostconfig.Launch {
	var numbers []string
	for _, person := range heardPeople() {
		numbers = append(numbers, person.Number)
	}
	// Sandboxes that run side by side must not share a log.
	dir := filepath.Join(options.Dir, daemonURL[strings.LastIndexByte(daemonURL, ':')+1:])
	return hostconfig.Stdio(options.Executable, map[string]string{
		"SIGNAL_DAEMON_URL": daemonURL,
		"SIGNAL_ACCOUNT":    agent().Number,
		"SIGNAL_DM_USERS":   strings.Join(numbers, ","),
		"SIGNAL_OWNER":      owner().Number,
		"SIGNAL_STRANGERS":  "ask",
		// With a name that `serve` knows at its start, the first `wait` gets what was written before.
		"SIGNAL_CONSUMER":      "sandbox",
		"SIGNAL_STATE_DIR":     filepath.Join(dir, "state"),
		"SIGNAL_ATTACH_DIR":    filepath.Join(dir, "attachments"),
		"SIGNAL_CONTACTS_FILE": "off",
	})
}

// behaviourSettings are those of the user's that hold for the sandbox's own agent.
// None leads to an account, a chat or a state folder.
func behaviourSettings() []string {
	return []string{
		"SIGNAL_APPROVAL_SECONDS", "SIGNAL_ATTACH_MAX_BYTES", "SIGNAL_AUTO_TYPING", "SIGNAL_DEBOUNCE_MS", "SIGNAL_MARKDOWN",
		"SIGNAL_READ_RECEIPTS", "SIGNAL_REPLY_HOURS", "SIGNAL_SEND_DIRS", "SIGNAL_SEND_PER_MINUTE", "SIGNAL_SEND_POLICY",
		"SIGNAL_SHARED_ACCOUNT", "SIGNAL_SPLIT_BYTES", "SIGNAL_TIMEZONE", "SIGNAL_TOOLS", "SIGNAL_TRANSCRIBE_COMMAND",
		"SIGNAL_TRANSCRIBE_KEY", "SIGNAL_TRANSCRIBE_MODEL", "SIGNAL_TRANSCRIBE_URL", "SIGNAL_WAKE_WORDS",
	}
}

// environ returns the user's environment, with the launch's settings in place of all but the [behaviourSettings].
func (s *Sandbox) environ(own []string) []string {
	environ := slices.DeleteFunc(slices.Clone(own), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return strings.HasPrefix(name, "SIGNAL_") && !slices.Contains(behaviourSettings(), name)
	})
	for name, value := range s.Launch.Env {
		environ = append(environ, name+"="+value)
	}
	return environ
}
