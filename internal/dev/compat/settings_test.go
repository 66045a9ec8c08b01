package compat

import (
	"encoding/json"
	"strings"
)

// settings has a sample of each kind of value that the release documented.
var settings = []string{
	"SIGNAL_ACCOUNT=+12025550100",
	"SIGNAL_APPROVAL_SECONDS=604800",
	"SIGNAL_ATTACH_DIR=files",
	"SIGNAL_ATTACH_MAX_BYTES=0",
	"SIGNAL_CLAUDE_CHANNEL=true",
	"SIGNAL_CONSUMER=assistant",
	"SIGNAL_CONTACTS_FILE=contacts.json", "SIGNAL_CONTACTS_FILE=off",
	"SIGNAL_DAEMON_URL=http://127.0.0.1:8090/signal/", "SIGNAL_DAEMON_URL=127.0.0.1:8090",
	"SIGNAL_DEBUG_LOG=debug.jsonl",
	"SIGNAL_DM_USERS=+12025550101," + uuid + ",signal:dm:" + uuid,
	"SIGNAL_GROUP_WHITELIST=" + group,
	"SIGNAL_HISTORY_MAX=0",
	"SIGNAL_HTTP_HOSTS=signal.example",
	"SIGNAL_HTTP_TOKEN=" + token,
	"SIGNAL_HTTP_TOKEN_FILE=token",
	"SIGNAL_LISTEN=8091", "SIGNAL_LISTEN=:8091", "SIGNAL_LISTEN=127.0.0.1:8091",
	"SIGNAL_OPEN_GROUPS=" + group + ",signal:group:" + group,
	"SIGNAL_OWNER=+12025550101",
	"SIGNAL_PERSIST=false",
	"SIGNAL_READ_RECEIPTS=false",
	"SIGNAL_SELF_UUID=" + uuid,
	"SIGNAL_SEND_DIRS=.",
	"SIGNAL_SEND_PER_MINUTE=0",
	"SIGNAL_SEND_POLICY=anyone", "SIGNAL_SEND_POLICY=allowlist", "SIGNAL_SEND_POLICY=ask SIGNAL_OWNER=" + uuid,
	"SIGNAL_SPLIT_BYTES=100", "SIGNAL_SPLIT_BYTES=64000",
	"SIGNAL_STATE_DIR=state",
	"SIGNAL_TOOLS=send,signal_wait",
	"SIGNAL_WAKE_WORDS=robin,helper",
}

const (
	uuid  = "11111111-2222-4333-8444-555555555555"
	group = "TgdAhWK+24tgzgXB3s/jrRa3IjCWfeAfZAt+Rym0n84="
)

// listSettings lists the samples that init accepts and passes on to a host. It connects to nothing.
func listSettings(p *program) (lines []string) {
	for _, setting := range settings {
		name, _, _ := strings.Cut(setting, "=")
		stdout, stderr, _ := p.run(setting + " init claude-code")
		var config struct {
			MCPServers map[string]struct{ Env map[string]string }
		}
		err := json.Unmarshal([]byte(stdout), &config)
		// The token is never printed. The routes show that it works.
		if err == nil && (config.MCPServers["signal"].Env[name] != "" || name == "SIGNAL_HTTP_TOKEN") {
			lines = append(lines, setting)
		} else {
			p.t.Logf("%s: %s", setting, stderr)
		}
	}
	return lines
}
