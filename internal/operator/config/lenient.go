package config

import (
	"errors"
	"slices"
	"strings"
)

// LoadLenient is [Load] for somebody who wants to hear of every fault at once. It
// leaves out each variable that can't be used, so that setting has its default.
// A misspelt guard is named in misspelt.
func LoadLenient(environ []string) (config Config, faults []SettingError, misspelt []Unknown) {
	environ, err := withEnvFile(slices.Clone(environ))
	if fault, ok := errors.AsType[SettingError](err); ok {
		faults = append(faults, fault)
	}
	drop := func(name string) {
		environ = slices.DeleteFunc(environ, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	}
	for {
		config, err := loadExpanded(environ)
		if guard, ok := errors.AsType[guardError](err); ok {
			misspelt = append(misspelt, guard.Unknown)
			drop(guard.Name)
			continue
		}
		fault, ok := errors.AsType[SettingError](err)
		if !ok {
			return config, faults, misspelt
		}
		faults = append(faults, fault)
		drop(fault.Name)
		if errors.Is(fault.Cause, errNoHome) {
			environ = append(environ, "SIGNAL_PERSIST=false") // the last of a name counts
		}
	}
}
