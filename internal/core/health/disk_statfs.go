//go:build linux || darwin

package health

import "golang.org/x/sys/unix"

func freeBytes(dir string) (free uint64, known bool) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	// Some network file systems report no size at all.
	return disk.Bavail * uint64(disk.Bsize), err == nil && disk.Blocks > 0
}
