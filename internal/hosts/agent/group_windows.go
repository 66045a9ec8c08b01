package agent

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func newGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// terminateGroup ends the tree under a process, which Windows can find only while that runs.
func terminateGroup(leader *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run() // killGroup follows
}

func killGroup(leader *os.Process) { _ = leader.Kill() } // it may have ended
