package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"signal-mcpl/internal/hosts/mcpl"
)

const (
	maxSessions = 200
	// sessionIdle is how long a session outlives its last request or stream.
	sessionIdle = 30 * time.Minute
)

// An Endpoint serves Streamable HTTP. Revisions with a handshake get a session,
// and later ones an agent for each request. A session can be reached only through
// the endpoint that began it.
type Endpoint struct {
	lifetime            context.Context
	stateful, stateless http.Handler
	running             *sync.WaitGroup

	mu       sync.Mutex
	sessions map[string]*httpSession
}

// NewEndpoint returns an endpoint whose sessions end with ctx. Each counts in running until it has ended.
func NewEndpoint(ctx context.Context, running *sync.WaitGroup) *Endpoint {
	serverOf := func(r *http.Request) *mcp.Server { return sessionOf(r.Context()).server }
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(serverOf, &mcp.StreamableHTTPOptions{
			Stateless: stateless, MaxRequestBodyBytes: mcpl.MaxFrameBytes,
			DisableLocalhostProtection: true, // the caller checks Host, and knows of proxies
			OnRequestSummary: func(ctx context.Context, request mcp.StreamableHTTPRequestSummary) {
				if request.Method == "tools/call" {
					sessionOf(ctx).expect(ctx, request.RequestID)
				}
			},
		})
	}
	return &Endpoint{
		lifetime: ctx, running: running, stateful: handler(false), stateless: handler(true), sessions: map[string]*httpSession{},
	}
}

// Serve answers a request. The options count only if it begins a session.
func (e *Endpoint) Serve(w http.ResponseWriter, r *http.Request, options Options) {
	r, reservation := checkBody(w, r, options.Memory)
	if r == nil {
		return
	}
	defer reservation.Release()
	if r.Header.Get("Mcp-Protocol-Version") >= firstSessionless {
		options.Agent.Detached = true
		s := newHTTPSession(e.lifetime, options)
		defer s.end()
		s.serve(e.stateless, w, r)
		return
	}
	id := r.Header.Get("Mcp-Session-Id")
	switch s := e.session(id, options); {
	case s != nil:
		s.serve(e.stateful, w, r)
	case id != "":
		http.Error(w, "session not found", http.StatusNotFound)
	default:
		http.Error(w, "too many sessions", http.StatusServiceUnavailable)
	}
}

// session finds a session or, given no id, begins one.
func (e *Endpoint) session(id string, options Options) *httpSession {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := e.sessions[id]; s != nil && s.lifetime.Err() == nil {
		return s
	}
	if id != "" || (len(e.sessions) >= maxSessions && !e.evict()) {
		return nil
	}
	s := newHTTPSession(e.lifetime, options)
	e.sessions[s.id] = s
	e.running.Go(func() {
		<-s.lifetime.Done()
		e.mu.Lock()
		delete(e.sessions, s.id)
		e.mu.Unlock()
		s.end()
	})
	return s
}

// evict ends the session that has been idle longest, since many hosts leave without a DELETE.
func (e *Endpoint) evict() bool {
	var oldest *httpSession
	var oldestSince time.Time
	for _, s := range e.sessions {
		if since, idle := s.idleSince(); idle && (oldest == nil || since.Before(oldestSince)) {
			oldest, oldestSince = s, since
		}
	}
	if oldest != nil {
		oldest.cancel()
		delete(e.sessions, oldest.id)
	}
	return oldest != nil
}
