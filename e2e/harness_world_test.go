package e2e

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

// patience bounds a whole test, so that a missing event fails it instead of hanging it.
const patience = 30 * time.Second

var (
	account  = signalsim.Account
	senderA  = signalsim.SenderA
	senderB  = signalsim.SenderB
	senderC  = signalsim.SenderC // hides their number
	groupOne = signalsim.GroupOne
	groupTwo = signalsim.GroupTwo
)

func dm(person signalsim.Person) string { return "signal:dm:" + person.UUID }
func group(g signalsim.Group) string    { return "signal:group:" + g.ID }
func id(timestamp int64) string         { return strconv.FormatInt(timestamp, 10) }

// A world is one test's daemon and folders.
type world struct {
	t      *testing.T
	ctx    context.Context
	signal *signalsim.Daemon

	home, temp, stateDir, attachDir string
}

// newWorld starts a daemon with the ready-made cast, and makes the test parallel.
func newWorld(t *testing.T, adjustments ...func(*signalsim.Options)) *world {
	t.Helper()
	t.Parallel()
	require.NoError(t, readSources())

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	w := &world{
		t: t, ctx: ctx,
		home: t.TempDir(), temp: t.TempDir(), attachDir: t.TempDir(),
		stateDir: filepath.Join(t.TempDir(), "state"),
	}
	// Frequent keep-alives let the daemon soon notice a reader that has left.
	opts := signalsim.Options{Addr: reservePort(t), AttachDir: w.attachDir, KeepAlive: 25 * time.Millisecond}
	for _, adjust := range adjustments {
		adjust(&opts)
	}
	var err error
	w.signal, err = signalsim.Start(opts)
	require.NoError(t, err)
	t.Cleanup(w.signal.Close)
	return w
}

// reservePort returns an address that nothing else is given while the test's
// daemon is stopped. An open connection holds the port without listening on it.
func reservePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	server, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { server.Close() })
	return listener.Addr().String()
}

// settings are environment variables.
type settings map[string]string

// unset, as a setting's value, removes one of the harness's defaults.
const unset = "\x00"

// command prepares the binary with nothing of the developer's own environment.
func (w *world) command(overrides settings, args ...string) *exec.Cmd {
	w.t.Helper()
	env := settings{
		"HOME": w.home, "USERPROFILE": w.home, "TMPDIR": w.temp, "TMP": w.temp,
		"GORACE":            "halt_on_error=1 atexit_sleep_ms=0",
		"SIGNAL_DAEMON_URL": w.signal.URL(),
		"SIGNAL_STATE_DIR":  w.stateDir,
		"SIGNAL_ATTACH_DIR": w.attachDir,
	}
	maps.Copy(env, overrides)
	// The default address may be a real daemon, whose messages a test would consume.
	require.Contains(w.t, env["SIGNAL_DAEMON_URL"], strings.TrimPrefix(w.signal.URL(), "http://"))

	cmd := exec.CommandContext(w.ctx, binary, args...)
	cmd.Dir = w.home
	for name, value := range env {
		if value != unset {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

// An outcome is how a run of the binary ended.
type outcome struct {
	stdout, stderr string
	exitCode       int
}

// run runs the binary to its end, with nothing on standard input.
func (w *world) run(overrides settings, args ...string) outcome {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := w.command(overrides, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.ErrorAs(w.t, err, new(*exec.ExitError))
	}
	require.NoError(w.t, w.ctx.Err(), "%v did not end; stderr:\n%s", args, &stderr)
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// awaitSent returns the first thing that went out to Signal and matches.
func (w *world) awaitSent(matches func(signalsim.Sent) bool) signalsim.Sent {
	w.t.Helper()
	sent, err := w.signal.WaitSent(w.ctx, matches)
	require.NoError(w.t, err, "waiting for the bridge to send")
	return sent
}

// awaitReceipt waits for the read receipt of a message.
func (w *world) awaitReceipt(timestamp int64) signalsim.Sent {
	w.t.Helper()
	return w.awaitSent(func(sent signalsim.Sent) bool {
		return sent.Kind == signalsim.KindReceipt && slices.Contains(sent.Timestamps, timestamp)
	})
}

// receipted lists the messages that read receipts have covered so far.
func (w *world) receipted() []int64 {
	var timestamps []int64
	for _, receipt := range w.signal.Sent(signalsim.KindReceipt) {
		timestamps = append(timestamps, receipt.Timestamps...)
	}
	return timestamps
}

// onlySent returns the one thing of a kind that has gone out to Signal.
func (w *world) onlySent(kind signalsim.Kind) signalsim.Sent {
	w.t.Helper()
	sent := w.signal.Sent(kind)
	require.Len(w.t, sent, 1)
	return sent[0]
}

// eventually polls for what nothing announces, such as a change to a file.
func (w *world) eventually(what string, done func() bool) {
	w.t.Helper()
	for !done() {
		select {
		case <-w.ctx.Done():
			require.FailNow(w.t, "gave up waiting for "+what)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// writeFile puts a file in the home folder and returns its path.
func (w *world) writeFile(name, content string) string {
	w.t.Helper()
	path := filepath.Join(w.home, name)
	require.NoError(w.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (w *world) readFile(path string) string {
	w.t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(w.t, err)
	return string(content)
}

// filesIn lists the files anywhere under a folder.
func (w *world) filesIn(dir string) []string {
	w.t.Helper()
	var files []string
	require.NoError(w.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return files
}

// stored reports whether any file in the state folder holds the text.
func (w *world) stored(text string) bool {
	w.t.Helper()
	return slices.ContainsFunc(w.filesIn(w.stateDir), func(path string) bool {
		return strings.Contains(w.readFile(path), text)
	})
}
