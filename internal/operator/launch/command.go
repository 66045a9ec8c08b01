// Package launch starts signal-cli's daemon with the flags that the bridge needs, and keeps it running.
package launch

import (
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"

	"signal-mcpl/internal/operator/config"
)

// Program is the daemon's name on PATH.
const Program = "signal-cli"

// Arguments returns those of a daemon that listens at daemonURL and keeps its files in dir.
// It fails unless the address is on loopback, since the daemon has no authentication.
func Arguments(daemonURL, dir string) ([]string, error) {
	address, err := url.Parse(daemonURL)
	if err != nil || daemonURL != "http://"+address.Host || address.Port() == "" || !isLoopback(address.Hostname()) {
		return nil, errors.New("signal-cli has no authentication, " +
			"so starting it needs a SIGNAL_DAEMON_URL on loopback, such as http://127.0.0.1:8090")
	}
	// With no account named, a phone can be linked while it runs.
	return []string{
		"--config", dir, "--scrub-log",
		"daemon", "--http", address.Host, "--receive-mode=on-connection", "--no-receive-stdout",
	}, nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// DataDir is signal-cli's folder: the one around a chosen attachment folder, or else its own default.
func DataDir(settings config.Config) (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	usual := filepath.Join(home, ".local", "share", "signal-cli")
	attachments := filepath.Clean(settings.AttachDir)
	if around := filepath.Dir(attachments); around != usual && filepath.Base(attachments) == "attachments" {
		return around, nil
	}
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "signal-cli"), nil
	}
	return usual, nil
}
