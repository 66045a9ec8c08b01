package enrich

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// killWithChildren makes the end of cmd's context kill whatever it has started too.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// limitMemory lowers the cap on a process's data. It fails only if the process has ended.
func limitMemory(pid int, bytes uint64) {
	var inherited unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_DATA, nil, &inherited) == nil && inherited.Cur > bytes {
		_ = unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: bytes, Max: bytes}, nil)
	}
}
