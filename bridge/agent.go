package bridge

import (
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/access"
)

// AgentOptions say who an [Agent] is.
type AgentOptions struct {
	// Consumer is the name under which delivery progress is kept. Without one,
	// the agent can read and send but gets no deliveries.
	Consumer string
	// Name marks the agent's sends as its own. Empty means Consumer.
	Name string
	// Since is where a new consumer starts. Zero means when the bridge was opened.
	Since time.Time
	// Scope narrows what the settings admit. What it leaves out is passed over in
	// the consumer's queue, so agents of one consumer should have one scope.
	Scope Scope
	// Detached leases outlive the agent, for a host that connects anew for each request.
	Detached bool
	// Role is [Assistant] unless set.
	Role Role
}

// A Role says with whose authority an agent acts.
type Role int

// The roles. A host only ever gets [Assistant].
const (
	// Assistant is bound by the send policy.
	Assistant Role = iota
	// Approved carries out what an owner has approved.
	Approved
	// Clerk is the system role: it sends for the program itself, not for an agent. Its
	// text is sent unchanged, under no policy or limit, and is kept out of the history.
	Clerk
)

// A Scope limits an agent. The zero Scope doesn't.
type Scope struct {
	Chats channels.Patterns
	// ReadOnly lets nothing out to Signal: no typing, and no read receipts.
	ReadOnly bool
}

// Limited reports whether the scope takes anything away.
func (s Scope) Limited() bool { return access.Scope(s).Limited() }

// An Agent is one host's access to a bridge. It is safe for concurrent use.
type Agent struct {
	bridge *Bridge
	core   *core.Agent
}

// Agent connects a host. From now on its consumer misses nothing. It fails only if the log does.
func (b *Bridge) Agent(options AgentOptions) (*Agent, error) {
	agent, err := b.core.Agent(options.internal())
	return &Agent{b, agent}, err
}

// Name returns the name that the agent goes by.
func (g *Agent) Name() string { return g.core.Name() }

// Role returns with whose authority the agent acts.
func (g *Agent) Role() Role { return Role(g.core.Role()) }

// Scope returns what limits the agent.
func (g *Agent) Scope() Scope { return Scope(g.core.Scope()) }

// Close disconnects the host, and makes Push, Announce and Wait return an error.
// Its consumer's messages go on being queued.
func (g *Agent) Close() { g.core.Close() }
