//go:build unix

package agent

import (
	"os"
	"syscall"
)

// newGroup starts a session, which is a process group with no terminal to prompt on.
func newGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Signalling fails only for a group that is empty already.

func terminateGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
