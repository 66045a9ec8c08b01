package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	binary     string
	buildFlags []string
)

func TestMain(m *testing.M) {
	flag.StringVar(&binary, "binary", "", "test this binary instead of building one")
	if err := buildAndRun(m); err != nil {
		log.Fatal(err)
	}
}

func buildAndRun(m *testing.M) error {
	if flag.Parse(); binary != "" {
		m.Run()
		return nil
	}
	dir, err := os.MkdirTemp("", "signal-mcpl-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	args := slices.Concat([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir}, buildFlags, []string{"../cmd/signal-mcpl"})
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("building the binary: %w\n%s", err, output)
	}
	if binary, err = exec.LookPath(filepath.Join(dir, "signal-mcpl")); err != nil {
		return err
	}
	m.Run()
	return nil
}

// readSources lists the module's folders while a test runs. That is how go test
// learns that its cached results depend on the binary's source.
var readSources = sync.OnceValue(func() error {
	return filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
})
