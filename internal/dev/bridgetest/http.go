package bridgetest

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

// The last MCP revision with sessions, and the first without.
const (
	WithSessions    = "2025-11-25"
	WithoutSessions = "2026-07-28"
)

// An HTTPReply is a whole HTTP response.
type HTTPReply struct {
	Status int
	Header http.Header
	Body   string
}

// Request prepares a request with the headers that every MCP client sends.
func (s *HTTPServer) Request(ctx context.Context, method, path, token, body string) *http.Request {
	s.T.Helper()
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.Address+path, strings.NewReader(body))
	require.NoError(s.T, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return request
}

// Open returns a response's status and headers, and its body unread.
func (s *HTTPServer) Open(request *http.Request) (HTTPReply, io.ReadCloser) {
	s.T.Helper()
	request.Close = true
	response, err := s.httpClient.Do(request)
	require.NoError(s.T, err)
	s.T.Cleanup(func() { response.Body.Close() })
	return HTTPReply{Status: response.StatusCode, Header: response.Header}, response.Body
}

func (s *HTTPServer) Do(request *http.Request) HTTPReply {
	s.T.Helper()
	reply, body := s.Open(request)
	content, err := io.ReadAll(body)
	require.NoError(s.T, err)
	reply.Body = string(content)
	return reply
}

// Abandon makes a request that is going to be cancelled.
func (s *HTTPServer) Abandon(request *http.Request) {
	if response, err := s.httpClient.Do(request); err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // until it is cancelled
		_ = response.Body.Close()
	}
}

func (s *HTTPServer) Get(path, token string) HTTPReply {
	s.T.Helper()
	return s.Do(s.Request(s.Ctx, http.MethodGet, path, token, ""))
}

const InitializeRequest = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + WithSessions +
	`","capabilities":{},"clientInfo":{"name":"by-hand","version":"1"}}}`

// A RawSession is an MCP session whose HTTP requests the test makes itself.
type RawSession struct {
	*HTTPServer
	Token, ID string
}

func (s *HTTPServer) RawSession(token string) RawSession {
	s.T.Helper()
	welcome := s.Do(s.Request(s.Ctx, http.MethodPost, "/mcp", token, InitializeRequest))
	require.Equal(s.T, http.StatusOK, welcome.Status, welcome.Body)
	session := RawSession{s, token, welcome.Header.Get("Mcp-Session-Id")}
	require.Equal(s.T, http.StatusAccepted, session.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`).Status)
	return session
}

func (r RawSession) NewSessionRequest(ctx context.Context, method, body string) *http.Request {
	request := r.Request(ctx, method, "/mcp", r.Token, body)
	request.Header.Set("Mcp-Session-Id", r.ID)
	return request
}

func (r RawSession) Send(body string) HTTPReply {
	r.T.Helper()
	return r.Do(r.NewSessionRequest(r.Ctx, http.MethodPost, body))
}

// An SdkClient is the MCP SDK's own client.
type SdkClient struct {
	*World
	Session *mcp.ClientSession
	// progress gets a value when a progress notification has come.
	progress chan struct{}
}

func (w *World) ConnectSDK(transport mcp.Transport, revision string) *SdkClient {
	w.T.Helper()
	c := &SdkClient{World: w, progress: make(chan struct{}, 1)}
	client := mcp.NewClient(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) {
			select {
			case c.progress <- struct{}{}:
			default:
			}
		},
	})
	var err error
	c.Session, err = client.Connect(w.Ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	require.NoError(w.T, err)
	w.T.Cleanup(func() { _ = c.Session.Close() }) // the test may have ended the server
	require.Equal(w.T, revision, c.Session.InitializeResult().ProtocolVersion)
	return c
}

// Client connects the SDK's client to a path such as "/mcp?consumer=x".
func (s *HTTPServer) Client(path, token, revision string) *SdkClient {
	s.T.Helper()
	return s.ConnectSDK(&mcp.StreamableClientTransport{
		Endpoint: "http://" + s.Address + path, HTTPClient: &http.Client{Transport: bearer{token, s.httpClient.Transport}}, MaxRetries: -1,
	}, revision)
}

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(request)
}

func (c *SdkClient) ToolNames() []string {
	c.T.Helper()
	list, err := c.Session.ListTools(c.Ctx, nil)
	require.NoError(c.T, err)
	return Each(list.Tools, func(tool *mcp.Tool) string { return tool.Name })
}

// TryTool calls a tool with arguments in JSON, and returns what the model is told.
func (c *SdkClient) TryTool(tool, arguments string) (text string, failed bool) {
	c.T.Helper()
	result, err := c.Session.CallTool(c.Ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	require.NoError(c.T, err)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (c *SdkClient) MustCallTool(tool, arguments string) string {
	c.T.Helper()
	text, failed := c.TryTool(tool, arguments)
	require.False(c.T, failed, text)
	return text
}

// WaitForLease calls signal_wait, and returns the lease and the ids of its messages.
func (c *SdkClient) WaitForLease(arguments string) (lease string, messageIDs []string) {
	c.T.Helper()
	var result WaitResult
	require.NoError(c.T, json.Unmarshal([]byte(c.MustCallTool("signal_wait", arguments)), &result))
	return result.Lease, result.Messages.IDs()
}

// BeginBlockingWait starts a signal_wait, and returns once the server is holding it. The
// channel gets the result, or nil if the call fails.
func (c *SdkClient) BeginBlockingWait(ctx context.Context) <-chan *mcp.CallToolResult {
	c.T.Helper()
	params := &mcp.CallToolParams{Name: "signal_wait", Arguments: json.RawMessage(`{"timeoutSeconds":6}`)}
	params.SetProgressToken("waiting")
	ended := make(chan *mcp.CallToolResult, 1)
	go func() {
		result, _ := c.Session.CallTool(ctx, params)
		ended <- result
	}()
	Receive(c.World, c.progress, "a progress notification")
	return ended
}

func Receive[T any](w *World, from <-chan T, what string) (value T) {
	w.T.Helper()
	select {
	case value = <-from:
	case <-w.Ctx.Done():
		require.FailNow(w.T, "gave up waiting for "+what)
	}
	return value
}
