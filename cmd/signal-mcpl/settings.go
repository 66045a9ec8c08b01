package main

import (
	"fmt"
	"log/slog"
	"os"

	"signal-mcpl/internal/hosts/tools"
	"signal-mcpl/internal/operator/config"
)

func loadSettings() (config.Config, error) {
	settings, err := config.Load(os.Environ())
	if err != nil {
		return settings, err
	}
	if settings.Tools, err = tools.Select(settings.Tools); err != nil {
		return settings, fmt.Errorf("SIGNAL_TOOLS: %w", err)
	}
	return settings, nil
}

func warnOfMistakes(logger *slog.Logger, settings config.Config) {
	for _, unknown := range config.Unknowns(os.Environ()) {
		logger.Warn(unknown.String())
	}
	for _, warning := range settings.Warnings() {
		logger.Warn(warning)
	}
}

// withSettings runs a command that opens no file.
func withSettings(command func(config.Config) error) error {
	settings, err := loadSettings()
	if err != nil {
		return err
	}
	warnOfMistakes(slog.New(slog.NewTextHandler(os.Stderr, nil)), settings)
	return command(settings)
}
