// Package service runs signal-cli and `signal-mcpl serve` as systemd user units.
//
// The environment file holds the settings, and belongs to the user. The units
// follow from it, and every install writes them anew.
package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Options say what to install.
type Options struct {
	// ServeOnly leaves out the unit for signal-cli.
	ServeOnly bool
	// NoNamespaces leaves out the hardening that needs a user namespace, which some systems forbid.
	NoNamespaces bool
	// Agent, unless empty, is the program that `run` is to drive, in place of `serve`. Exec is that flag of `run`.
	Agent []string
	Exec  bool
}

// A Manager looks after the units of the user who runs this process.
type Manager struct {
	unitDir, envPath string
	out, warnings    io.Writer
}

// NewManager returns a manager that reports to out, and passes on what systemctl warns of.
func NewManager(out, warnings io.Writer) (*Manager, error) {
	if _, err := exec.LookPath("systemctl"); err != nil {
		return nil, errors.New("service needs systemd, and systemctl is not on PATH; have another supervisor run `signal-mcpl serve`")
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return nil, err
	}
	return &Manager{filepath.Join(dir, "systemd", "user"), filepath.Join(dir, "signal-mcpl", "env"), out, warnings}, nil
}

// Install writes the units, and the environment file if there is none, and starts or restarts
// the services. It writes nothing unless the settings can work.
func (m *Manager) Install(ctx context.Context, options Options) error {
	file, err := readEnvFile(m.envPath)
	if err != nil {
		return err
	}
	settings, unknowns, err := file.settings()
	if err != nil {
		return err
	}
	for _, unknown := range unknowns {
		fmt.Fprintln(m.warnings, "Warning:", unknown)
	}
	units, err := plan(settings, options)
	if err != nil {
		return err
	}
	if !options.ServeOnly && !m.owns(daemonUnit) {
		if err := checkPortIsFree(ctx, settings.DaemonURL); err != nil {
			if len(options.Agent) > 0 {
				return err
			}
			// Scripts may install first and stop the old daemon afterwards, as the first release let them.
			fmt.Fprintln(m.warnings, "Warning:", err)
		}
	}
	if err := m.write(file, units, options); err != nil {
		return err
	}
	if options.ServeOnly && m.owns(daemonUnit) {
		if err := m.remove(ctx, daemonUnit); err != nil {
			return err
		}
	}
	if err := m.start(ctx); err != nil {
		return err
	}
	fmt.Fprintf(m.out, "Started; `signal-mcpl service status` shows whether they stay up. The state folder is %s\n", settings.StateDir)
	if len(settings.DMUsers) == 0 {
		fmt.Fprintln(m.warnings, "Warning: SIGNAL_DM_USERS is not set, so everybody who writes to this account is heard")
	}
	fmt.Fprintln(m.out, "To keep it running while you are logged out: loginctl enable-linger")
	return nil
}

func (m *Manager) write(file envFile, units []unit, options Options) error {
	texts := make([]string, len(units))
	dirs := []string{m.unitDir} // a unit doesn't start while a writable folder is missing
	for i, u := range units {
		if _, err := os.Lstat(m.path(u.name)); !errors.Is(err, fs.ErrNotExist) && !m.owns(u.name) {
			return fmt.Errorf("%s was not written by this command; "+
				"move it away, or keep your own signal-cli unit with --serve-only", m.path(u.name))
		}
		var err error
		if texts[i], err = u.render(!options.NoNamespaces); err != nil {
			return err
		}
		dirs = append(dirs, u.writable...)
		if !options.ServeOnly {
			dirs = append(dirs, u.hidden...) // one that the daemon made later would not be hidden
		}
	}
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if err := file.save(); err != nil {
		return err
	}
	if file.exists {
		fmt.Fprintf(m.out, "Kept %s, whose settings count, not this shell's\n", file.path)
	} else {
		fmt.Fprintf(m.out, "Wrote %s, with this shell's settings\n", file.path)
	}
	for i, u := range units {
		if err := os.WriteFile(m.path(u.name), []byte(texts[i]), 0o644); err != nil {
			return err
		}
		fmt.Fprintln(m.out, "Wrote", m.path(u.name))
	}
	return nil
}

func (m *Manager) start(ctx context.Context) error {
	if err := m.systemctl(ctx, "daemon-reload"); err != nil {
		return err
	}
	if err := m.systemctl(ctx, "enable", m.installed()...); err != nil {
		return err
	}
	if err := m.systemctl(ctx, "restart", m.installed()...); err != nil {
		return fmt.Errorf("%w; `signal-mcpl service status` shows why, "+
			"and if that names USER, NAMESPACE or CAPABILITIES, install with --no-namespaces", err)
	}
	return nil
}

// Uninstall stops and removes the units. The environment file and all data stay.
func (m *Manager) Uninstall(ctx context.Context) error {
	names := m.installed()
	if len(names) == 0 {
		fmt.Fprintln(m.out, "Nothing is installed.")
		return nil
	}
	if err := m.remove(ctx, names...); err != nil {
		return err
	}
	fmt.Fprintf(m.out, "Kept %s, the state folder and signal-cli's account\n", m.envPath)
	return m.systemctl(ctx, "daemon-reload")
}

func (m *Manager) remove(ctx context.Context, names ...string) error {
	if err := m.systemctl(ctx, "disable", append([]string{"--now"}, names...)...); err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Remove(m.path(name)); err != nil {
			return err
		}
		fmt.Fprintln(m.out, "Removed", m.path(name))
	}
	return nil
}

// Status shows the units and their last log lines. It fails unless all of them run.
func (m *Manager) Status(ctx context.Context) error {
	names := m.installed()
	if len(names) == 0 {
		return errors.New("nothing is installed; run `signal-mcpl service install`")
	}
	if err := m.systemctl(ctx, "status", append([]string{"--no-pager", "--full"}, names...)...); err != nil {
		return fmt.Errorf("not everything is running: %w", err)
	}
	return nil
}

func (m *Manager) path(name string) string { return filepath.Join(m.unitDir, name) }

func (m *Manager) owns(name string) bool {
	text, err := os.ReadFile(m.path(name))
	return err == nil && strings.HasPrefix(string(text), header)
}

func (m *Manager) installed() []string {
	return slices.DeleteFunc([]string{serveUnit, daemonUnit}, func(name string) bool { return !m.owns(name) })
}

func (m *Manager) systemctl(ctx context.Context, verb string, args ...string) error {
	cmd := exec.CommandContext(ctx, "systemctl", append([]string{"--user", verb}, args...)...)
	cmd.Stdout, cmd.Stderr = m.out, m.warnings
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("systemctl --user %s: %w", verb, err)
	}
	return nil
}
