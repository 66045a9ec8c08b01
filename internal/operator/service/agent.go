package service

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/operator/config"
)

// withAgent turns the unit of serve into one of run, which finds its agent as this shell does.
func withAgent(u unit, settings config.Config, options Options) (unit, error) {
	err := app.CheckAgent(settings, options.Agent[0])
	if err != nil {
		return u, err
	}
	u.template, u.command = runTemplate, []string{u.command[0], "run"}
	if options.Exec {
		u.command = append(u.command, "--exec")
	}
	u.command = append(append(u.command, "--"), options.Agent...)
	u.environment = append(u.environment, "PATH="+os.Getenv("PATH"))
	u.dir, err = os.Getwd()
	return u, err
}

// checkPortIsFree fails if something listens where the unit for signal-cli is to.
func checkPortIsFree(ctx context.Context, daemonURL string) error {
	address := strings.TrimPrefix(daemonURL, "http://")
	dialer := net.Dialer{Timeout: time.Second}
	if conn, err := dialer.DialContext(ctx, "tcp", address); err == nil {
		_ = conn.Close() // nothing was written
		return fmt.Errorf("a daemon already holds %s; stop it, or keep it with --serve-only", address)
	}
	return nil
}
