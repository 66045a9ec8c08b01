package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/consent"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/hosts/agent"
)

const (
	// loadRetries is how many failures it takes to give up a conversation that ends or hangs its agent.
	loadRetries = 2
	// agentTimeout is how long a script may run, or an agent stay silent.
	agentTimeout = 15 * time.Minute
)

// openAgent makes sure that the chat's agent runs, with the stored conversation if it can.
func (c *chat) openAgent(ctx, turnCtx context.Context, stored string) error {
	if c.agent != nil && !c.agent.Ended() && c.agent.ID() == stored {
		return nil
	}
	c.closeAgent()
	environ := append(slices.Clone(c.Environ), "SIGNAL_CHAT="+string(c.id))
	program := agent.Program{Args: c.Args, Environ: environ, Stderr: c.Stderr, Timeout: agentTimeout}
	if c.Exec {
		c.agent, c.stopAgent = agent.NewScript(program), func() {}
		return nil
	}

	options := c.Server
	options.ToolsOnly, options.Consumer = true, func(string) string { return c.Consumer }
	options.Agent.Scope, options.Agent.Done = c.view.ScopeOfChat(c.id), c.noteAction
	options.Tools.Local = true
	tools, stopTools, err := serveTools(ctx, options, c.Relay)
	if err != nil {
		return err
	}
	opening := agent.ACPOptions{Load: stored, Tools: tools, Version: c.Server.Version}
	conversation, err := agent.StartACP(turnCtx, program, opening)
	if errors.Is(err, agent.ErrLoad) && c.failures >= loadRetries && turnCtx.Err() == nil {
		opening.Load = ""
		conversation, err = agent.StartACP(turnCtx, program, opening)
	}
	if err != nil {
		stopTools()
		return err
	}
	// On shutdown there is no time to wait for a turn to be cancelled.
	keep := context.AfterFunc(ctx, conversation.Close)
	c.agent, c.stopAgent = conversation, func() { keep(); conversation.Close(); stopTools() }
	return nil
}

func (c *chat) closeAgent() {
	if c.agent != nil {
		c.stopAgent()
		c.agent, c.stopAgent = nil, nil
	}
}

// noteAction remembers what the agent says to its own chat with a tool.
func (c *chat) noteAction(chat channels.ID, action outbound.Action) {
	if chat == c.id && action.Verb == outbound.Send {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sentTexts = append(c.sentTexts, action.Text)
	}
}

// permit asks the owners about a tool call. Silence, or having no owner, refuses it.
func (c *chat) permit(ctx context.Context, call agent.ToolCall) bool {
	owners := c.Server.Tools.Consent
	if !owners.HasOwner() {
		c.logger.WarnRarely("the agent was refused a tool, since there is nobody to ask", "setting", "SIGNAL_OWNER")
		return false
	}
	allowed, err := owners.AskPermission(ctx, consent.Permission{
		Tool: call.Title, Description: call.Title + "\nIn the chat: " + c.view.Dir.Name(c.id), Input: call.Input,
	})
	if ctx.Err() == nil {
		c.logger.LogIfError("asking for permission", err)
	}
	return allowed && err == nil
}
