package outbound

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"signal-mcpl/attachments"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/markdown"
)

const (
	// diskFileBudget is what all sends together may have read from disk. The largest leaves room for a picture.
	diskFileBudget = MaxSendBytes + 8<<20
	// collectFrom is the size of files that are collected before the next send reads its own.
	collectFrom = 4 << 20
)

// A Source is a file to send, or the path of one, which is read once there is room for it.
type Source struct {
	File attachments.File
	Path string
}

// readFiles adds the action's sources and Markdown images to its files. Call dropFiles whatever it returns.
func (op *sendOp) readFiles(ctx context.Context) (err error) {
	if size := op.bytesOnDisk(); size > 0 {
		if op.memory, err = op.service.diskFiles.Take(ctx, min(size, MaxSendBytes)); err != nil {
			return err
		}
		op.diskBytes = size
	}
	a := &op.action
	a.Files = slices.Clip(a.Files)
	for i, source := range a.Sources {
		if source.Path != "" {
			if source.File, err = attachments.ReadWithin(op.service.options.SendDirs, source.Path, signalcli.MaxFileBytes); err != nil {
				return fmt.Errorf("attachment %d: %w", i+1, err)
			}
		}
		a.Files = append(a.Files, source.File)
	}
	a.Sources = nil
	return op.prepare()
}

// bytesOnDisk returns how much readFiles will read. A path that can't be read takes nothing.
func (op *sendOp) bytesOnDisk() (total int64) {
	sizeOf := func(path string) int64 {
		size, _ := attachments.SizeWithin(op.service.options.SendDirs, path, signalcli.MaxFileBytes)
		return size
	}
	for _, source := range op.action.Sources {
		if source.Path != "" {
			total += sizeOf(source.Path)
		}
	}
	if op.sendsPictures() {
		markdown.CutImages(op.action.Text, func(target string) bool {
			if total <= MaxSendBytes && !attachments.IsDataURI(target) {
				total += cmp.Or(sizeOf(target), sizeOf(linkedPath(target)))
			}
			return false
		})
	}
	return total
}

func (op *sendOp) dropFiles() {
	op.action.Files = nil
	if op.diskBytes >= collectFrom {
		runtime.GC()
	}
	op.memory.Release()
}
