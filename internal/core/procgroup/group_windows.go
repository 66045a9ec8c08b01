package procgroup

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// New starts a process group.
func New() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Terminate ends the tree under a process, which Windows can find only while that runs.
func Terminate(leader *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run() // Kill follows
}

// Kill ends the leader at once.
func Kill(leader *os.Process) { _ = leader.Kill() } // it may have ended
