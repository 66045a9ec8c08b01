package bridgetest

import (
	"bytes"
	"cmp"
	"context"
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

// A Setup says how to launch a bridge. The zero value is agent-framework
// accepting everything, with default settings.
type Setup struct {
	Env    Settings
	Host   *hostsim.Profile
	Script hostsim.Script
	// WrapConn, if set, wraps the host's connection.
	WrapConn func(hostsim.Conn) hostsim.Conn
}

// A Bridge is a running instance and the host that is connected to it.
type Bridge struct {
	*hostsim.Host
	*World
	Setup   Setup
	Process Instance
	Stderr  *SyncBuffer
	Stream  int // The index of its first subscription at the daemon.
}

// An Instance is the binary or the app in this process, and the connection to its standard input and output.
type Instance interface {
	hostsim.Conn
	CloseInput() error
	Signal(os.Signal) error
	Wait(context.Context) error
	PID() int
}

// begin runs the command "--stdio" or "serve".
func (w *World) begin(env Settings, stderr *SyncBuffer, command string) Instance {
	w.T.Helper()
	if Binary != "" {
		return w.Spawn(env, stderr, command)
	}
	return w.startApp(env, stderr, command)
}

// connect runs a bridge and connects to it. Only this and Terminate know the transport.
func (w *World) connect(env Settings, stderr *SyncBuffer) (Instance, hostsim.Conn) {
	w.T.Helper()
	if *OverWebSocket {
		s := w.Listen(env, stderr)
		return s.Process, s.Dial("token=" + FixedToken)
	}
	process := w.begin(env, stderr, "--stdio")
	return process, process
}

func Terminate(process Instance) error {
	if *OverWebSocket {
		return process.Signal(syscall.SIGTERM)
	}
	return process.CloseInput()
}

// Launch runs a bridge and leaves the handshake to the test.
func (w *World) Launch(s Setup) *Bridge {
	w.T.Helper()
	b := &Bridge{World: w, Setup: s, Stderr: &SyncBuffer{}, Stream: len(w.Signal.Streams())}
	var conn hostsim.Conn
	b.Process, conn = w.connect(s.Env, b.Stderr)
	if s.WrapConn != nil {
		conn = s.WrapConn(conn)
	}
	b.Attach(conn, hostsim.Options{Profile: *cmp.Or(s.Host, &hostsim.AgentFramework), Script: s.Script})
	return b
}

// Attach puts a host on a connection, and has it judge the bridge when the test ends.
func (b *Bridge) Attach(conn hostsim.Conn, options hostsim.Options) {
	b.Host = hostsim.New(conn, options)
	b.T.Cleanup(func() {
		if err := b.Close(); !errors.Is(err, net.ErrClosed) {
			assert.NoError(b.T, err)
		}
		assert.Empty(b.T, b.Violations(), "the bridge broke the protocol")
		assert.NotRegexp(b.T, `DATA RACE|goroutine \d+ \[`, b.Stderr.String(), "the bridge crashed")
		if b.T.Failed() {
			b.T.Logf("the host was offered %q\nthe bridge logged:\n%s", Texts(b.Offered()), b.Stderr)
		}
	})
}

// Start runs a bridge until it has shaken hands and subscribed. Another call
// starts a second process on the same state.
func (w *World) Start(s Setup) *Bridge {
	w.T.Helper()
	b := w.Launch(s)
	require.NoError(w.T, b.Handshake(w.Ctx))
	b.AwaitStream(nil)
	return b
}

func (b *Bridge) AwaitStream(matches func(signalsim.Stream) bool) {
	b.T.Helper()
	_, err := b.Signal.WaitStream(b.Ctx, b.Stream, matches)
	require.NoError(b.T, err, "waiting on the bridge's subscription")
}

// Stop ends the bridge in good order, and waits until the daemon has noticed.
func (b *Bridge) Stop() {
	b.T.Helper()
	b.Flush()
	require.NoError(b.T, Terminate(b.Process))
	require.NoError(b.T, b.Process.Wait(b.Ctx))
	<-b.Disconnected()
	b.AwaitStream(dropped)
}

// Kill ends the bridge without warning, and waits until the daemon has noticed. It needs the binary.
func (b *Bridge) Kill() {
	b.T.Helper()
	require.NoError(b.T, b.Process.Signal(os.Kill))
	require.ErrorAs(b.T, b.Process.Wait(b.Ctx), new(*exec.ExitError))
	b.AwaitStream(dropped)
}

func dropped(stream signalsim.Stream) bool { return stream.Dropped }

// Restart stops the bridge and starts another like it.
func (b *Bridge) Restart() *Bridge {
	b.T.Helper()
	b.Stop()
	return b.Start(b.Setup)
}

// Until waits for a condition on the host's state.
func (b *Bridge) Until(what string, done func() bool) {
	b.T.Helper()
	require.NoError(b.T, b.Wait(b.Ctx, done), "waiting for %s", what)
}

// Await returns the message with a timestamp, once the host has accepted it.
func (b *Bridge) Await(timestamp int64) hostsim.Delivery {
	b.T.Helper()
	delivery, err := b.WaitAccepted(b.Ctx, func(d hostsim.Delivery) bool { return d.MessageID == ID(timestamp) })
	require.NoError(b.T, err, "waiting for message %d", timestamp)
	return delivery
}

// AwaitCount returns what the host has accepted, once that is at least n messages.
func (b *Bridge) AwaitCount(n int) []hostsim.Delivery {
	b.T.Helper()
	b.Until("more messages", func() bool { return b.AcceptedCount() >= n })
	return b.Accepted()
}

// Hear has an event arrive from Signal, and returns the next thing that the host accepts.
func (b *Bridge) Hear(event signalsim.Event) hostsim.Delivery {
	b.T.Helper()
	before := b.AcceptedCount()
	b.Signal.Emit(event)
	return b.AwaitCount(before + 1)[before]
}

const Sentinel = "sentinel"

// OfferedSoFar sends a last message from Sender A, and returns everything else that
// the host was offered. Messages keep their order, so the rest will never come.
func (b *Bridge) OfferedSoFar() []hostsim.Delivery {
	b.T.Helper()
	return b.OfferedBefore(signalsim.Text(SenderA, Sentinel))
}

// OfferedBefore is settle for a bridge that doesn't hear Sender A directly.
func (b *Bridge) OfferedBefore(last signalsim.Message) []hostsim.Delivery {
	b.T.Helper()
	last.Text = Sentinel
	b.Await(b.Signal.Emit(last))
	return slices.DeleteFunc(b.Offered(), func(d hostsim.Delivery) bool {
		return strings.Contains(d.Text(), ": "+Sentinel+"\n")
	})
}

// AwaitChannel returns a channel's descriptor once it is registered.
func (b *Bridge) AwaitChannel(channelID string) (channel hostsim.Channel) {
	b.T.Helper()
	b.Until("the channel "+channelID, func() (registered bool) {
		channel, registered = b.Channel(channelID)
		return registered
	})
	return channel
}

// Listed returns the ids in the answer to channels/list.
func (b *Bridge) Listed() []string {
	b.T.Helper()
	channels, err := b.ListChannels(b.Ctx)
	require.NoError(b.T, err)
	return Each(channels, func(c hostsim.Channel) string { return c.ID })
}

// AwaitLog waits until the bridge has logged the text.
func (b *Bridge) AwaitLog(text string) {
	b.T.Helper()
	b.Eventually("a log line with "+text, func() bool { return strings.Contains(b.Stderr.String(), text) })
}

// Call calls a tool that must succeed.
func (b *Bridge) Call(tool string, arguments any) hostsim.ToolResult {
	b.T.Helper()
	return b.successOf(b.BeginTool(tool, arguments))
}

func (b *Bridge) successOf(call hostsim.ToolCall) hostsim.ToolResult {
	b.T.Helper()
	result, err := call.Result(b.Ctx)
	require.NoError(b.T, err)
	require.False(b.T, result.IsError, result.Text())
	return result
}

// CallFailing calls a tool that must fail, and returns what the model is told.
func (b *Bridge) CallFailing(tool string, arguments any) string {
	b.T.Helper()
	return b.FailureOf(b.BeginTool(tool, arguments))
}

func (b *Bridge) MustPublish(channelID, text string) hostsim.Published {
	b.T.Helper()
	published, err := b.Publish(b.Ctx, hostsim.PublishParams{ChannelID: channelID, Content: hostsim.Text(text)})
	require.NoError(b.T, err)
	return published
}

func Each[T, U any](items []T, pick func(T) U) []U {
	picked := make([]U, len(items))
	for i, item := range items {
		picked[i] = pick(item)
	}
	return picked
}

func Texts(deliveries []hostsim.Delivery) []string { return Each(deliveries, hostsim.Delivery.Text) }

func MessageIDs(deliveries []hostsim.Delivery) []string {
	return Each(deliveries, func(d hostsim.Delivery) string { return d.MessageID })
}

func IDs(timestamps ...int64) []string { return Each(timestamps, ID) }

// SyncBuffer collects a process's output while tests read it.
type SyncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (s *SyncBuffer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buffer.Write(p)
}

func (s *SyncBuffer) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buffer.String()
}
