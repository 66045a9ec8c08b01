package e2e

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"signal-mcpl/internal/dev/agentsim"
	. "signal-mcpl/internal/dev/bridgetest"
)

var buildFlags []string

func TestMain(m *testing.M) {
	agentsim.Main()
	flag.StringVar(&Binary, "binary", "", "test this binary instead of building one")
	if err := buildAndRun(m); err != nil {
		log.Fatal(err)
	}
}

func buildAndRun(m *testing.M) error {
	if flag.Parse(); testing.Short() {
		return nil
	}
	if Binary != "" {
		m.Run()
		return nil
	}
	dir, err := os.MkdirTemp("", "signal-mcpl-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	args := slices.Concat([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir}, buildFlags, []string{"../cmd/signal-mcpl"})
	build := exec.Command("go", args...)
	if !slices.Contains(buildFlags, "-race") {
		build.Env = append(os.Environ(), "CGO_ENABLED=0") // as a release is; the race detector needs cgo
	}
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the binary: %w\n%s", err, output)
	}
	if Binary, err = exec.LookPath(filepath.Join(dir, "signal-mcpl")); err != nil {
		return err
	}
	m.Run()
	return nil
}
