package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Build compiles this module's bridge into dir, as a release is built, and returns its command.
func Build(ctx context.Context, dir string) ([]string, error) {
	binary := filepath.Join(dir, "signal-mcpl")
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "signal-mcpl/cmd/signal-mcpl")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the bridge: %w\n%s", err, output)
	}
	return []string{binary, "--stdio"}, nil
}
