package bench

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"
)

// describeMachine includes the cost of a sync, which every stored message pays.
// It is paced like the lone messages, since a disk that has rested is slower.
// A figure near zero gives away a folder that is only memory.
func describeMachine(dir string) (string, error) {
	averages, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return "", err
	}
	busy, _, _ := strings.Cut(string(averages), " ")
	file, err := os.CreateTemp(dir, "sync-")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	page := make([]byte, 4096)
	sync, err := medianTime(51, func() (time.Duration, error) {
		time.Sleep(singleGap)
		began := time.Now()
		_, err := file.Write(page)
		err = errors.Join(err, file.Sync())
		return time.Since(began), err
	})
	model, _ := procField("/proc/cpuinfo", "model name") // not every architecture has one
	return fmt.Sprintf("%s, %d cores, %s, %s, load average %s at the start.\nAppending 4 KiB to a file and syncing it, after a pause, takes %s ms.",
		cmp.Or(model, runtime.GOARCH), runtime.NumCPU(), runtime.GOOS, runtime.Version(), busy, formatNumber(sync)), err
}
