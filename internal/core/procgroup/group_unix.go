//go:build unix

package procgroup

import (
	"os"
	"syscall"
)

// New starts a session, which is a process group with no terminal to prompt on.
func New() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Terminate asks a group to end. Signalling fails only for one that is empty already.
func Terminate(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }

// Kill ends a group at once.
func Kill(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
