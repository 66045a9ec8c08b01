package config

import "errors"

// LoadLenient is [Load] and [Unknowns] for somebody who wants to hear of every fault at once.
// It leaves out each variable that can't be used, so that setting has its default.
func LoadLenient(environ []string) (config Config, faults []SettingError, unknowns []Unknown) {
	vars, err := withEnvFile(environ)
	if fault, ok := errors.AsType[SettingError](err); ok {
		faults = append(faults, fault)
	}
	for {
		config, err := vars.load()
		fault, ok := errors.AsType[SettingError](err)
		if !ok {
			return config, faults, vars.unknowns()
		}
		faults = append(faults, fault)
		delete(vars, fault.Name)
		if errors.Is(fault.Cause, errNoHome) {
			vars["SIGNAL_PERSIST"] = "false"
		}
	}
}
