package mcpl_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"signal-mcpl/internal/hosts/mcpl"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	hello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2024-11-05",` +
		`"clientInfo":{"name":"host","version":"1"},"capabilities":{"experimental":{"mcpl":{"version":"0.5"}}}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	grant       = `{"jsonrpc":"2.0","id":"grant","method":"featureSets/update",` +
		`"params":{"effectiveCapabilities":["tools","pushEvents","channels.*"]}}`
)

// A rawHost writes lines to a connection that has the SDK's server on top.
type rawHost struct {
	t        *testing.T
	conn     *mcpl.Conn
	input    *io.PipeWriter
	received chan []byte
	workers  sync.WaitGroup
}

// Write takes one of the connection's frames.
func (h *rawHost) Write(frame []byte) (int, error) {
	h.received <- bytes.Clone(frame)
	return len(frame), nil
}

// dial returns a host that has yet to shake hands. It has room for so many unread frames.
func dial(t *testing.T, room int) *rawHost {
	t.Helper()
	return dialSharing(t, room, mcpl.NewFrameMemory())
}

func dialSharing(t *testing.T, room int, memory *mcpl.FrameMemory) *rawHost {
	t.Helper()
	lines, input := io.Pipe()
	h := &rawHost{t: t, input: input, received: make(chan []byte, room)}
	h.conn = mcpl.NewConn(mcpl.Lines(lines, h), []mcpl.FeatureSet{
		{Name: "chat.all", Uses: []mcpl.Capability{mcpl.Tools, mcpl.PushEvents, mcpl.Incoming, mcpl.Publish}},
	}, memory)
	mcpl.Handle(h.conn, "channels/publish", mcpl.Publish, func(_ context.Context, params mcpl.PublishParams) mcpl.Work[mcpl.PublishResult] {
		return mcpl.Done(mcpl.PublishResult{Delivered: true, ThreadID: params.ThreadID}, nil)
	})
	server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "nothing"}, func(_ context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		h.conn.ResumeReading(call.ID)
		return nil, nil, nil
	})
	session, err := server.Connect(t.Context(), h.conn, nil)
	require.NoError(t, err)
	t.Cleanup(func() {
		h.conn.Close()
		_ = session.Wait() // it only says that the connection was closed
		h.conn.Wait()
		h.workers.Wait()
	})
	return h
}

// connect returns a host that has granted everything.
func connect(t *testing.T) *rawHost {
	t.Helper()
	h := dial(t, 8)
	h.doHandshake()
	return h
}

func (h *rawHost) doHandshake() {
	h.t.Helper()
	h.say(hello, initialized, grant)
	h.awaitAnswer("grant")
}

// say doesn't wait for the lines to be read, so that a stalled connection fails a test instead of hanging it.
func (h *rawHost) say(lines ...string) {
	h.workers.Go(func() {
		for _, line := range lines {
			fmt.Fprintln(h.input, line)
		}
	})
}

// awaitAnswer reads frames, which must be JSON, and returns the one with the id.
func (h *rawHost) awaitAnswer(id string) string {
	h.t.Helper()
	for giveUp := time.After(10 * time.Second); ; {
		select {
		case line := <-h.received:
			var frame struct{ ID json.RawMessage }
			require.NoError(h.t, json.Unmarshal(line, &frame), "%q", line)
			if string(frame.ID) == `"`+id+`"` {
				return string(line)
			}
		case <-giveUp:
			require.FailNow(h.t, "no answer to "+id)
		}
	}
}

// answerNext answers the next request with a "result" or an "error" member.
func (h *rawHost) answerNext(member string) {
	h.workers.Go(func() {
		var request struct{ ID string }
		_ = json.Unmarshal(<-h.received, &request) // without the id, the call is never answered
		fmt.Fprintf(h.input, `{"jsonrpc":"2.0","id":%q,%s}`+"\n", request.ID, member)
	})
}

// The race detector sees it if the answer to one call touches the next.
func TestAnIDMayBeUsedAgainOnceItIsAnswered(t *testing.T) {
	h := connect(t)
	for range 500 {
		h.say(`{"jsonrpc":"2.0","id":"same","method":"tools/call","params":{"name":"nothing"}}`)
		require.NotContains(t, h.awaitAnswer("same"), `"error"`)
	}
}
