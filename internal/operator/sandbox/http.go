package sandbox

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"reflect"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/hosts/web"
)

//go:embed page
var page embed.FS

const (
	// contentPolicy also has the browser refuse any string as markup.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
	// maxGestureBytes holds 24 MiB of files, in base64.
	maxGestureBytes = 33 << 20
	// statePollInterval is how often a stream looks for what nothing announces, such as a host that has left.
	statePollInterval = 250 * time.Millisecond
)

func (s *Sandbox) routes() http.Handler {
	files, _ := fs.Sub(page, "page") // the name is valid
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(files))
	routes.HandleFunc("GET /updates", s.serveUpdates)
	routes.HandleFunc("GET /pictures/{name}", s.servePicture)
	routes.HandleFunc("POST /gestures", s.serveGesture)
	return web.Guard(nil, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		routes.ServeHTTP(w, r)
	}))
}

// A pageState is all that the page shows apart from the bubbles.
type pageState struct {
	Agent string `json:"agent"`
	// Names are by UUID.
	Names     map[string]string `json:"names"`
	Chats     []chat            `json:"chats"`
	Typing    []channels.ID     `json:"typing,omitempty"`
	Connected bool              `json:"connected"`
	Launch    Launch            `json:"launch"`
}

func (s *Sandbox) pageState() pageState {
	names := map[string]string{}
	for _, p := range everybody() {
		names[p.UUID] = p.Name
	}
	return pageState{agent().UUID, names, s.chats(), s.chatLog.typing(), s.daemon.Subscribers() > 0, s.launch}
}

// An update holds the bubbles that are new or changed. The first of a stream holds them all.
type update struct {
	State   pageState `json:"scene"`
	Bubbles []*bubble `json:"bubbles,omitempty"`
}

func (s *Sandbox) serveUpdates(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	var (
		last, next update
		revision   int
		changed    <-chan struct{}
	)
	for ; r.Context().Err() == nil; last = next {
		next.Bubbles, revision, changed = s.chatLog.since(revision)
		next.State = s.pageState()
		if next.Bubbles != nil || !reflect.DeepEqual(next.State, last.State) {
			data, _ := json.Marshal(next) // an update always encodes
			fmt.Fprintf(w, "retry: 1000\ndata: %s\n\n", data)
			_ = http.NewResponseController(w).Flush() // a failure ends the request's context
		}
		select {
		case <-changed:
		case <-time.After(statePollInterval):
		}
	}
}

func (s *Sandbox) servePicture(w http.ResponseWriter, r *http.Request) {
	picture, found := s.chatLog.picture(r.PathValue("name"))
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", picture.ContentType)
	w.Header().Set("Cache-Control", "private, max-age=3600")
	_, _ = w.Write(picture.Data) // the browser has left
}

func (s *Sandbox) serveGesture(w http.ResponseWriter, r *http.Request) {
	var g gesture
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxGestureBytes)).Decode(&g)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = errors.New("the files are over 24 MiB")
	}
	if err == nil {
		err = s.perform(g)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
