// Command signal-mcpl connects AI agents to Signal. Run it without arguments for
// its usage; docs/settings.md lists the environment variables that configure it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"text/tabwriter"

	"signal-mcpl/internal/core/enrich"
)

// version is replaced in release builds.
var version = "0.1.0"

// softMemoryLimit makes the collector work harder near it. Otherwise garbage may
// double the heap, and the bounds on what is in use would not hold the process to 256 MiB.
const softMemoryLimit = 128 << 20

// The exit codes, which docs/commands.md lists for scripts.
const (
	exitFailure    = 1
	exitUsage      = 2
	exitMaybeSent  = 3
	exitPartlySent = 4
	exitNothing    = 5
	exitNoReceiver = 6
	exitPending    = 7
)

var commands = []struct {
	name, arguments, summary string
	run                      runFunc
}{
	{"--stdio", "", "serve one MCPL or MCP host on stdin and stdout", noFlags(0, 0, runStdio)},
	{"setup", "", "do the whole first run: start signal-cli, link, learn the owner, write the settings", runSetup},
	{"serve", "", "keep receiving, and serve hosts on SIGNAL_LISTEN", noFlags(0, 0, runServe)},
	{"run", "[--exec] -- <agent>", "keep receiving, and have an ACP agent or a script answer", runAgent},
	{"service", "install|uninstall|status", "run signal-cli and serve as systemd user units", runService},
	{"token", "create|list|revoke [<name>]", "manage the tokens that serve takes", runToken},
	{"link", "", "link the daemon to a phone, with a QR code", runLink},
	{"chats", "[--json]", "list people and groups, with the ids that the allowlists take", withJSON(0, runChats)},
	{"access", "[<chat> [<mode>]]", "list the chats' modes, or store one: off, watch, on, active or default", withJSON(2, runAccess)},
	{"why", "[<chat>]", "explain who was heard lately, and what woke the agent", withJSON(1, runWhy)},
	{"doctor", "[--json] [--send]", "check the settings, the daemon and the folders", runDoctor},
	{"init", "<host>", "print a host's configuration; a bare init lists the hosts", noFlags(0, anyNumber, runInit)},
	{"send", "<recipient> [text|-]", "send a message", runSend},
	{"wait", "", "print the next messages, and settle them", runWait},
	{"history", "[<channel>]", "print or search stored messages", runHistory},
	{"status", "[--json]", "show problems, the queues, and what was set aside or dropped", withJSON(0, runStatus)},
	{"retry", "", "queue again what was set aside, and lift a rate limit's pause", noFlags(0, 0, runRetry)},
	{"captcha", "<link>", "submit a solved captcha", noFlags(1, 1, runCaptcha)},
	{"trust", "<person>", "show a changed safety number, and trust it if you confirm", noFlags(1, 1, runTrust)},
	{"forget", "<channel>", "erase a chat", noFlags(1, 1, runForget)},
	{"demo", "", "show the bridge at work, with no Signal account", noFlags(0, 0, runDemo)},
	{"sandbox", "[--exec] [-- <agent>]", "try an agent on a simulated phone, in the browser", runSandbox},
}

// An exitError ends the process with a code of its own.
type exitError struct {
	code int
	error
}

func usageError(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

func main() {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// An agent has no terminal, so it would outlive the closing of this one.
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	err := run(ctx, os.Args[1:])
	stop()
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return
	}
	fmt.Fprintln(os.Stderr, "signal-mcpl:", err)
	if exit, ok := errors.AsType[exitError](err); ok {
		os.Exit(exit.code)
	}
	os.Exit(exitFailure)
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		usage(os.Stderr)
		return usageError("no command given")
	}
	switch args[0] {
	case "--help", "-help", "-h", "help":
		usage(os.Stdout)
		return nil
	case enrich.ScalerArgument:
		return enrich.RunScaler(os.Stdin, os.Stdout)
	case "--version", "-version", "version":
		fmt.Println("signal-mcpl", version)
		return nil
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	for _, c := range commands {
		if c.name == args[0] {
			synopsis := strings.TrimSpace("usage: signal-mcpl " + c.name + " " + c.arguments)
			return c.run(ctx, &commandLine{flag.NewFlagSet(c.name, flag.ContinueOnError), args[1:], synopsis})
		}
	}
	usage(os.Stderr)
	return usageError("unknown command %q", args[0])
}

func usage(w io.Writer) {
	fmt.Fprint(w, "signal-mcpl connects AI agents to Signal, through a signal-cli daemon.\n\nUsage:\n")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, c := range commands {
		fmt.Fprintf(table, "  signal-mcpl %s %s\t%s\n", c.name, c.arguments, c.summary)
	}
	fmt.Fprint(table, "  signal-mcpl --help | --version\t\n")
	_ = table.Flush() // there is nowhere to report it
	fmt.Fprint(w, "\nSettings come from SIGNAL_* environment variables; see docs/settings.md.\n")
}
