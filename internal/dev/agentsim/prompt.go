package agentsim

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func (a *agent) prompt(m message) {
	if a.has("login") {
		a.refuse(m, -32000)
		return
	}
	var text string
	for _, block := range m.Params.Prompt {
		text += block.Text + block.MimeType + " "
	}
	a.note(a.session, "prompt")
	a.note("prompts", text)
	a.update(object{"sessionUpdate": "agent_thought_chunk", "content": object{"type": "text", "text": "a thought"}})
	if !strings.Contains(text, " !") {
		a.say("heard " + text)
	}
	for word := range strings.FieldsSeq(text) {
		if word == "!fail" {
			a.refuse(m, -32603)
			return
		}
		verb, argument, _ := strings.Cut(word, ":")
		a.runDirective(verb, argument)
	}
	reason := "end_turn"
	if a.cancelled.Load() {
		reason = "cancelled"
	}
	a.write(object{"id": m.ID, "result": object{"stopReason": reason}})
}

func (a *agent) runDirective(verb, argument string) {
	switch verb {
	case "!say":
		a.say(argument)
	case "!message":
		id := rand.Text()
		for _, letter := range argument {
			a.update(object{"sessionUpdate": "agent_message_chunk", "messageId": id, "content": object{"type": "text", "text": string(letter)}})
		}
	case "!warn":
		if a.takesNotices {
			a.update(object{"sessionUpdate": "notice", "severity": "warning", "title": argument})
		} else {
			a.say(argument)
		}
	case "!send":
		chat, text, _ := strings.Cut(argument, "=")
		a.update(object{"sessionUpdate": "tool_call", "toolCallId": "send", "title": "signal_send"})
		a.note("results", a.tools.send(chat, text))
	case "!tools":
		a.say(a.tools.names())
	case "!env":
		a.say(strings.Join(os.Environ(), " "))
	case "!count":
		prompts, err := os.ReadFile(filepath.Join(a.dir, a.session))
		must(err)
		a.say("count " + strconv.Itoa(strings.Count(string(prompts), "\n")))
	case "!ask":
		a.say("got " + a.askPermission(argument))
	case "!read":
		response := <-a.request("fs/read_text_file", object{"path": filepath.Join(a.dir, "prompts")})
		a.say(string(response.Result) + string(response.Error))
	case "!child":
		child := exec.CommandContext(context.Background(), "sh", "-c", "trap '' TERM; sleep 60")
		must(child.Start())
		a.note("child", strconv.Itoa(child.Process.Pid))
	case "!wait":
		for !a.has(argument) && !a.cancelled.Load() {
			time.Sleep(5 * time.Millisecond)
		}
	case "!hang":
		time.Sleep(time.Hour)
	case "!crash":
		os.Exit(3)
	}
}

func (a *agent) askPermission(when string) string {
	a.update(object{"sessionUpdate": "tool_call", "toolCallId": "1", "title": "Delete files", "rawInput": object{}})
	input := object{"sessionUpdate": "tool_call_update", "toolCallId": "1", "rawInput": object{"folder": "drafts"}}
	if when == "" || when == "before" {
		a.update(input)
	}
	call := object{"toolCallId": "1"}
	if when != "" {
		call["rawInput"] = object{}
	}
	var options []object
	for _, kind := range []string{"allow_always", "allow_once", "reject_always", "reject_once"} {
		options = append(options, object{"optionId": strings.ReplaceAll(kind, "_", "-"), "name": kind, "kind": kind})
	}
	response := a.request("session/request_permission", object{"toolCall": call, "options": options})
	if when == "after" {
		time.Sleep(50 * time.Millisecond) // so that the client takes up the request first
		a.update(input)
	}
	var result struct{ Outcome struct{ OptionID string } }
	must(json.Unmarshal((<-response).Result, &result))
	return result.Outcome.OptionID
}

type mcpServer struct {
	Command string
	Args    []string
	Env     []struct{ Name, Value string }
}

func (s mcpServer) connect() *mcp.ClientSession {
	cmd := exec.CommandContext(context.Background(), s.Command, s.Args...)
	for _, variable := range s.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agentsim"}, nil).Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, nil)
	must(err)
	return session
}

func (s mcpServer) send(chat, text string) string {
	session := s.connect()
	defer session.Close()
	result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: "signal_send", Arguments: object{"recipient": chat, "message": text}})
	must(err)
	content, err := json.Marshal(result.Content)
	must(err)
	return string(content)
}

func (s mcpServer) names() (names string) {
	session := s.connect()
	defer session.Close()
	for tool, err := range session.Tools(context.Background(), nil) {
		must(err)
		names += tool.Name + " "
	}
	return names
}
