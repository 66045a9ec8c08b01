package sandbox

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"reflect"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/hosts/web"
	"signal-mcpl/internal/operator/hostconfig"
)

//go:embed page
var page embed.FS

const (
	// contentPolicy also has the browser refuse any string as markup.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
	// maxGestureBytes holds 24 MiB of files, in base64.
	maxGestureBytes = 33 << 20
	// statePollInterval is how often a stream looks for what nothing announces, such as a host that has left.
	statePollInterval = 250 * time.Millisecond
)

func (s *Sandbox) routes(ctx context.Context) http.Handler {
	files, _ := fs.Sub(page, "page") // the name is valid
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(files))
	routes.HandleFunc("GET /updates", s.serveUpdates)
	routes.HandleFunc("GET /media/{name}", s.serveMedia)
	routes.HandleFunc("POST /gestures", func(w http.ResponseWriter, r *http.Request) { s.serveGesture(ctx, w, r) })
	return web.Guard(nil, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		routes.ServeHTTP(w, r)
	}))
}

// A pageState is all that the page shows apart from the bubbles.
type pageState struct {
	Agent    string `json:"agent"`
	Owner    string `json:"owner"`
	Stranger string `json:"stranger"`
	// Program is the agent that the sandbox itself runs, if any.
	Program string `json:"program,omitempty"`
	// Names are by UUID.
	Names     map[string]string `json:"names"`
	Chats     []chat            `json:"chats"`
	Typing    []channels.ID     `json:"typing,omitempty"`
	Connected bool              `json:"connected"`
	Launch    hostconfig.Launch `json:"launch"`
}

func (s *Sandbox) pageState() pageState {
	names := map[string]string{}
	for _, p := range everybody() {
		names[p.UUID] = p.Name
	}
	return pageState{
		Agent: agent().UUID, Owner: owner().UUID, Stranger: stranger().UUID, Program: s.program, Names: names,
		Chats: s.chats(), Typing: s.chatLog.typing(), Connected: s.daemon.Subscribers() > 0, Launch: s.Launch,
	}
}

// An update holds the bubbles that are new or changed. The first of a stream holds them all.
type update struct {
	State   pageState `json:"scene"` // the released key
	Bubbles []*bubble `json:"bubbles,omitempty"`
}

// serveUpdates uses a WebSocket, since an event stream would hold one of the six connections that a browser's tabs share.
func (s *Sandbox) serveUpdates(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = conn.CloseNow() }() // nobody is left to tell
	ctx := conn.CloseRead(r.Context())
	var (
		last, next update
		revision   int
		changed    <-chan struct{}
	)
	for ; ctx.Err() == nil; last = next {
		next.Bubbles, revision, changed = s.chatLog.since(revision)
		next.State = s.pageState()
		if next.Bubbles != nil || !reflect.DeepEqual(next.State, last.State) {
			if wsjson.Write(ctx, conn, next) != nil {
				return
			}
		}
		async.SleepUnless(ctx, changed, statePollInterval)
	}
}

func (s *Sandbox) serveMedia(w http.ResponseWriter, r *http.Request) {
	media, found := s.chatLog.media(r.PathValue("name"))
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", media.ContentType)
	w.Header().Set("Cache-Control", "private, max-age=3600")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(media.Data))
}

// serveGesture takes the sandbox's context, since an event waits for a bridge beyond its request.
func (s *Sandbox) serveGesture(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	var g gesture
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxGestureBytes)).Decode(&g)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = errors.New("the files are over 24 MiB")
	}
	switch {
	case err != nil:
	case g.Kind == "answer":
		err = s.answer(r.Context(), g)
	default:
		err = s.perform(ctx, g)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
