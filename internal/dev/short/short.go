// Package short keeps slow tests out of `go test -short`, and the slowest out of `go test`.
package short

import (
	"os"
	"testing"
)

// Skip skips a test under -short. It is for one that takes more than about a fifth of a second.
func Skip(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// SkipVolume is [Skip] for a test of much data, which runs only with TEST_VOLUME set. It also skips
// under the race detector, which makes SQLite tens of times slower, and needs more memory than a test's cap.
func SkipVolume(t *testing.T) {
	t.Helper()
	if Skip(t); Race || os.Getenv("TEST_VOLUME") == "" {
		t.Skip("a test of much data: set TEST_VOLUME=1, and leave out -race")
	}
}
