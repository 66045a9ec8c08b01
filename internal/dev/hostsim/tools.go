package hostsim

import (
	"context"
	"encoding/json"
	"errors"
)

// A Tool is an entry of tools/list.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	InputSchema struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
		Required   []string                   `json:"required"`
	} `json:"inputSchema"`
	Annotations json.RawMessage `json:"annotations"`
	Meta        struct {
		Class []string `json:"mcpl/class"`
	} `json:"_meta"`
}

// A ToolResult is the result of tools/call.
type ToolResult struct {
	Content    Content         `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool            `json:"isError"`
}

// Text returns what a model would read of the result.
func (r ToolResult) Text() string { return r.Content.Text() }

// Decode reads the first text block as JSON, as agent-framework does.
func (r ToolResult) Decode(into any) error {
	texts := r.Content.OfType("text")
	if len(texts) == 0 {
		return errors.New("the result has no text")
	}
	return json.Unmarshal([]byte(texts[0].Text), into)
}

// ListTools returns the server's tools.
func (h *Host) ListTools(ctx context.Context) ([]Tool, error) {
	call := h.begin("tools/list", struct{}{}, func(json.RawMessage) { h.serveBacklog() })
	result, err := resultOf[struct {
		Tools []Tool `json:"tools"`
	}](ctx, call)
	if err == nil && result.Tools == nil {
		h.violate("tools/list: tools is not an array")
	}
	return result.Tools, err
}

// A ToolCall is a tools/call in progress.
type ToolCall struct{ *Call }

type toolParams struct {
	Name      string `json:"name"`
	Arguments any    `json:"arguments,omitempty"`
	Meta      struct {
		ProgressToken string `json:"progressToken"`
	} `json:"_meta,omitzero"`
}

// CallTool calls a tool with arguments that encode as a JSON object.
func (h *Host) CallTool(ctx context.Context, name string, arguments any) (ToolResult, error) {
	return h.BeginTool(name, arguments).Result(ctx)
}

// BeginTool calls a tool without waiting for its result.
func (h *Host) BeginTool(name string, arguments any) ToolCall {
	return h.BeginToolWithProgress(name, arguments, "")
}

// BeginToolWithProgress is [Host.BeginTool] with a token for progress notifications.
func (h *Host) BeginToolWithProgress(name string, arguments any, token string) ToolCall {
	params := toolParams{Name: name, Arguments: arguments}
	params.Meta.ProgressToken = token
	return ToolCall{h.Begin("tools/call", params)}
}

// Result waits for the tool's result.
func (c ToolCall) Result(ctx context.Context) (ToolResult, error) {
	result, err := resultOf[ToolResult](ctx, c.Call)
	if err == nil && result.Content == nil {
		c.host.violate("tools/call: content is not an array")
	}
	return result, err
}
