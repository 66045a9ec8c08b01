package hostconfig

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const stdioFlag = "--stdio"

// servers is a host's table of servers, with the bridge alone in it.
type servers[T any] struct {
	Signal T `json:"signal"`
}

func plainMCP(l Launch) string {
	return encode(struct {
		Servers servers[Launch] `json:"mcpServers"`
	}{servers[Launch]{l}})
}

// wakeRules start a turn for what is addressed to the agent, and keep the rest as context.
const wakeRules = `{"wake": {
	"policies": [
		{"name": "signal-addressed", "match": {"source": "signal", "tagsAny": ["chat:addressed"]}, "behavior": "always"},
		{"name": "signal-ambient", "match": {"source": "signal"}, "behavior": "defer"}
	],
	"default": "always"
}}`

func connectome(l Launch) string {
	type server struct {
		Launch
		FeatureSets []string `json:"enabledFeatureSets"`
		Reconnect   bool     `json:"reconnect"`
	}
	return encode(struct {
		Servers servers[server] `json:"mcpServers"`
		Modules json.RawMessage `json:"modules"`
	}{servers[server]{server{l, []string{"signal.*"}, true}}, json.RawMessage(wakeRules)})
}

func mcplPlugin(l Launch) string {
	type server struct {
		Transport Launch `json:"transport"`
		Wake      string `json:"wake"`
		Reconnect bool   `json:"reconnect"`
	}
	return encode(struct {
		Servers servers[server] `json:"servers"`
	}{servers[server]{server{l, "chat", true}}})
}

func codex(l Launch) string {
	var out strings.Builder
	fmt.Fprintf(&out, "[mcp_servers.signal]\ncommand = %s\nargs = [%s]\n\n[mcp_servers.signal.env]\n",
		tomlString(l.Command), tomlString(stdioFlag))
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		fmt.Fprintf(&out, "%s = %s\n", name, tomlString(l.Env[name]))
	}
	return out.String()
}

// tomlString relies on TOML having JSON's escapes. It only forbids one more character.
func tomlString(s string) string {
	return strings.ReplaceAll(strings.TrimSpace(encode(s)), "\x7f", `\u007f`)
}

func encode[T any](value T) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings and structs of them always encode
	return out.String()
}
