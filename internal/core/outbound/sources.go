package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"signal-mcpl/attachments"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/markdown"
)

const (
	// diskFileBudget is what all sends together may have read from disk. The largest leaves room for a picture.
	diskFileBudget = MaxSendBytes + 8<<20
	// collectFrom is the size of files that are collected before the next send reads its own.
	collectFrom = 4 << 20
)

var errNoRoom = errors.New("other sends' files take all the memory for files; try again when they are done")

// A Source is a file to send, or the path of one.
type Source struct {
	File attachments.File
	Path string
}

// Sources are the files of one or more sends in a row. The first reads the paths, once it
// has its turn and there is room, so all send the same bytes. Close them after the last.
type Sources struct {
	List   []Source
	memory diskShare
}

// Close gives the files' memory back.
func (s *Sources) Close() {
	s.List = nil
	s.memory.release()
}

// A diskShare is the part of the budget that some files from disk take.
type diskShare struct {
	share *async.Share
	bytes int64
}

func (d diskShare) release() {
	if d.bytes >= collectFrom {
		runtime.GC()
	}
	d.share.Release()
}

// readFiles adds the action's sources and Markdown images to its files, and checks the whole.
func (op *sendOp) readFiles(ctx context.Context) error {
	if op.diskBytes > 0 {
		// The limit also ends a wait for a send to several that has this chat next.
		waiting, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		share, err := op.service.diskFiles.Take(waiting, min(op.diskBytes, MaxSendBytes))
		if err != nil {
			return cmp.Or(ctx.Err(), errNoRoom)
		}
		op.memory = diskShare{share, op.diskBytes}
	}
	op.action.Files = slices.Clip(op.action.Files)
	if err := op.attachSources(); err != nil {
		return err
	}
	if err := op.prepare(); err != nil {
		return err
	}
	return op.action.check()
}

func (op *sendOp) attachSources() error {
	sources := op.action.Sources
	if sources == nil {
		return nil
	}
	op.action.Sources = nil
	for i, source := range sources.List {
		if source.Path != "" {
			file, err := attachments.ReadWithin(op.service.options.SendDirs, source.Path, signalcli.MaxFileBytes)
			if err != nil {
				return fmt.Errorf("attachment %d: %w", i+1, err)
			}
			sources.List[i] = Source{File: file}
			if sources.memory.share == nil { // the files outlive this send, so their share does too
				sources.memory, op.memory = op.memory, diskShare{}
			}
		}
		op.action.Files = append(op.action.Files, sources.List[i].File)
	}
	return nil
}

// bytesOnDisk returns how much readFiles will read. A path that can't be read takes nothing.
func (op *sendOp) bytesOnDisk() (total int64) {
	sizeOf := func(path string) int64 {
		size, _ := attachments.SizeWithin(op.service.options.SendDirs, path, signalcli.MaxFileBytes)
		return size
	}
	if sources := op.action.Sources; sources != nil {
		for _, source := range sources.List {
			if source.Path != "" {
				total += sizeOf(source.Path)
			}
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
	op.memory.release()
}
