//go:build !linux

package enrich

import "os/exec"

// Only on Linux are a program's children killed with it, and its memory capped.

func killWithChildren(*exec.Cmd) {}

func limitMemory(int, uint64) {}
