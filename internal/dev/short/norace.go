//go:build !race

package short

// Race reports whether the race detector is on.
const Race = false
