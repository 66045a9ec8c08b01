package interop

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var (
	binary  string
	scratch string // holds the binary and the real stacks' files
)

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		log.Fatal(err)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if flag.Parse(); testing.Short() {
		m.Run() // Every scenario skips.
		return nil
	}
	if scratch, err = os.MkdirTemp("", "signal-mcpl-interop-"); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	defer stopStacks()

	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", scratch, "../cmd/signal-mcpl")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the binary: %w\n%s", err, output)
	}
	if binary, err = exec.LookPath(filepath.Join(scratch, "signal-mcpl")); err != nil {
		return err
	}
	m.Run()
	return nil
}
