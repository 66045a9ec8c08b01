//go:build unix

package doctor

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// canWrite asks the system, since a trial would change the folder.
func canWrite(path string) error {
	if err := unix.Access(path, unix.W_OK); err != nil {
		return fmt.Errorf("can't write to %s: %w", path, err)
	}
	return nil
}
