package bridgetest

import (
	"bytes"
	"io/fs"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
)

// Binary is the path of the program to test, which package e2e sets before its
// tests run. While it is empty, bridges run in the test's own process.
var Binary string

// Command prepares the binary.
func (w *World) Command(overrides Settings, args ...string) *exec.Cmd {
	w.T.Helper()
	require.NotEmpty(w.T, Binary, "a test that needs the binary belongs in e2e")
	cmd := exec.CommandContext(w.Ctx, Binary, args...)
	cmd.Dir, cmd.Env = w.Home, w.environ(overrides)
	return cmd
}

// Spawn starts the binary, connected by its standard input and output.
func (w *World) Spawn(env Settings, stderr *SyncBuffer, args ...string) *hostsim.Process {
	w.T.Helper()
	cmd := w.Command(env, args...)
	cmd.Stderr = stderr
	process, err := hostsim.Start(cmd)
	require.NoError(w.T, err)
	return process
}

// A CommandResult is how a run of the binary ended.
type CommandResult struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs the binary to its end, with nothing on standard input.
func (w *World) Run(overrides Settings, args ...string) CommandResult {
	w.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := w.Command(overrides, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.ErrorAs(w.T, err, new(*exec.ExitError))
	}
	require.NoError(w.T, w.Ctx.Err(), "%v did not end; stderr:\n%s", args, &stderr)
	return CommandResult{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// StartCommand is start for a test that has to alter the command or the connection.
func (w *World) StartCommand(cmd *exec.Cmd, script hostsim.Script, through func(hostsim.Conn) hostsim.Conn) *Bridge {
	w.T.Helper()
	b := &Bridge{World: w, Stderr: &SyncBuffer{}, Stream: len(w.Signal.Streams())}
	cmd.Stderr = b.Stderr
	var err error
	b.Process, err = hostsim.Start(cmd)
	require.NoError(w.T, err)
	var conn hostsim.Conn = b.Process
	if through != nil {
		conn = through(conn)
	}
	b.Host = hostsim.New(conn, hostsim.Options{Profile: hostsim.AgentFramework, Script: script})
	w.T.Cleanup(func() {
		assert.NoError(w.T, b.Close())
		assert.Empty(w.T, b.Violations(), "the bridge broke the protocol")
		assert.NotRegexp(w.T, `DATA RACE|goroutine \d+ \[`, b.Stderr.String(), "the bridge crashed")
	})
	require.NoError(w.T, b.Handshake(w.Ctx), "the bridge logged:\n%s", b.Stderr)
	b.AwaitStream(nil)
	return b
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

// readSources lists the module's folders while a test runs. That is how go test
// learns that its cached results depend on the binary's source.
var readSources = sync.OnceValue(func() error {
	return filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
})
