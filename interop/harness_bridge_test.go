package interop

import (
	"bytes"
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
)

// settings are environment variables.
type settings map[string]string

// arguments are those of a tool or of the daemon's method.
type arguments map[string]any

// command prepares the binary with nothing of the developer's own environment.
func (w *world) command(overrides settings, args ...string) *exec.Cmd {
	env := maps.Clone(w.env)
	maps.Copy(env, overrides)
	cmd := exec.CommandContext(w.ctx, binary, args...)
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// run runs a command that must succeed, and returns all that it printed.
func (w *world) run(args ...string) string {
	w.t.Helper()
	output, err := w.command(nil, args...).CombinedOutput()
	require.NoError(w.t, err, "%s", output)
	return string(output)
}

type finding struct{ Check, Status, Message, Fix string }

// doctor returns the checks that fail. The version check is left out if it fails for the real daemon's age.
func (w *world) doctor() []finding {
	w.t.Helper()
	output, err := w.command(nil, "doctor", "--json").Output()
	var report struct{ Findings []finding }
	require.NoError(w.t, json.Unmarshal(output, &report), "doctor ended with %v", err)
	require.NotEmpty(w.t, report.Findings)
	return slices.DeleteFunc(report.Findings, func(f finding) bool {
		return f.Status != "fail" || f.Check == "version" && strings.Contains(f.Message, "0.13.19")
	})
}

// An agent is an MCPL host with a running bridge.
type agent struct {
	*hostsim.Host
	w *world
}

// startAgent runs signal-mcpl --stdio under a host that accepts everything.
func (w *world) startAgent(overrides settings) *agent {
	w.t.Helper()
	return w.connect(w.command(overrides, "--stdio"))
}

func (w *world) connect(cmd *exec.Cmd) *agent {
	w.t.Helper()
	var stderr syncBuffer
	cmd.Stderr = &stderr
	process, err := hostsim.Start(cmd)
	require.NoError(w.t, err)
	a := &agent{Host: hostsim.New(process, hostsim.Options{Profile: hostsim.AgentFramework}), w: w}
	w.t.Cleanup(func() {
		assert.NoError(w.t, a.Close())
		assert.Empty(w.t, a.Violations(), "the bridge broke the protocol")
		if w.t.Failed() {
			w.t.Logf("the agent heard %q\nthe bridge logged:\n%s", a.heard(), &stderr)
		}
	})
	require.NoError(w.t, a.Handshake(w.ctx))
	return a
}

// await returns the message with a timestamp, once the agent has it.
func (a *agent) await(timestamp int64) hostsim.Delivery {
	a.w.t.Helper()
	return a.awaitMatch("message "+id(timestamp), func(d hostsim.Delivery) bool { return d.MessageID == id(timestamp) })
}

// awaitTag returns the first message with a tag.
func (a *agent) awaitTag(tag string) hostsim.Delivery {
	a.w.t.Helper()
	return a.awaitMatch(tag, func(d hostsim.Delivery) bool { return slices.Contains(d.Tags, tag) })
}

// awaitText waits for a message that holds the text.
func (a *agent) awaitText(text string) {
	a.w.t.Helper()
	a.awaitMatch(text, func(d hostsim.Delivery) bool { return strings.Contains(d.Text(), text) })
}

func (a *agent) awaitMatch(what string, matches func(hostsim.Delivery) bool) hostsim.Delivery {
	a.w.t.Helper()
	delivery, err := a.WaitAccepted(a.w.ctx, matches)
	require.NoError(a.w.t, err, "waiting for %s", what)
	return delivery
}

// hear has somebody write to the account, and returns what the agent gets.
func (a *agent) hear(from person, m message) hostsim.Delivery {
	a.w.t.Helper()
	return a.await(a.w.write(from, m))
}

// heard lists the texts that the agent has got so far.
func (a *agent) heard() []string { return each(a.Accepted(), hostsim.Delivery.Text) }

// publish says something in a channel, and returns the message's timestamp.
func (a *agent) publish(channelID, text string) int64 {
	a.w.t.Helper()
	published, err := a.Publish(a.w.ctx, hostsim.PublishParams{ChannelID: channelID, Content: hostsim.Text(text)})
	require.NoError(a.w.t, err)
	require.True(a.w.t, published.Delivered && !published.Partial, published.Reason)
	return a.w.timestamp(published.MessageID)
}

func (w *world) timestamp(messageID string) int64 {
	w.t.Helper()
	timestamp, err := strconv.ParseInt(messageID, 10, 64)
	require.NoError(w.t, err)
	return timestamp
}

// call calls a tool that must succeed.
func (a *agent) call(tool string, args arguments) hostsim.ToolResult {
	a.w.t.Helper()
	result, err := a.CallTool(a.w.ctx, tool, args)
	require.NoError(a.w.t, err)
	require.False(a.w.t, result.IsError, result.Text())
	return result
}

// sendFailing makes a send that must fail, and returns what the model is told.
func (a *agent) sendFailing(args arguments) string {
	a.w.t.Helper()
	result, err := a.CallTool(a.w.ctx, "signal_send", args)
	require.NoError(a.w.t, err)
	require.True(a.w.t, result.IsError, result.Text())
	return result.Text()
}

// act calls a tool that must send something whole, and returns the timestamp of the message that it made or changed.
func (a *agent) act(tool string, args arguments) int64 {
	a.w.t.Helper()
	result := a.call(tool, args)
	var sent struct{ Status, MessageID string }
	require.NoError(a.w.t, result.Decode(&sent))
	require.Equal(a.w.t, "sent", sent.Status, result.Text())
	return a.w.timestamp(sent.MessageID)
}

// history lists the texts in a chat's history.
func (a *agent) history(channelID string) []string {
	a.w.t.Helper()
	type entry struct{ Text string }
	var page struct{ Messages []entry }
	require.NoError(a.w.t, a.call("signal_read_messages", arguments{"channelId": channelID}).Decode(&page))
	return each(page.Messages, func(e entry) string { return e.Text })
}

// syncBuffer collects a process's output while a test reads it.
type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (s *syncBuffer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buffer.Write(p)
}

func (s *syncBuffer) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buffer.String()
}
