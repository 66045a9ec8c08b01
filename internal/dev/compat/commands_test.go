package compat

import (
	"fmt"
	"regexp"
	"strings"

	"signal-mcpl/internal/dev/signalsim"
)

var (
	commandInUsage = regexp.MustCompile(`(?m)^  signal-mcpl (\S+)(?: (\w+(?:\|\w+)+))?`)
	flagInUsage    = regexp.MustCompile(`(?m)^  -(\S+)( \S+)?`)
)

// listCommands lists the commands, their verbs and their flags from the help, and the hosts that init knows.
func listCommands(p *program) (lines []string) {
	usage, _, _ := p.run("--help")
	for _, match := range commandInUsage.FindAllStringSubmatch(usage, -1) {
		command := match[1]
		lines = append(lines, command)
		for verb := range strings.FieldsFuncSeq(match[2], func(r rune) bool { return r == '|' }) {
			lines = append(lines, command+" "+verb)
		}
		help, _, _ := p.run(command + " -h")
		for _, flag := range flagInUsage.FindAllStringSubmatch(help, -1) {
			line := command + " --" + flag[1]
			if flag[2] != "" {
				line += " VALUE"
			}
			lines = append(lines, line)
		}
	}
	for _, line := range []string{
		"help", "-h", "-help", "version", "-version", "--version",
		"init connectome", "init mcpl-plugin", "init claude-code", "init claude-desktop", "init codex",
	} {
		if _, _, code := p.run(line); code == 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

// listExitCodes brings about each case that docs/commands.md gives a code for.
func listExitCodes(p *program) (lines []string) {
	try := func(situation, line string) {
		_, stderr, code := p.run(line)
		_, reason, _ := strings.Cut(stderr, "signal-mcpl: ")
		p.t.Logf("%s: %d %s", situation, code, strings.TrimSpace(reason))
		lines = append(lines, fmt.Sprint(code, " ", situation))
	}
	alice, bob := signalsim.SenderA, signalsim.SenderB

	try("no command", "")
	try("an unknown command", "shout")
	try("an unknown flag", "status --loud")
	try("a setting that can't be read", "SIGNAL_PERSIST=perhaps status")
	try("doctor finds a failure", "SIGNAL_PERSIST=perhaps doctor")
	try("history matches nothing", "history")
	try("wait gets nothing, with no receiver", "wait --timeout 0")

	try("send succeeds", "send "+alice.Number+" hello")
	try("send is refused", "SIGNAL_SEND_POLICY=allowlist send "+bob.Number+" hello")
	try("send waits for approval", "SIGNAL_SEND_POLICY=ask SIGNAL_OWNER="+alice.UUID+" send "+bob.Number+" hello")
	p.daemon.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Drop: true})
	try("send may have gone out", "send "+alice.Number+" again")
	p.daemon.FailRecipient(bob, signalsim.Failure{Type: signalsim.IdentityFailure, Times: signalsim.Always})
	try("send misses a member", "send signal:group:"+signalsim.GroupOne.ID+" hello")

	p.serve()
	try("wait gets nothing, with a receiver", "wait --timeout 0")
	return lines
}
