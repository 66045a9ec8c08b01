package service

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/operator/config"
)

const envFileHeader = `# The settings of signal-mcpl's service, one NAME=value a line; see docs/settings.md.
# After a change, run: signal-mcpl service install
`

// An envFile holds the settings of serve, in the form of systemd's EnvironmentFile=.
type envFile struct {
	path, content string
	exists        bool
}

// readEnvFile reads the file or, if there is none, drafts it from this process's settings.
func readEnvFile(path string) (envFile, error) {
	content, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return envFile{path, string(content), true}, err
	}
	// A misspelt allowlist might not be copied, so it has to be caught here.
	_, err = app.LoadSettings(os.Environ())
	return envFile{path, envFileHeader + config.FormatVariables(os.Environ()), false}, err
}

// settings returns what serve will make of the file.
func (f envFile) settings() (settings config.Config, unknowns []config.Unknown, err error) {
	if strings.HasPrefix(f.content, "\uFEFF") {
		return config.Config{}, nil, fmt.Errorf("%s starts with a byte order mark, which systemd doesn't take; save it without one", f.path)
	}
	variables, err := config.ParseVariables(f.content)
	if err == nil {
		folders := []string{"HOME=" + os.Getenv("HOME"), "XDG_STATE_HOME=" + os.Getenv("XDG_STATE_HOME")}
		settings, err = app.LoadSettings(append(folders, variables...))
	}
	if err != nil {
		return config.Config{}, nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return settings, config.Unknowns(variables), nil
}

// save writes a draft. Of a file that exists it changes only the mode, since it may hold a token.
func (f envFile) save() error {
	if f.exists {
		return os.Chmod(f.path, 0o600)
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(f.path, []byte(f.content), 0o600)
}
