package bridgetest

import (
	"context"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/memnet"
	"signal-mcpl/internal/dev/signalsim"
)

func AssertAddressedOrAmbient(t *testing.T, d hostsim.Delivery) {
	t.Helper()
	ambient := slices.Contains(d.Tags, "chat:ambient")
	assert.NotEqual(t, ambient, slices.Contains(d.Tags, "chat:addressed"), "%s: %v", d.Text(), d.Tags)
	for _, addressing := range []string{"chat:dm", "chat:mention", "chat:reply"} {
		assert.False(t, ambient && slices.Contains(d.Tags, addressing), "%s: %v", d.Text(), d.Tags)
	}
}

// TestTimeout bounds a whole test, so that a missing event fails it instead of hanging it.
const TestTimeout = 30 * time.Second

var (
	Account  = signalsim.Account
	SenderA  = signalsim.SenderA
	SenderB  = signalsim.SenderB
	SenderC  = signalsim.SenderC // hides their number
	GroupOne = signalsim.GroupOne
	GroupTwo = signalsim.GroupTwo
)

func DM(person signalsim.Person) string { return "signal:dm:" + person.UUID }

func Group(g signalsim.Group) string { return "signal:group:" + g.ID }

func ID(timestamp int64) string { return strconv.FormatInt(timestamp, 10) }

// A World is one test's daemon and folders.
type World struct {
	T      *testing.T
	Ctx    context.Context
	Signal *signalsim.Daemon

	Home, Temp, StateDir, AttachDir string

	network    *memnet.Network // nil with the binary
	notifier   *memoryNotifier
	httpClient *http.Client
}

// NewWorld starts a daemon with the ready-made people and groups, and makes the test parallel.
func NewWorld(t *testing.T, adjustments ...func(*signalsim.Options)) *World {
	t.Helper()
	if _, parallel := onFakeClock.Load(t); !parallel {
		t.Parallel()
	}
	return NewSerialWorld(t, adjustments...)
}

// NewSerialWorld is [NewWorld] for a test that can't run beside its siblings.
func NewSerialWorld(t *testing.T, adjustments ...func(*signalsim.Options)) *World {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), TestTimeout)
	t.Cleanup(cancel)
	w := &World{
		T: t, Ctx: ctx,
		Home: t.TempDir(), Temp: t.TempDir(), AttachDir: t.TempDir(),
		StateDir: filepath.Join(databaseDir(t), "state"),
		notifier: new(memoryNotifier),
	}
	// Frequent keep-alives let the daemon soon notice a reader that has left.
	opts := signalsim.Options{AttachDir: w.AttachDir, KeepAlive: 25 * time.Millisecond}
	transport := &http.Transport{}
	if Binary == "" {
		w.network = &memnet.Network{}
		opts.Listen, transport.DialContext = w.network.Listen, w.network.Dial
	} else {
		require.NoError(t, readSources())
		opts.Addr = reservePort(t)
	}
	w.httpClient = &http.Client{Transport: transport}
	t.Cleanup(transport.CloseIdleConnections)
	for _, adjust := range adjustments {
		adjust(&opts)
	}
	var err error
	w.Signal, err = signalsim.Start(opts)
	require.NoError(t, err)
	t.Cleanup(w.Signal.Close)
	return w
}

// Settings are environment variables.
type Settings map[string]string

// Unset is a setting's value that removes one of the harness's defaults.
const Unset = "\x00"

// environ returns a bridge's environment, with nothing of the developer's own.
func (w *World) environ(overrides Settings) (environ []string) {
	w.T.Helper()
	env := Settings{
		"HOME": w.Home, "USERPROFILE": w.Home, "TMPDIR": w.Temp, "TMP": w.Temp,
		"GORACE":            "halt_on_error=1 atexit_sleep_ms=0",
		"SIGNAL_DAEMON_URL": w.Signal.URL(),
		"SIGNAL_STATE_DIR":  w.StateDir,
		"SIGNAL_ATTACH_DIR": w.AttachDir,
	}
	maps.Copy(env, overrides)
	// The default address may be a real daemon, whose messages a test would consume.
	require.Contains(w.T, env["SIGNAL_DAEMON_URL"], strings.TrimPrefix(w.Signal.URL(), "http://"))
	for name, value := range env {
		if value != Unset {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

// AwaitSent returns the first thing that went out to Signal and matches.
func (w *World) AwaitSent(matches func(signalsim.Sent) bool) signalsim.Sent {
	w.T.Helper()
	sent, err := w.Signal.WaitSent(w.Ctx, matches)
	require.NoError(w.T, err, "waiting for the bridge to send")
	return sent
}

// AwaitReceipt waits for the read receipt of a message.
func (w *World) AwaitReceipt(timestamp int64) signalsim.Sent {
	w.T.Helper()
	return w.AwaitSent(func(sent signalsim.Sent) bool {
		return sent.Kind == signalsim.KindReceipt && slices.Contains(sent.Timestamps, timestamp)
	})
}

// Receipted lists the messages that read receipts have covered so far.
func (w *World) Receipted() []int64 {
	var timestamps []int64
	for _, receipt := range w.Signal.Sent(signalsim.KindReceipt) {
		timestamps = append(timestamps, receipt.Timestamps...)
	}
	return timestamps
}

// OnlySent returns the one thing of a kind that has gone out to Signal.
func (w *World) OnlySent(kind signalsim.Kind) signalsim.Sent {
	w.T.Helper()
	sent := w.Signal.Sent(kind)
	require.Len(w.T, sent, 1)
	return sent[0]
}

// Eventually polls for what nothing announces, such as a change to a file.
func (w *World) Eventually(what string, done func() bool) {
	w.T.Helper()
	for pause := 5 * time.Millisecond; !done(); pause = min(pause+time.Millisecond, 50*time.Millisecond) {
		select {
		case <-w.Ctx.Done():
			require.FailNow(w.T, "gave up waiting for "+what)
		case <-time.After(pause):
		}
	}
}

// WriteFile puts a file in the home folder and returns its path.
func (w *World) WriteFile(name, content string) string {
	w.T.Helper()
	path := filepath.Join(w.Home, name)
	require.NoError(w.T, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (w *World) ReadFile(path string) string {
	w.T.Helper()
	content, err := os.ReadFile(path)
	require.NoError(w.T, err)
	return string(content)
}

// FilesIn lists the files anywhere under a folder.
func (w *World) FilesIn(dir string) []string {
	w.T.Helper()
	var files []string
	require.NoError(w.T, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return files
}

// Stored reports whether any file in the state folder holds the text.
func (w *World) Stored(text string) bool {
	w.T.Helper()
	return slices.ContainsFunc(w.FilesIn(w.StateDir), func(path string) bool {
		return strings.Contains(w.ReadFile(path), text)
	})
}

func AssertMode(t *testing.T, want os.FileMode, path string) {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	if runtime.GOOS != "windows" {
		assert.Equal(t, want, info.Mode().Perm(), path)
	}
}
