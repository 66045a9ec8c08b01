package release_test

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/release"
	"signal-mcpl/internal/dev/short"
)

const repository = "../../.."

func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, env
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

// requireDemo runs the demo of the binary in dir, from an empty folder and with no settings, and returns the binary.
func requireDemo(t *testing.T, dir string) string {
	t.Helper()
	binary, err := exec.LookPath(filepath.Join(dir, "signal-mcpl"))
	require.NoError(t, err)
	empty := t.TempDir()
	shown := run(t, empty, []string{"TMPDIR=" + empty, "TMP=" + empty}, binary, "demo")
	require.Contains(t, shown, "Sender A: Is rehearsal still on tonight?")
	require.Contains(t, shown, "Yes, at 7 pm in the small hall.")
	return binary
}

func TestUnpackedArchiveRunsTheDemo(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	out, unpacked := t.TempDir(), t.TempDir()
	folder := fmt.Sprintf("signal-mcpl_1.2.3-rc.1_%s_%s", runtime.GOOS, runtime.GOARCH)

	run(t, repository, nil, "go", "run", "./cmd/signal-release", "-version", "1.2.3-rc.1", "-out", out, "-targets", runtime.GOOS+"/"+runtime.GOARCH)

	archives, err := filepath.Glob(filepath.Join(out, folder+".*"))
	require.NoError(t, err)
	require.Len(t, archives, 1)
	assert.Equal(t, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, archives[0]))), filepath.Base(archives[0])), read(t, out, "checksums.txt"))

	run(t, unpacked, nil, "tar", "-xf", archives[0])
	top := filepath.Join(unpacked, folder)
	for _, name := range []string{"LICENSE.md", "README.md", "docs/deploy.md"} {
		assert.Equal(t, read(t, repository, name), read(t, top, name))
	}
	binary := requireDemo(t, top)
	assert.Equal(t, "signal-mcpl 1.2.3-rc.1\n", run(t, unpacked, []string{}, binary, "--version"))

	info, err := buildinfo.ReadFile(binary)
	require.NoError(t, err)
	assert.Subset(t, info.Settings, []debug.BuildSetting{{Key: "CGO_ENABLED", Value: "0"}, {Key: "-trimpath", Value: "true"}})
	require.NotEmpty(t, info.Deps)
	for _, module := range info.Deps {
		assert.DirExists(t, filepath.Join(top, "licenses", module.Path))
	}
}

func TestInstallFromACloneRunsTheDemo(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	if _, err := os.Stat(filepath.Join(repository, ".git")); err != nil {
		t.Skip("this is no git checkout, so there is nothing to clone")
	}
	clone, bin := t.TempDir(), t.TempDir()
	run(t, repository, nil, "git", "clone", "--quiet", ".", clone)

	// With a release's flags, nothing has to be compiled again for the new folder.
	run(t, clone, append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=0"), "go", "install", "-trimpath", "./cmd/signal-mcpl")

	require.NoError(t, os.RemoveAll(clone))
	requireDemo(t, bin)
}

func TestDockerfileHasTheModulesGoAndAllItsSource(t *testing.T) {
	minor := strings.Join(strings.Split(strings.TrimSpace(run(t, repository, nil, "go", "list", "-m", "-f", "{{.GoVersion}}")), ".")[:2], ".")
	assert.Contains(t, read(t, repository, "Dockerfile"), " golang:"+minor+" ")

	packages := run(t, repository, nil, "go", "list", "-deps", "./cmd/signal-mcpl")
	for line := range strings.Lines(packages) {
		if own, ok := strings.CutPrefix(strings.TrimSpace(line), "signal-mcpl/"); ok {
			top, _, _ := strings.Cut(own, "/")
			assert.Contains(t, strings.Fields(read(t, repository, ".dockerignore")), "!"+top)
		}
	}
}

func TestTargetsAreReadAsTyped(t *testing.T) {
	targets, err := release.ParseTargets(" Linux/ARM64, windows/amd64,linux/arm64,")
	require.NoError(t, err)
	assert.Equal(t, "[linux/arm64 windows/amd64]", fmt.Sprint(targets))

	for _, list := range []string{"", "linux", "macos/arm64"} {
		_, err := release.ParseTargets(list)
		assert.ErrorContains(t, err, "darwin/arm64", list)
	}
}

func TestMistakesStopTheBuildBeforeItWrites(t *testing.T) {
	options := release.Options{Version: "1.0 beta", Targets: release.Targets(), Dir: filepath.Join(t.TempDir(), "dist")}
	assert.ErrorContains(t, release.Build(t.Context(), options, io.Discard), "root of the repository")

	t.Chdir(repository)
	assert.ErrorContains(t, release.Build(t.Context(), options, io.Discard), "not a version")
	assert.NoDirExists(t, options.Dir)
}
