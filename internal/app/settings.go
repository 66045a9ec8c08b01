package app

import (
	"fmt"
	"log/slog"

	"signal-mcpl/internal/hosts/tools"
	"signal-mcpl/internal/operator/config"
)

// LoadSettings reads and checks the settings. An error names the one at fault.
func LoadSettings(environ []string) (config.Config, error) {
	settings, err := config.Load(environ)
	if err != nil {
		return settings, err
	}
	if settings.Tools, err = tools.Select(settings.Tools); err != nil {
		return settings, fmt.Errorf("SIGNAL_TOOLS: %w", err)
	}
	return settings, nil
}

// WarnOfMistakes logs the settings that are unknown, or valid but probably not meant.
func WarnOfMistakes(logger *slog.Logger, environ []string, settings config.Config) {
	for _, unknown := range config.Unknowns(environ) {
		logger.Warn(unknown.String())
	}
	for _, warning := range settings.Warnings() {
		logger.Warn(warning)
	}
}
