// Package hostconfig writes the configuration with which each known host starts
// the bridge on stdio. docs/hosts.md shows the same formats.
package hostconfig

import (
	"fmt"
	"strings"

	"signal-mcpl/channels"
)

// A Launch is how to start the bridge, as every JSON format writes it.
type Launch struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// Stdio returns the launch of the binary at an absolute path, with some settings.
func Stdio(executable string, env map[string]string) Launch {
	return Launch{executable, []string{stdioFlag}, env}
}

// A Host is a program that can start the bridge.
type Host struct {
	Name string
	// Where tells a person what to do with the configuration.
	Where string
	// Render returns a whole JSON or TOML document.
	Render func(Launch) string
}

var hosts = []Host{
	{"connectome", "Merge mcpServers into the Connectome recipe. If it has modules.wake, append the two policies to\n" +
		"its own, and keep its default. Otherwise add modules.wake as it is here.", connectome},
	{"mcpl-plugin", "Merge this into the project's .mcpl-bridge.json, or into ~/.claude/mcpl-bridge/config.json. Then start\n" +
		"claude --dangerously-load-development-channels plugin:mcpl-bridge@mcpl-bridge-dev", mcplPlugin},
	{"claude-code", "Merge this into the project's .mcp.json. For messages to wake Claude Code, run init with\n" +
		"SIGNAL_CLAUDE_CHANNEL=true, and start claude --dangerously-load-development-channels server:signal\n" +
		"That needs a login, not an API key. claude -p calls no tool without --allowedTools mcp__signal", plainMCP},
	{"claude-desktop", "Merge this into claude_desktop_config.json, and restart the app. The file is in\n" +
		`~/Library/Application Support/Claude on macOS, and in %APPDATA%\Claude on Windows.`, plainMCP},
	{"codex", "Add this to ~/.codex/config.toml. codex exec can't ask for approval, and cancels the calls. For it, add\n" +
		`default_tools_approval_mode = "approve" under [mcp_servers.signal], which lets the model send unasked.`, codex},
}

// Find returns the host with a name, in any letter case and with any punctuation.
func Find(name string) (Host, error) {
	var names []string
	for _, host := range hosts {
		if channels.NameKey(host.Name) == channels.NameKey(name) {
			return host, nil
		}
		names = append(names, host.Name)
	}
	return Host{}, fmt.Errorf("name one of these hosts: %s", strings.Join(names, ", "))
}
