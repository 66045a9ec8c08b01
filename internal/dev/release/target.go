package release

import (
	"fmt"
	"slices"
	"strings"
)

// A Target is a system to build for, in Go's names.
type Target struct{ OS, Arch string }

func (t Target) String() string { return t.OS + "/" + t.Arch }

// Targets returns all the systems of a release.
func Targets() []Target {
	return []Target{
		{"linux", "amd64"}, {"linux", "arm64"},
		{"darwin", "amd64"}, {"darwin", "arm64"},
		{"windows", "amd64"}, {"windows", "arm64"},
	}
}

// ParseTargets reads a list such as "linux/amd64,darwin/arm64".
func ParseTargets(list string) ([]Target, error) {
	var targets []Target
	for entry := range strings.SplitSeq(strings.Trim(list, ", "), ",") {
		system, arch, _ := strings.Cut(strings.ToLower(strings.TrimSpace(entry)), "/")
		switch target := (Target{system, arch}); {
		case !slices.Contains(Targets(), target):
			return nil, fmt.Errorf("%q is not one of %v", entry, Targets())
		case !slices.Contains(targets, target):
			targets = append(targets, target)
		}
	}
	return targets, nil
}
