package e2e

import (
	"bytes"
	"cmp"
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// A setup says how to launch a bridge. The zero value is agent-framework
// accepting everything, with default settings.
type setup struct {
	env    settings
	host   *hostsim.Profile
	script hostsim.Script
}

// A bridge is a running process and the host that is connected to it.
type bridge struct {
	*hostsim.Host
	*world
	setup   setup
	process *hostsim.Process
	stderr  *syncBuffer
	stream  int // The index of its first subscription at the daemon.
}

func (w *world) spawn(env settings, stderr *syncBuffer, args ...string) *hostsim.Process {
	w.t.Helper()
	cmd := w.command(env, args...)
	cmd.Stderr = stderr
	process, err := hostsim.Start(cmd)
	require.NoError(w.t, err)
	return process
}

// connect runs the binary and connects to it. Only this and askToEnd know the transport.
func (w *world) connect(env settings, stderr *syncBuffer) (*hostsim.Process, hostsim.Conn) {
	w.t.Helper()
	if *overWebSocket {
		s := w.listen(env, stderr)
		return s.process, s.dial("token=" + fixedToken)
	}
	process := w.spawn(env, stderr, "--stdio")
	return process, process
}

func askToEnd(process *hostsim.Process) error {
	if *overWebSocket {
		return process.Signal(syscall.SIGTERM)
	}
	return process.CloseInput()
}

// launch runs a bridge and leaves the handshake to the test.
func (w *world) launch(s setup) *bridge {
	w.t.Helper()
	b := &bridge{world: w, setup: s, stderr: &syncBuffer{}, stream: len(w.signal.Streams())}
	var conn hostsim.Conn
	b.process, conn = w.connect(s.env, b.stderr)
	b.attach(conn, hostsim.Options{Profile: *cmp.Or(s.host, &hostsim.AgentFramework), Script: s.script})
	return b
}

// attach puts a host on a connection, and has it judge the bridge when the test ends.
func (b *bridge) attach(conn hostsim.Conn, options hostsim.Options) {
	b.Host = hostsim.New(conn, options)
	b.t.Cleanup(func() {
		if err := b.Close(); !errors.Is(err, net.ErrClosed) {
			assert.NoError(b.t, err)
		}
		assert.Empty(b.t, b.Violations(), "the bridge broke the protocol")
		assert.NotRegexp(b.t, `DATA RACE|goroutine \d+ \[`, b.stderr.String(), "the bridge crashed")
		if b.t.Failed() {
			b.t.Logf("the host was offered %q\nthe bridge logged:\n%s", texts(b.Offered()), b.stderr)
		}
	})
}

// start runs a bridge until it has shaken hands and subscribed. Another call
// starts a second process on the same state.
func (w *world) start(s setup) *bridge {
	w.t.Helper()
	b := w.launch(s)
	require.NoError(w.t, b.Handshake(w.ctx))
	b.awaitStream(nil)
	return b
}

func (b *bridge) awaitStream(matches func(signalsim.Stream) bool) {
	b.t.Helper()
	_, err := b.signal.WaitStream(b.ctx, b.stream, matches)
	require.NoError(b.t, err, "waiting on the bridge's subscription")
}

// stop ends the bridge in good order, and waits until the daemon has noticed.
func (b *bridge) stop() {
	b.t.Helper()
	b.Flush()
	require.NoError(b.t, askToEnd(b.process))
	require.NoError(b.t, b.process.Wait(b.ctx))
	<-b.Disconnected()
	b.awaitStream(dropped)
}

// kill ends the bridge without warning, and waits until the daemon has noticed.
func (b *bridge) kill() {
	b.t.Helper()
	require.NoError(b.t, b.process.Signal(os.Kill))
	require.ErrorAs(b.t, b.process.Wait(b.ctx), new(*exec.ExitError))
	b.awaitStream(dropped)
}

func dropped(stream signalsim.Stream) bool { return stream.Dropped }

// restart stops the bridge and starts another like it.
func (b *bridge) restart() *bridge {
	b.t.Helper()
	b.stop()
	return b.start(b.setup)
}

// until waits for a condition on the host's state.
func (b *bridge) until(what string, done func() bool) {
	b.t.Helper()
	require.NoError(b.t, b.Wait(b.ctx, done), "waiting for %s", what)
}

// await returns the message with a timestamp, once the host has accepted it.
func (b *bridge) await(timestamp int64) hostsim.Delivery {
	b.t.Helper()
	delivery, err := b.WaitAccepted(b.ctx, func(d hostsim.Delivery) bool { return d.MessageID == id(timestamp) })
	require.NoError(b.t, err, "waiting for message %d", timestamp)
	return delivery
}

// awaitCount returns what the host has accepted, once that is at least n messages.
func (b *bridge) awaitCount(n int) []hostsim.Delivery {
	b.t.Helper()
	b.until("more messages", func() bool { return b.AcceptedCount() >= n })
	return b.Accepted()
}

// hear has an event arrive from Signal, and returns the next thing that the host accepts.
func (b *bridge) hear(event signalsim.Event) hostsim.Delivery {
	b.t.Helper()
	before := b.AcceptedCount()
	b.signal.Emit(event)
	return b.awaitCount(before + 1)[before]
}

const sentinel = "sentinel"

// settle sends a last message from Sender A, and returns everything else that
// the host was offered. Messages keep their order, so the rest will never come.
func (b *bridge) settle() []hostsim.Delivery {
	b.t.Helper()
	return b.settleWith(signalsim.Text(senderA, sentinel))
}

// settleWith is settle for a bridge that doesn't hear Sender A directly.
func (b *bridge) settleWith(last signalsim.Message) []hostsim.Delivery {
	b.t.Helper()
	last.Text = sentinel
	b.await(b.signal.Emit(last))
	return slices.DeleteFunc(b.Offered(), func(d hostsim.Delivery) bool {
		return strings.Contains(d.Text(), ": "+sentinel+"\n")
	})
}

// awaitChannel returns a channel's descriptor once it is registered.
func (b *bridge) awaitChannel(channelID string) (channel hostsim.Channel) {
	b.t.Helper()
	b.until("the channel "+channelID, func() (registered bool) {
		channel, registered = b.Channel(channelID)
		return registered
	})
	return channel
}

// listed returns the ids in the answer to channels/list.
func (b *bridge) listed() []string {
	b.t.Helper()
	channels, err := b.ListChannels(b.ctx)
	require.NoError(b.t, err)
	return each(channels, func(c hostsim.Channel) string { return c.ID })
}

// awaitLog waits until the bridge has logged the text.
func (b *bridge) awaitLog(text string) {
	b.t.Helper()
	b.eventually("a log line with "+text, func() bool { return strings.Contains(b.stderr.String(), text) })
}

// call calls a tool that must succeed.
func (b *bridge) call(tool string, arguments any) hostsim.ToolResult {
	b.t.Helper()
	result, err := b.CallTool(b.ctx, tool, arguments)
	require.NoError(b.t, err)
	require.False(b.t, result.IsError, result.Text())
	return result
}

// callFailing calls a tool that must fail, and returns what the model is told.
func (b *bridge) callFailing(tool string, arguments any) string {
	b.t.Helper()
	result, err := b.CallTool(b.ctx, tool, arguments)
	require.NoError(b.t, err)
	require.True(b.t, result.IsError, result.Text())
	require.NotEmpty(b.t, result.Text())
	return result.Text()
}

func (b *bridge) publish(channelID, text string) hostsim.Published {
	b.t.Helper()
	published, err := b.Publish(b.ctx, hostsim.Publication{ChannelID: channelID, Content: hostsim.Text(text)})
	require.NoError(b.t, err)
	return published
}

func each[T, U any](items []T, pick func(T) U) []U {
	picked := make([]U, len(items))
	for i, item := range items {
		picked[i] = pick(item)
	}
	return picked
}

func texts(deliveries []hostsim.Delivery) []string { return each(deliveries, hostsim.Delivery.Text) }

func messageIDs(deliveries []hostsim.Delivery) []string {
	return each(deliveries, func(d hostsim.Delivery) string { return d.MessageID })
}

func ids(timestamps ...int64) []string { return each(timestamps, id) }

// syncBuffer collects a process's output while tests read it.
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
