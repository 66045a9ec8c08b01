package e2e

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"signal-mcpl/internal/dev/agentsim"
	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
)

func TestMain(m *testing.M) {
	agentsim.Main()
	flag.StringVar(&Binary, "binary", "", "test this binary instead of building one")
	if !short.Race {
		// Many of these tests wait for a real timer, and would leave the cores idle.
		_ = flag.Set("test.parallel", strconv.Itoa(3*runtime.GOMAXPROCS(0))) // the command line overrides it
	}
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

	// A release has no cgo and no paths. Building like one also shares its compiled packages.
	mode, cgo := "-trimpath", "CGO_ENABLED=0"
	if short.Race {
		mode, cgo = "-race", "CGO_ENABLED=1"
	}
	build := exec.Command("go", "build", mode, "-buildvcs=false", "-ldflags=-s -w", "-o", dir, "../cmd/signal-mcpl")
	build.Env = append(os.Environ(), cgo)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the binary: %w\n%s", err, output)
	}
	if Binary, err = exec.LookPath(filepath.Join(dir, "signal-mcpl")); err != nil {
		return err
	}
	m.Run()
	return nil
}
