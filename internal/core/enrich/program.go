package enrich

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"signal-mcpl/internal/core/async"
)

const (
	converterTimeout = time.Minute
	converterMemory  = 1 << 30
	maxConverterText = 8 << 20
	// exitGrace is how long a program's children may keep its output open.
	exitGrace = 200 * time.Millisecond
	// stopGrace tells a crash from systemd's stop, which signals the bridge and its programs at once.
	stopGrace = time.Second
)

// A Converter is an optional program that reads one kind of file.
type Converter struct {
	// Program is looked for in PATH, and Package is Debian's name for what has it.
	Program, Package string
	// Reads names the files, for a person.
	Reads string
}

// The converters.
var (
	PDFConverter  = Converter{"pdftotext", "poppler-utils", "PDFs"}
	HEICConverter = Converter{"heif-convert", "libheif-examples", "HEIC pictures"}
)

func (c Converter) with(arguments ...string) program {
	return program{
		name: c.Program, fix: "the operator must install " + c.Package, command: append([]string{c.Program}, arguments...),
		timeout: converterTimeout, maxOutput: maxConverterText, maxMemory: converterMemory,
	}
}

// A program is one bounded run of another program, with no shell.
type program struct {
	// name stands for it in notes, and fix says what to do if it is missing.
	name, fix string
	command   []string
	input     io.Reader
	// stderr, unless nil, gets its standard error.
	stderr io.Writer

	timeout   time.Duration
	maxOutput int
	// maxMemory, unless zero, caps its data where the system can.
	maxMemory uint64
}

// errLongOutput comes with the output's beginning.
var errLongOutput = errors.New("the text is too long")

// run returns what the program printed. An error is fit for a note, so it leaves
// out the program's own words, which may hold paths, keys or the file's text.
func (p program) run(ctx context.Context) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	output := &cappedBuffer{limit: p.maxOutput, full: cancel}
	cmd := exec.CommandContext(limited, p.command[0], p.command[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.WaitDelay = withoutSecrets(os.Environ()), p.input, output, exitGrace
	cmd.Stderr = p.stderr
	killWithChildren(cmd)
	switch err := cmd.Start(); {
	case ctx.Err() != nil && err != nil:
		return nil, ctx.Err()
	case p.fix != "" && (errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)):
		return nil, temporaryError{fmt.Errorf("%s is not installed; %s", p.name, p.fix)}
	case err != nil:
		return nil, temporaryError{fmt.Errorf("%s can't be started: %w", p.name, withoutPath(err))}
	}
	if p.maxMemory > 0 {
		limitMemory(cmd.Process.Pid, p.maxMemory)
	}
	switch err := cmd.Wait(); {
	case output.overflowed:
		return output.data, errLongOutput
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return output.data, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, fmt.Errorf("%s took over %.0f seconds", p.name, p.timeout.Seconds())
	case !cmd.ProcessState.Exited() && !async.Sleep(ctx, stopGrace):
		return nil, ctx.Err()
	default:
		return nil, fmt.Errorf("%s failed: %w", p.name, err)
	}
}

// withoutSecrets drops the bridge's settings, and what systemd gave to it alone.
func withoutSecrets(environ []string) []string {
	return slices.DeleteFunc(environ, func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return strings.HasPrefix(name, "SIGNAL_") || name == "CREDENTIALS_DIRECTORY" || name == "NOTIFY_SOCKET"
	})
}

// withoutPath returns the cause of a file's error, which is fit for a note.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	if failure, ok := errors.AsType[*exec.Error](err); ok {
		return failure.Err
	}
	return err
}

// A cappedBuffer keeps what is written up to a limit, and then calls full.
type cappedBuffer struct {
	limit      int
	full       func()
	data       []byte
	overflowed bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	room := b.limit - len(b.data)
	b.data = append(b.data, p[:min(len(p), room)]...)
	if len(p) > room {
		b.overflowed = true
		b.full()
	}
	return len(p), nil
}
