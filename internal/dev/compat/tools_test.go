package compat

import (
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

// requires marks the one kind of line that may go, and that a released tool may not gain.
const requires = " requires "

// listTools lists what a plain MCP host is offered: each tool, and the values that each argument takes.
func listTools(p *program) (lines []string) {
	client := mcp.NewClient(&mcp.Implementation{Name: "compat"}, nil)
	session, err := client.Connect(p.t.Context(), &mcp.CommandTransport{Command: p.command("--stdio")}, nil)
	require.NoError(p.t, err)
	defer session.Close()
	for tool, err := range session.Tools(p.t.Context(), nil) {
		require.NoError(p.t, err)
		text, err := json.Marshal(tool.InputSchema)
		require.NoError(p.t, err)
		var schema jsonschema.Schema
		require.NoError(p.t, json.Unmarshal(text, &schema))
		lines = append(lines, describe(tool.Name, &schema)...)
	}
	return lines
}

func describe(path string, schema *jsonschema.Schema) (lines []string) {
	for _, kind := range append(schema.Types, schema.Type) {
		if kind != "" {
			lines = append(lines, path+" takes "+kind)
		}
	}
	if schema.Type == "string" { // the tools read a number as its digits
		lines = append(lines, path+" takes number")
	}
	for _, value := range schema.Enum {
		lines = append(lines, fmt.Sprintf("%s may be %v", path, value))
	}
	for _, name := range schema.Required {
		lines = append(lines, path+requires+name)
	}
	for name, property := range schema.Properties {
		lines = append(lines, describe(path+"."+name, property)...)
	}
	if schema.Items != nil {
		lines = append(lines, describe(path+"[]", schema.Items)...)
	}
	return lines
}
