package config

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"
)

// Export returns the variables that give another process the settings that c was
// loaded from, in whatever folder it starts. Those tagged as secret are left out.
func (c Config) Export(environ []string) (map[string]string, error) {
	vars := environment(env.ToMap(environ))
	// A host passes on HOME, but not what else may have chosen a folder.
	passedOn := environment{"HOME": vars.home()}
	if c.StateDir != passedOn.stateDir() {
		vars["SIGNAL_STATE_DIR"] = c.StateDir
	}
	if c.AttachDir != passedOn.attachDir() {
		vars["SIGNAL_ATTACH_DIR"] = c.AttachDir
	}
	exported := map[string]string{}
	for field, value := range reflect.ValueOf(c).Fields() {
		name, form := field.Tag.Get("env"), field.Tag.Get("form")
		if trim(vars[name]) == "" || field.Tag.Get("secret") != "" {
			continue
		}
		exported[name] = strings.TrimSpace(vars[name])
		if (form == "path" || form == "file") && !value.IsZero() {
			paths, err := absolute(value)
			if err != nil {
				return nil, SettingError{name, err}
			}
			exported[name] = strings.Join(paths, ",")
		}
	}
	return exported, nil
}

// absolute returns the paths in a field that is a string or a list of strings.
func absolute(field reflect.Value) (paths []string, err error) {
	paths, isList := reflect.TypeAssert[[]string](field)
	paths = slices.Clone(paths)
	if !isList {
		paths = []string{field.String()}
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		paths[i], err = filepath.Abs(paths[i])
	}
	return paths, err
}
