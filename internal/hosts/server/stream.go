package server

import (
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.mau.fi/util/exsync"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/hosts/mcpl"
)

// A stream is a connection on which the server can write at any time.
type stream struct {
	*session
	conn *mcpl.Conn
	// lifetime ends when the host hangs up, or is being left.
	lifetime    context.Context
	initialized *exsync.Event
}

func newStream(lifetime context.Context, conn *mcpl.Conn, options Options) *stream {
	s := &stream{conn: conn, lifetime: lifetime, initialized: exsync.NewEvent()}
	sdk := mcp.ServerOptions{InitializedHandler: func(context.Context, *mcp.InitializedRequest) { s.initialized.Set() }}
	if options.ClaudeChannel {
		// Claude Code registers no channel on a revision without a handshake.
		isSessionless := func(revision string) bool { return revision >= firstSessionless }
		sdk.SupportedProtocolVersions = slices.DeleteFunc(mcp.SupportedProtocolVersions(), isSessionless)
	}
	if options.ClaudeChannel && options.Tools.Consent.HasOwner() {
		mcpl.HandleNotification(conn, "notifications/claude/channel/permission_request", s.relayPermission)
	}
	s.session = newSession(options, s, sdk)
	return s
}

// push runs whatever sends this host messages without being asked.
func (s *stream) push(ctx context.Context, host *channelHost) {
	switch {
	case s.pushed():
		async.RunAll(ctx, host.keepRegistered, s.keepToolsListed, func(ctx context.Context) {
			s.Logger.Debug("pushing ended", "cause", s.agent.Push(ctx, host))
		})
	case s.ClaudeChannel:
		s.wakeClaude(ctx)
	}
}

func (s *stream) pushed() bool { return s.conn.Peer().SpeaksMCPL() }

func (s *stream) toolsAllowed() bool { return s.conn.Policy().AllowsTools() }

func (s *stream) amend(result mcp.Result) {
	switch result := result.(type) {
	case *mcp.InitializeResult:
		if s.pushed() {
			result.Capabilities.Experimental = map[string]any{"mcpl": s.conn.Manifest()}
			result.Capabilities.Tools = &mcp.ToolCapabilities{ListChanged: true}
		} else if s.ClaudeChannel {
			s.addClaudeCapabilities(result)
		}
	case *mcp.ListToolsResult:
		if !s.toolsAllowed() {
			result.Tools = []*mcp.Tool{}
		}
	}
}

func (s *stream) begin(call jsonrpc.ID) context.Context {
	s.conn.ResumeReading(call)
	return s.lifetime
}

// keepToolsListed tells the host when a new grant gives or takes the tools, and
// the operator when it takes them.
func (s *stream) keepToolsListed(ctx context.Context) {
	for listed := true; ; {
		policy := s.conn.Policy()
		if !policy.AllowsTools() {
			messaging := featureSets()[0]
			s.Logger.Warn("the host's grant turns messaging off: there are no tools, and messages wait. Enable the feature set, "+
				"and grant what is missing", "set", messaging.Name, "missing", policy.Lacks(messaging))
		}
		if policy.AllowsTools() != listed {
			listed = !listed
			_ = mcpl.Notify(s.conn, "notifications/tools/list_changed", struct{}{}) // a failure closes the connection
		}
		if !async.Wait(ctx, policy.Replaced()) {
			return
		}
	}
}
