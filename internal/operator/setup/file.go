package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"

	"signal-mcpl/internal/operator/config"
)

const (
	envFileSetting = "SIGNAL_ENV_FILE"
	accountSetting = "SIGNAL_ACCOUNT"
	ownerSetting   = "SIGNAL_OWNER"
	usersSetting   = "SIGNAL_DM_USERS"
	sharedSetting  = "SIGNAL_SHARED_ACCOUNT"

	fileHeader = "# The settings of signal-mcpl, one NAME=value a line; see docs/settings.md.\n"
)

// chosenSettings are those that setup finds out, and replaces in a file that exists.
func chosenSettings() []string {
	return []string{accountSetting, ownerSetting, usersSetting, sharedSetting}
}

// A settingsFile is the file for SIGNAL_ENV_FILE.
type settingsFile struct {
	path string
	// exists is as of the start of setup.
	exists bool
}

func findFile(path string, environ []string) (file settingsFile, err error) {
	if path = cmp.Or(path, strings.TrimSpace(env.ToMap(environ)[envFileSetting])); path == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return file, fmt.Errorf("%w; name the settings' file with --file", err)
		}
		path = filepath.Join(dir, "signal-mcpl", "env")
	}
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, err := os.UserHomeDir()
		if err != nil {
			return file, err
		}
		path = filepath.Join(home, rest)
	}
	if file.path, err = filepath.Abs(path); err != nil {
		return file, err
	}
	if _, err = os.Stat(file.path); errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	file.exists = true
	return file, err
}

// writeFile stores the chosen settings. A new file also gets those of the shell, and safe defaults.
func (w *wizard) writeFile(chosen map[string]string) (err error) {
	kept, values := fileHeader, map[string]string{}
	if w.file.exists {
		kept, err = w.file.otherLines()
	} else {
		values, err = w.defaults()
	}
	if err != nil {
		return err
	}
	maps.Copy(values, chosen)
	var variables []string
	for name, value := range values {
		variables = append(variables, name+"="+value)
	}
	if err := w.file.replace(kept + config.FormatVariables(variables)); err != nil {
		return err
	}
	w.say("Wrote %s.", w.file.path)
	shell := env.ToMap(w.Environ)
	for _, name := range chosenSettings() {
		if shell[name] != "" && shell[name] != chosen[name] {
			w.say("Unset %s in this shell, where it overrides the file.", name)
		}
	}
	return nil
}

func (w *wizard) defaults() (map[string]string, error) {
	values := map[string]string{"SIGNAL_SEND_POLICY": "allowlist"}
	if w.daemon.Command != nil {
		values["SIGNAL_START_DAEMON"] = "true"
	}
	exported, err := w.settings.Export(w.environ)
	maps.Copy(values, exported)
	return values, err
}

// otherLines returns the file without the chosen settings. It may hold comments, and an agent's keys.
func (f settingsFile) otherLines() (string, error) {
	content, err := os.ReadFile(f.path)
	var kept strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		if name, _, _ := strings.Cut(line, "="); !slices.Contains(chosenSettings(), strings.TrimSpace(name)) {
			kept.WriteString(strings.TrimRight(line, "\r\n") + "\n")
		}
	}
	return kept.String(), err
}

// checkReplaceable returns why [settingsFile.replace] would fail, so that nobody sends a code in vain.
func (f settingsFile) checkReplaceable() (err error) {
	var kept string
	if f.exists {
		if kept, err = f.otherLines(); err != nil {
			return err
		}
	}
	return f.withDraft(kept, func(_, _ string) error { return nil })
}

// replace leaves the file whole if it fails.
func (f settingsFile) replace(content string) error { return f.withDraft(content, os.Rename) }

// withDraft writes content beside the file, or beside its target if it is a link, for as long as use lasts.
func (f settingsFile) withDraft(content string, use func(draft, target string) error) error {
	if _, err := config.ParseVariables(content); err != nil {
		return fmt.Errorf("%s can't be changed; save it as UTF-8, with one line for each setting: %w", f.path, err)
	}
	target, _ := filepath.EvalSymlinks(f.path) // empty until the file exists
	target = cmp.Or(target, f.path)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return fmt.Errorf("%s can't be written: %w", f.path, err)
	}
	draft, err := os.CreateTemp(filepath.Dir(target), ".setup-")
	if err != nil {
		return fmt.Errorf("%s can't be written: %w", f.path, err)
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return use(draft.Name(), target)
}

// without returns a copy of environ that lacks some variables.
func without(environ []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})
}
