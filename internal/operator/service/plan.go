package service

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"signal-mcpl/internal/operator/config"
	"signal-mcpl/internal/operator/launch"
)

// plan returns the units that the settings call for, in the order in which they start.
func plan(settings config.Config, options Options) ([]unit, error) {
	paths := []string{settings.StateDir, settings.AttachDir, settings.ContactsFile, settings.DebugLog, settings.HTTPTokenFile}
	for _, path := range append(paths, settings.SendDirs...) {
		if path != "" && !filepath.IsAbs(path) {
			return nil, fmt.Errorf("a service doesn't start in this folder, so give the full path of %q", path)
		}
	}
	daemonDir, err := launch.DataDir(settings)
	if err != nil {
		return nil, err
	}
	serve, err := planServe(settings, daemonDir)
	if err == nil && len(options.Agent) > 0 {
		serve, err = withAgent(serve, settings, options)
	}
	if err != nil || options.ServeOnly {
		return []unit{serve}, err
	}
	daemon, err := planDaemon(settings.DaemonURL, daemonDir)
	if err != nil {
		return nil, fmt.Errorf("%w; if the daemon runs some other way, add --serve-only", err)
	}
	return []unit{serve, daemon}, nil
}

func planServe(settings config.Config, daemonDir string) (unit, error) {
	executable, err := os.Executable()
	if err != nil {
		return unit{}, err
	}
	if err := config.CheckPermanent(executable); err != nil {
		return unit{}, err
	}
	writable := []string{settings.StateDir}
	for _, file := range []string{settings.ContactsFile, settings.DebugLog} {
		if file != "" {
			target, _ := filepath.EvalSymlinks(file) // empty until the file exists
			writable = append(writable, filepath.Dir(file), filepath.Dir(cmp.Or(target, file)))
		}
	}
	return unit{
		name: serveUnit, template: serveTemplate,
		command: []string{executable, "serve"},
		// The service manager may lack the XDG_STATE_HOME of the user's hosts.
		environment: []string{"SIGNAL_STATE_DIR=" + settings.StateDir},
		writable:    slices.Compact(slices.Sorted(slices.Values(writable))),
		hidden:      []string{filepath.Join(daemonDir, "data")}, // the account's keys
	}, nil
}

func planDaemon(daemonURL, dir string) (unit, error) {
	args, err := launch.Arguments(daemonURL, dir)
	if err != nil {
		return unit{}, err
	}
	executable, err := exec.LookPath(launch.Program)
	if err != nil {
		return unit{}, errors.New("signal-cli is not on PATH")
	}
	// Its launcher has to find the same Java as it does in this shell.
	environment := []string{"PATH=" + os.Getenv("PATH")}
	if home := os.Getenv("JAVA_HOME"); home != "" {
		environment = append(environment, "JAVA_HOME="+home)
	}
	return unit{
		name: daemonUnit, template: daemonTemplate,
		command:     append([]string{executable}, args...),
		environment: environment,
		writable:    []string{dir},
		privateTemp: true, // it unpacks its native libraries there, and loads them
	}, nil
}
