package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// An environment maps variables to their values as typed.
type environment map[string]string

func (vars environment) home() string {
	return cmp.Or(trim(vars["HOME"]), trim(vars["USERPROFILE"]))
}

// stateDir is the default folder for the log, or "" when there is none.
func (vars environment) stateDir() string {
	// systemd lists every folder of a unit's StateDirectory=.
	if dirs := filepath.SplitList(trim(vars["STATE_DIRECTORY"])); len(dirs) > 0 {
		return dirs[0]
	}
	return vars.xdgDir("XDG_STATE_HOME", ".local/state", "signal-mcpl")
}

// attachDir is where signal-cli keeps received files by default, or "" when that is not known.
func (vars environment) attachDir() string {
	return vars.xdgDir("XDG_DATA_HOME", ".local/share", "signal-cli/attachments")
}

// xdgDir returns a folder below an XDG base directory. The specification says to ignore a relative one.
func (vars environment) xdgDir(variable, belowHome, name string) string {
	if dir := trim(vars[variable]); filepath.IsAbs(dir) {
		return filepath.Join(dir, name)
	}
	if home := vars.home(); home != "" {
		return filepath.Join(home, belowHome, name)
	}
	return ""
}

// path expands the home folder, since no shell reads a host's configuration or a unit file.
func (vars environment) path(s string) (string, error) {
	for _, home := range []string{"~", "$HOME", "${HOME}"} {
		rest, ok := strings.CutPrefix(s, home)
		if !ok || (rest != "" && !os.IsPathSeparator(rest[0])) {
			continue
		}
		if vars.home() == "" {
			return "", fmt.Errorf("%q starts at the home folder, but HOME is not set", s)
		}
		return filepath.Join(vars.home(), rest), nil
	}
	if strings.HasPrefix(s, "~") || strings.HasPrefix(s, "$") {
		return "", fmt.Errorf("%q can't be expanded: start with ~/ or give the full path", s)
	}
	return s, nil
}

// file is the path of an optional file. "off" turns it off, rather than naming a file.
func (vars environment) file(s string) (string, error) {
	on, err := parseBool(s)
	switch {
	case err != nil:
		return vars.path(s)
	case on:
		return "", fmt.Errorf("%q is not a path: name the file", s)
	}
	return "", nil
}
