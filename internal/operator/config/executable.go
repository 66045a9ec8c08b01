package config

import (
	"errors"
	"strings"
)

// CheckPermanent refuses an executable that a host's configuration or a unit must not name.
func CheckPermanent(executable string) error {
	if strings.Contains(executable, "go-build") {
		return errors.New("the binary that `go run` makes doesn't last; use `go install ./cmd/signal-mcpl`, and run that one")
	}
	return nil
}
