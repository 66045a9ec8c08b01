package server

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An httpSession is a host's run of HTTP requests.
type httpSession struct {
	*session
	id       string
	lifetime context.Context
	cancel   context.CancelFunc
	idle     *time.Timer

	mu       sync.Mutex
	requests int
	lastUsed time.Time
	// callers holds the HTTP request's context for each tool call that has yet to begin.
	callers map[jsonrpc.ID]context.Context
}

func newHTTPSession(ctx context.Context, options Options) *httpSession {
	s := &httpSession{id: rand.Text(), lastUsed: time.Now(), callers: map[jsonrpc.ID]context.Context{}}
	s.lifetime, s.cancel = context.WithCancel(ctx)
	s.idle = time.AfterFunc(sessionIdle, s.cancel)
	s.session = newSession(options, s, mcp.ServerOptions{
		GetSessionID: func() string { return s.id },
		// What is listed depends on the token.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	s.server.AddReceivingMiddleware(s.whileAlive)
	return s
}

// whileAlive ends requests with their session, where the SDK would let them run on.
func (s *httpSession) whileAlive(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if s.lifetime.Err() != nil {
			return nil, errors.New("the session has ended")
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.lifetime, cancel)()
		return next(ctx, method, request)
	}
}

// errAnswered ends the context of an HTTP request whose caller stayed for the answer.
var errAnswered = errors.New("the request was answered")

type sessionKey struct{}

func sessionOf(ctx context.Context) *httpSession { return ctx.Value(sessionKey{}).(*httpSession) }

func (s *httpSession) serve(sdk http.Handler, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancelCause(context.WithValue(r.Context(), sessionKey{}, s))
	defer cancel(errAnswered)
	defer context.AfterFunc(s.lifetime, func() { cancel(nil) })()
	if r.Method == http.MethodDelete && s.isConnected() {
		s.cancel()
		w.WriteHeader(http.StatusNoContent)
		return
	}
	s.count(1)
	defer s.count(-1)
	sdk.ServeHTTP(w, r.WithContext(ctx))
	switch {
	case !s.isConnected():
		s.cancel()
	case r.Method == http.MethodGet && r.Context().Err() != nil:
		// The end of its GET stream is the only sign that a host has died.
		_, _ = s.agent.Release("") // otherwise its leases expire
	}
}

func (s *httpSession) count(requests int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastUsed = time.Now()
	if s.requests += requests; s.requests == 0 {
		s.idle.Reset(sessionIdle)
	} else {
		s.idle.Stop()
	}
}

func (s *httpSession) idleSince() (_ time.Time, idle bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastUsed, s.requests == 0
}

func (s *httpSession) end() {
	s.cancel()
	s.idle.Stop()
	for sdk := range s.server.Sessions() {
		_ = sdk.Close() // the host has gone, or is being left
	}
	s.close()
}

func (s *httpSession) expect(caller context.Context, call jsonrpc.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.callers[call] = caller
	// A call that was refused never begins, and its context holds its arguments.
	context.AfterFunc(caller, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.callers[call] == caller && errors.Is(context.Cause(caller), errAnswered) {
			delete(s.callers, call)
		}
	})
}

func (s *httpSession) begin(call jsonrpc.ID) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if caller, alone := s.callers[call]; alone {
		delete(s.callers, call)
		return caller
	}
	return s.lifetime // it came in a batch
}

func (*httpSession) pushed() bool       { return false }
func (*httpSession) toolsAllowed() bool { return true }
func (*httpSession) amend(mcp.Result)   {}
