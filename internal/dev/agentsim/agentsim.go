// Package agentsim is a scripted agent for the tests of `signal-mcpl run`. It speaks
// the Agent Client Protocol by hand, and shares no code with the bridge.
//
// It obeys the words of a prompt that start with "!", in order, and otherwise
// answers "heard " and the prompt. The folder that it is given holds its conversations, and a
// file "prompts" with a line for each prompt. While that folder has a file "login",
// it refuses prompts, and while it has "broken", it exits at once. With "corrupt" it exits
// on loading a conversation, and with "late" it replays one only after saying that it is loaded.
//
//	!say:TEXT        says TEXT
//	!message:TEXT    says TEXT in a message with an id of its own
//	!warn:TEXT       gives TEXT as a notice, or says it to a client that takes none
//	!send:CHAT=TEXT  calls signal_send, and notes the result in the file "results"
//	!tools, !env     says the names of its tools, or its environment
//	!count           says how many prompts the conversation has had
//	!ask             asks for permission, and says which option it got
//	!ask:WHEN        the same, with an empty input in the request, and the real one "before", "after" or "never"
//	!read            asks for a file, and says what came back
//	!child           starts a child that ignores SIGTERM, and notes its id in the file "child"
//	!wait:FILE       waits until that file exists, or the turn is cancelled
//	!hang, !crash, !fail, !quiet
package agentsim

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// Flag makes [Main] run the agent. A folder follows it.
const Flag = "-scripted-agent"

// Main runs the agent and exits, if the process has [Flag]. Call it first in TestMain.
func Main() {
	if len(os.Args) != 3 || os.Args[1] != Flag {
		return
	}
	a := &agent{dir: os.Args[2], responses: make(chan message)}
	if a.has("broken") {
		os.Exit(1)
	}
	fmt.Println("a banner that is not JSON")
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var m message
		must(json.Unmarshal(lines.Bytes(), &m))
		a.handle(m)
	}
	os.Exit(0)
}

type object = map[string]any

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		SessionID  string
		McpServers []mcpServer
		Prompt     []struct{ Text, MimeType string }

		ClientCapabilities struct{ Session struct{ Notices *struct{} } }
	}
	Result, Error json.RawMessage
}

type agent struct {
	dir, session string
	tools        mcpServer
	takesNotices bool
	responses    chan message
	cancelled    atomic.Bool
}

func (a *agent) handle(m message) {
	switch m.Method {
	case "":
		a.responses <- m
	case "initialize":
		a.takesNotices = m.Params.ClientCapabilities.Session.Notices != nil
		capabilities := object{"loadSession": true, "promptCapabilities": object{"image": true}}
		a.write(object{"id": m.ID, "result": object{"protocolVersion": 1, "agentCapabilities": capabilities}})
	case "session/new":
		a.session, a.tools = "session-"+rand.Text(), m.Params.McpServers[0]
		a.write(object{"id": m.ID, "result": object{"sessionId": a.session}})
	case "session/load":
		if a.session, a.tools = m.Params.SessionID, m.Params.McpServers[0]; !a.has(a.session) {
			a.refuse(m, -32002)
			return
		}
		a.load(m)
	case "session/cancel":
		a.cancelled.Store(true)
	case "session/prompt":
		a.cancelled.Store(false)
		go a.prompt(m)
	}
}

func (a *agent) load(m message) {
	if a.has("corrupt") {
		os.Exit(1)
	}
	if loaded := (object{"id": m.ID, "result": nil}); a.has("late") {
		a.write(loaded)
	} else {
		defer a.write(loaded)
	}
	for range 3000 {
		a.say("replayed")
	}
}

// write needs no lock: a line is one write, and a file's writes don't interleave.
func (a *agent) write(m object) {
	m["jsonrpc"] = "2.0"
	must(json.NewEncoder(os.Stdout).Encode(m))
}

func (a *agent) refuse(m message, code int) {
	a.write(object{"id": m.ID, "error": object{"code": code, "message": "refused"}})
}

func (a *agent) update(update object) {
	a.write(object{"method": "session/update", "params": object{"sessionId": a.session, "update": update}})
}

// say sends a text in pieces, as a model does.
func (a *agent) say(text string) {
	for piece := range strings.SplitAfterSeq(text, " ") {
		a.update(object{"sessionUpdate": "agent_message_chunk", "content": object{"type": "text", "text": piece}})
	}
}

// request returns the channel on which the response comes.
func (a *agent) request(method string, params object) <-chan message {
	params["sessionId"] = a.session
	a.write(object{"id": rand.Text(), "method": method, "params": params})
	return a.responses
}

func (a *agent) has(file string) bool {
	_, err := os.Stat(filepath.Join(a.dir, file))
	return err == nil
}

func (a *agent) note(file, line string) {
	f, err := os.OpenFile(filepath.Join(a.dir, file), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(err)
	_, err = f.WriteString(strings.ReplaceAll(line, "\n", " ") + "\n")
	must(err)
	must(f.Close())
}

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "agentsim:", err)
		os.Exit(1)
	}
}
