// Package short keeps slow tests out of `go test -short`.
package short

import "testing"

// Skip skips a test under -short. It is for one that takes more than about a fifth of a second.
func Skip(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// SkipVolume is [Skip] for a test of much data. It also skips under the race
// detector, which makes SQLite tens of times slower.
func SkipVolume(t *testing.T) {
	t.Helper()
	if Skip(t); Race {
		t.Skip("too slow under the race detector")
	}
}
