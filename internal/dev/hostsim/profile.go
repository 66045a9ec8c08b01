package hostsim

import "slices"

// A Profile describes how one kind of host behaves.
type Profile struct {
	ClientName      string
	ProtocolVersion string
	// MCPL is the advertised version: "0.5", "0.4", or empty for plain MCP.
	MCPL string
	// Capabilities is the grant that a 0.5 host makes in its handshake.
	Capabilities []string
	// Coalesces advertises eventCoalescing.
	Coalesces bool

	firstID          int64
	waitsForTools    bool // It handles no request until it has listed the tools.
	refusesSilently  bool // It gives no reason for refusing an unknown channel.
	opensChannels    bool // It opens channels as they are registered.
	wantsSetsAsArray bool
	rejectsChanged   bool // It answers a channels/changed request with an error, not silence.
}

// The hosts that a server meets.
var (
	// AgentFramework is agent-framework on MCPL 0.5.
	AgentFramework = Profile{
		ClientName: "agent-framework", ProtocolVersion: "2024-11-05", MCPL: "0.5",
		Capabilities: allCapabilities, Coalesces: true, opensChannels: true,
	}
	// Plugin is the MCPL plugin for Claude Code.
	Plugin = Profile{
		ClientName: "mcpl-cc-bridge", ProtocolVersion: "2024-11-05", MCPL: "0.5",
		Capabilities: AgentFramework.Without("channels.typing").Capabilities,
		firstID:      1, waitsForTools: true, refusesSilently: true, opensChannels: true,
	}
	// OldAgentFramework is agent-framework on MCPL 0.4.
	OldAgentFramework = Profile{
		ClientName: "agent-framework", ProtocolVersion: "2024-11-05", MCPL: "0.4",
		firstID: 1, opensChannels: true,
	}
	// Harness is mcpl-harness, on MCPL 0.4.
	Harness = Profile{
		ClientName: "mcpl-harness", ProtocolVersion: "2024-11-05", MCPL: "0.4",
		firstID: 1, wantsSetsAsArray: true, rejectsChanged: true,
	}
	// PlainMCP is a host that has never heard of MCPL.
	PlainMCP = Profile{ClientName: "plain-mcp", ProtocolVersion: "2025-06-18", firstID: 1}
)

var allCapabilities = []string{
	"tools", "pushEvents", "channels.register", "channels.lifecycle", "channels.incoming",
	"channels.publish", "channels.acknowledge", "channels.typing",
}

// Without returns the profile with some capabilities left out of its grant.
func (p Profile) Without(capabilities ...string) Profile {
	p.Capabilities = slices.DeleteFunc(slices.Clone(p.Capabilities), func(c string) bool {
		return slices.Contains(capabilities, c)
	})
	return p
}

func (p Profile) grants() bool { return p.MCPL == "0.5" }
