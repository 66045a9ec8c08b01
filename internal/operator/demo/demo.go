// Package demo shows the bridge at work without a Signal account. It runs the
// real binary between a simulated daemon and a small host, and prints both sides.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// timeout turns a step that never ends into a failure.
const timeout = 30 * time.Second

// Run runs the demo with executable as the bridge, and writes it to out. It
// takes no settings from the environment and leaves nothing on disk. It returns
// an error, with the bridge's log, if any step fails.
func Run(ctx context.Context, executable string, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	attachDir, err := os.MkdirTemp("", "signal-mcpl-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(attachDir)

	daemon, err := signalsim.Start(signalsim.Options{AttachDir: attachDir, Groups: []signalsim.Group{choir}})
	if err != nil {
		return fmt.Errorf("starting the simulated daemon: %w", err)
	}
	defer daemon.Close()

	var log bytes.Buffer
	cmd := exec.Command(executable, "--stdio")
	cmd.Stderr = &log
	cmd.Env = []string{
		"HOME=" + attachDir,
		"USERPROFILE=" + attachDir,
		"SIGNAL_DAEMON_URL=" + daemon.URL(),
		"SIGNAL_ATTACH_DIR=" + attachDir,
		"SIGNAL_DM_USERS=" + senderA.Number + "," + senderB.Number,
		"SIGNAL_PERSIST=false",
	}
	bridge, err := hostsim.Start(cmd)
	if err != nil {
		return fmt.Errorf("starting the bridge: %w", err)
	}
	host := hostsim.New(bridge, hostsim.Options{Profile: hostsim.AgentFramework})

	err = (&runner{daemon: daemon, host: host, out: out}).run(ctx)
	err = errors.Join(err, host.Close())
	if err != nil && log.Len() > 0 {
		return fmt.Errorf("%w\nThe bridge logged:\n%s", err, strings.TrimSpace(log.String()))
	}
	return err
}
