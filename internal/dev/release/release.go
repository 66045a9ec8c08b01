// Package release builds an archive for each system, with a static binary, the
// manual and the licences. It works on the repository in the current folder.
package release

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Options say what to build, and where to.
type Options struct {
	// Version is asked of git when it is empty.
	Version string
	Targets []Target
	Dir     string
}

// Build writes the archives, and then checksums.txt in the form of sha256sum. It names each file on out.
func Build(ctx context.Context, options Options, out io.Writer) error {
	pages, err := manual()
	if err != nil {
		return err
	}
	version, err := chooseVersion(ctx, options.Version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(options.Dir, 0o755); err != nil {
		return err
	}
	save := func(name string, content []byte) error {
		path := filepath.Join(options.Dir, name)
		fmt.Fprintln(out, path)
		return os.WriteFile(path, content, 0o644)
	}
	var checksums []byte
	for _, target := range options.Targets {
		archive, err := pack(ctx, target, version, pages)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := save(archive.name, archive.content); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive.content), archive.name)
	}
	return save("checksums.txt", checksums)
}

func chooseVersion(ctx context.Context, version string) (_ string, err error) {
	if version = strings.TrimSpace(version); version == "" {
		if version, err = output(exec.CommandContext(ctx, "git", "describe", "--tags", "--always", "--dirty")); err != nil {
			return "", fmt.Errorf("name the version with -version, since git can't: %w", err)
		}
	}
	// It goes into file names and the linker's command line.
	if !regexp.MustCompile(`^\w[\w.+-]*$`).MatchString(version) {
		return "", fmt.Errorf("%q is not a version such as 1.2.0: use letters, digits, dots, dashes and plus signs", version)
	}
	return version, nil
}

func pack(ctx context.Context, target Target, version string, pages []file) (file, error) {
	binary, err := compile(ctx, target, version)
	if err != nil {
		return file{}, err
	}
	licences, err := notices(ctx, target)
	if err != nil {
		return file{}, err
	}
	write, extension := writeTarGz, ".tar.gz"
	if target.OS == "windows" {
		write, extension = writeZip, ".zip"
	}
	folder := fmt.Sprintf("signal-mcpl_%s_%s_%s", version, target.OS, target.Arch)
	var archive bytes.Buffer
	err = write(&archive, folder, slices.Concat([]file{binary}, pages, licences))
	return file{name: folder + extension, content: archive.Bytes()}, err
}

// goFor runs the go command for a target. Without cgo, a binary needs no C library.
func goFor(ctx context.Context, target Target, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+target.OS, "GOARCH="+target.Arch)
	return output(cmd)
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", cmd.Args[0], cmd.Args[1], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(stdout)), nil
}
