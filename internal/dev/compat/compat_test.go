package compat

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

const root = "../../.."

var record = flag.String("record", "", "add what this released `binary` offers to the lists")

func TestTheReleasedListsOnlyGrow(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	binary := *record
	if binary == "" {
		binary = build(t)
	}
	for name, list := range map[string]func(*program) []string{
		"commands": listCommands, "exit-codes": listExitCodes, "routes": listRoutes, "settings": listSettings, "tools": listTools,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, offered := filepath.Join("testdata", name+".txt"), list(newProgram(t, binary))
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\r' || r == '\n' })
			if *record != "" {
				released = slices.Compact(slices.Sorted(slices.Values(slices.Concat(released, offered))))
				require.NoError(t, os.WriteFile(path, []byte(strings.Join(released, "\n")+"\n"), 0o644))
			}
			require.NotEmpty(t, released)
			assert.Empty(t, breaks(released, offered), "this breaks the release; restore it, and leave %s as it is", path)
		})
	}
}

// breaks returns the released lines that are gone, and the arguments that a released call would now lack.
func breaks(released, offered []string) (found []string) {
	for _, line := range released {
		if !slices.Contains(offered, line) && !strings.Contains(line, requires) {
			found = append(found, "gone: "+line)
		}
	}
	for _, line := range offered {
		object, _, required := strings.Cut(line, requires)
		if required && slices.Contains(released, object+" takes object") && !slices.Contains(released, line) {
			found = append(found, "new: "+line)
		}
	}
	return found
}

func TestBreaks(t *testing.T) {
	released := []string{"send takes object", "send.to takes string", "send requires to"}
	assert.Empty(t, breaks(released, released[:2]), "an argument becomes optional")
	assert.Empty(t, breaks(released, append([]string{"pin takes object", "pin requires id"}, released...)), "a new tool")
	assert.Equal(t, []string{"gone: send.to takes string"}, breaks(released, released[:1]))
	assert.Equal(t, []string{"new: send requires text"}, breaks(released, append([]string{"send requires text"}, released...)))
}

func build(t *testing.T) string {
	// Listing the folders tells go test that its cached result depends on the binary's source.
	require.NoError(t, filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	}))
	dir := t.TempDir()
	output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir, root+"/cmd/signal-mcpl").CombinedOutput()
	require.NoError(t, err, "%s", output)
	binary, err := exec.LookPath(filepath.Join(dir, "signal-mcpl"))
	require.NoError(t, err)
	return binary
}

// A program is the binary, with a home folder and a simulated daemon of its own.
type program struct {
	t            *testing.T
	binary, home string
	daemon       *signalsim.Daemon
}

func newProgram(t *testing.T, binary string) *program {
	daemon, err := signalsim.Start(signalsim.Options{})
	require.NoError(t, err)
	t.Cleanup(daemon.Close)
	return &program{t, binary, t.TempDir(), daemon}
}

// command takes a line as a shell would, without quoting: settings, and then arguments.
func (p *program) command(line string) *exec.Cmd {
	env := []string{"HOME=" + p.home, "USERPROFILE=" + p.home, "SIGNAL_DAEMON_URL=" + p.daemon.URL(), "SIGNAL_ACCOUNT=" + signalsim.Account.Number}
	args := strings.Fields(line)
	for len(args) > 0 && strings.HasPrefix(args[0], "SIGNAL_") {
		env, args = append(env, args[0]), args[1:]
	}
	cmd := exec.CommandContext(p.t.Context(), p.binary, args...)
	cmd.Env, cmd.Dir = env, p.home
	return cmd
}

func (p *program) run(line string) (stdout, stderr string, code int) {
	var out, diagnostics bytes.Buffer
	cmd := p.command(line)
	cmd.Stdout, cmd.Stderr = &out, &diagnostics
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(p.t, err)
	}
	return out.String(), diagnostics.String(), cmd.ProcessState.ExitCode()
}
