package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"signal-mcpl/internal/operator/hostconfig"
)

// A candidate is an agent that run can drive, or a host that can start the bridge.
type candidate struct {
	name  string
	found bool
	// agent is the command line. It is empty for a host.
	agent string
	// hint names a setting that the agent needs.
	hint string
}

func candidates() []candidate {
	onPath := func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	}
	configDir, dirErr := os.UserConfigDir()
	_, desktopErr := os.Stat(filepath.Join(configDir, "Claude"))
	return []candidate{
		{"claude-agent-acp", onPath("claude-agent-acp"), "claude-agent-acp", ""},
		{"gemini", onPath("gemini"), "gemini --acp", "It gets no tools in a folder that it doesn't trust, unless you add --skip-trust"},
		{"opencode", onPath("opencode"), "opencode acp", `It sends without asking you, unless opencode.json has "permission": "ask"`},
		{"codex-acp", onPath("codex-acp"), "codex-acp", "It asks a model instead of you, unless its environment has INITIAL_AGENT_MODE=workspace-write"},
		{name: "claude-code", found: onPath("claude")},
		{name: "claude-desktop", found: dirErr == nil && desktopErr == nil},
		{name: "codex", found: onPath("codex")},
		// Nothing shows that these are installed.
		{name: "connectome"},
		{name: "mcpl-plugin"},
	}
}

// chooseAgent asks which agent or host to use, and returns how to start it. The flag may name one that wasn't found.
func (w *wizard) chooseAgent(ctx context.Context) (instructions string, err error) {
	offered := slices.DeleteFunc(candidates(), func(c candidate) bool { return !c.found && w.Use == "" })
	name, err := w.ask(ctx, w.useQuestion(offered))
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(offered, func(c candidate) bool { return c.name == name })
	switch {
	case i < 0:
		return "Once you have an agent (docs/hosts.md lists some), start it:\n\n" + w.runCommand("<agent>"), nil
	case offered[i].agent != "":
		instructions = "Start your assistant:\n\n" + w.runCommand(offered[i].agent)
		if hint := offered[i].hint; hint != "" {
			instructions += "\n\n" + hint + " (docs/hosts.md)."
		}
		return instructions, nil
	}
	return w.hostInstructions(name)
}

func (w *wizard) runCommand(agent string) string {
	set := "export " + envFileSetting + "=" + quote(w.file.path)
	if runtime.GOOS == "windows" {
		set = "$env:" + envFileSetting + "='" + strings.ReplaceAll(w.file.path, "'", "''") + "'"
	}
	text := fmt.Sprintf("    %s\n    signal-mcpl run -- %s", set, agent)
	if w.daemon.Command != nil && w.file.exists && !w.settings.StartDaemon {
		text += "\n\nFor that to start signal-cli, add SIGNAL_START_DAEMON=true to the file."
	}
	return text
}

func (w *wizard) hostInstructions(name string) (string, error) {
	host, err := hostconfig.Find(name)
	if err != nil {
		return "", err
	}
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	text := host.Where + "\n\n" + host.Render(hostconfig.Stdio(executable, map[string]string{envFileSetting: w.file.path}))
	if w.daemon.Command != nil {
		words := make([]string, len(w.daemon.Command))
		for i, word := range w.daemon.Command {
			words[i] = quote(word)
		}
		text += "\nA host doesn't start signal-cli, so leave this running:\n\n    " + strings.Join(words, " ")
	}
	return text, nil
}

// quote makes text one word of a POSIX shell.
func quote(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789-_=./:") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
