package release

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const mainPackage = "./cmd/signal-mcpl"

// manual returns the files that are the same for every target.
func manual() ([]file, error) {
	var files []file
	source := os.DirFS(".")
	for _, root := range []string{"LICENSE.md", "README.md", "docs"} {
		err := fs.WalkDir(source, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			content, err := fs.ReadFile(source, name)
			files = append(files, file{name, 0o644, content})
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("run this from the root of the repository: %w", err)
		}
	}
	return files, nil
}

func compile(ctx context.Context, target Target, version string) (file, error) {
	dir, err := os.MkdirTemp("", "signal-release-")
	if err != nil {
		return file{}, err
	}
	defer os.RemoveAll(dir)
	name := "signal-mcpl"
	if target.OS == "windows" {
		name += ".exe"
	}
	binary := filepath.Join(dir, name)
	linking := "-ldflags=-s -w -X main.version=" + version
	if _, err := goFor(ctx, target, "build", "-trimpath", "-buildvcs=false", linking, "-o", binary, mainPackage); err != nil {
		return file{}, err
	}
	content, err := os.ReadFile(binary)
	return file{name, 0o755, content}, err
}

// notices returns the licences of Go and of each module in the binary, which have to go wherever it does.
func notices(ctx context.Context, target Target) ([]file, error) {
	const format = "{{if .Standard}}go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}"
	listed, err := goFor(ctx, target, "list", "-deps", "-f", format, mainPackage)
	if err != nil {
		return nil, err
	}
	isNotice := regexp.MustCompile(`(?i)licen[cs]e|^(copying|notice|patents)`).MatchString
	var files []file
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(listed, "\n"))) {
		module, dir, _ := strings.Cut(line, " ")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !isNotice(entry.Name()) {
				continue
			}
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			files = append(files, file{path.Join("licenses", module, entry.Name()), 0o644, content})
		}
	}
	return files, nil
}
