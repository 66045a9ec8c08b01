// Package web serves hosts over the network: MCP on Streamable HTTP, MCPL on a
// WebSocket, and a health check and metrics for the operator. Everything but the
// health check needs a bearer token.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"go.mau.fi/util/exsync"
	"golang.org/x/net/netutil"
	"golang.org/x/sync/errgroup"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/health"
	"signal-mcpl/internal/hosts/server"
)

const (
	maxConnections = 512
	// maxRequests are served at once for each token, WebSockets and streams included.
	maxRequests = 128
	headerTime  = 10 * time.Second
	idleTime    = time.Minute
)

// Tests shorten these.
var (
	// bodyTime limits the reading of a request, and not its answer.
	bodyTime = time.Minute
	// A host that vanishes without closing its socket would keep its consumer, so it is pinged.
	pingEvery, pongTime = 30 * time.Second, time.Minute
)

// Options say whom to serve, and how.
type Options struct {
	Server server.Options
	// Token, unless empty, works beside the created ones, and has no limits.
	Token string
	// Hosts are names that the server is reached by, besides localhost and IP addresses.
	Hosts []string
}

// A Server is the routes of one process.
type Server struct {
	options Options
	auth    *authenticator
	// sockets has the consumer of each open socket.
	sockets *exsync.Map[*websocket.Conn, string]
}

// errNoToken is for a server that nobody could use.
var errNoToken = errors.New("refusing to listen without a token: " +
	"set SIGNAL_HTTP_TOKEN or SIGNAL_HTTP_TOKEN_FILE, or run `signal-mcpl token create <name>`")

// New returns a server. It fails if there is no token, or the tokens can't be read.
func New(options Options) (*Server, error) {
	auth := newAuthenticator(options.Server.Tools.Core.DB, options.Token)
	tokens, err := auth.tokens()
	if err == nil && len(tokens) == 0 {
		err = errNoToken
	}
	return &Server{options: options, auth: auth, sockets: exsync.NewMap[*websocket.Conn, string]()}, err
}

// Serve serves until ctx ends, and then waits for its connections to end.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	serving, ctx := errgroup.WithContext(ctx)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", s.health)
	routes.Handle("GET /metrics", s.authorized(ctx, s.metrics))
	routes.Handle("GET /mcpl", s.authorized(ctx, s.socket))
	routes.Handle("/mcp", s.authorized(ctx, func(w http.ResponseWriter, r *http.Request, t *activeToken) {
		t.endpoint.Serve(w, r, s.serverOptions(r, t))
	}))
	httpServer := &http.Server{
		Handler: Guard(s.options.Hosts, routes), MaxHeaderBytes: 16 << 10,
		ReadHeaderTimeout: headerTime, ReadTimeout: bodyTime, IdleTimeout: idleTime,
	}
	serving.Go(func() error { return httpServer.Serve(netutil.LimitListener(listener, maxConnections)) })
	s.auth.watch(ctx)
	_ = httpServer.Close() // Serve reports what matters
	s.auth.running.Wait()
	if err := serving.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// authorized lets through requests with a token, for as long as that token is valid.
func (s *Server) authorized(lifetime context.Context, handle func(http.ResponseWriter, *http.Request, *activeToken)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t, err := s.auth.acquire(lifetime, bearer(r))
		switch {
		case errors.Is(err, errBadToken):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, err.Error(), http.StatusUnauthorized)
		case err != nil:
			refuse(w, err.Error(), http.StatusServiceUnavailable)
		default:
			defer s.auth.release(t)
			handle(w, r, t)
		}
	})
}

// refuse also hangs up, so that strangers hold none of the connections.
func refuse(w http.ResponseWriter, why string, status int) {
	w.Header().Set("Connection", "close")
	http.Error(w, why, status)
}

func bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	// URLs end up in proxies' logs, but MCPL hosts put the token there.
	if r.URL.Path == "/mcpl" {
		return r.URL.Query().Get("token")
	}
	return ""
}

func (s *Server) serverOptions(r *http.Request, t *activeToken) server.Options {
	options, chosen := s.options.Server, channels.OneLine(r.URL.Query().Get("consumer"), 64)
	options.Agent.Since, options.Agent.Scope = time.Now(), t.scope
	options.Consumer = func(client string) string {
		name := cmp.Or(chosen, s.options.Server.Consumer(client))
		// A limited token must not settle, or skip, what another is waiting for.
		if t.scope.Limited() {
			name += "@" + t.name
		}
		return name
	}
	return options
}

// health needs no token, so it tells nothing but a code.
func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	problems := s.options.Server.Tools.Health.Cached(r.Context()).Problems(health.Viewer{})
	if code, blocked := health.FirstReceiveBlocker(problems); blocked {
		http.Error(w, string(code), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
