package signalsim

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

func (d *Daemon) handler(p *process) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !d.enter(p) {
			panic(http.ErrAbortHandler)
		}
		defer p.work.Done()
		path, prefixed := strings.CutPrefix(r.URL.Path, d.opts.PathPrefix)
		switch {
		case !prefixed:
			notFound(w)
		case d.opts.RESTContainer:
			serveRESTContainer(w, r, path)
		case strings.HasPrefix(path, "/api/v1/check"):
			fits(w, r, path, "/api/v1/check", http.MethodGet)
		case strings.HasPrefix(path, "/api/v1/rpc"):
			if d.allowsHost(w, r) && fits(w, r, path, "/api/v1/rpc", http.MethodPost) {
				d.serveRPC(p, w, r)
			}
		case strings.HasPrefix(path, "/api/v1/events"):
			if d.allowsHost(w, r) && fits(w, r, path, "/api/v1/events", http.MethodGet) {
				d.serveEvents(p, w, r)
			}
		default:
			notFound(w)
		}
	})
}

// enter counts a request as the process's work, unless the process is stopping.
func (d *Daemon) enter(p *process) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.process != p {
		return false
	}
	p.work.Add(1)
	return true
}

// fits answers a request that has the wrong path or method for its endpoint.
func fits(w http.ResponseWriter, r *http.Request, path, endpoint, method string) bool {
	switch {
	case path != endpoint:
		w.WriteHeader(http.StatusNotFound)
	case r.Method != method:
		w.WriteHeader(http.StatusMethodNotAllowed)
	default:
		return true
	}
	return false
}

func notFound(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html")
	w.WriteHeader(http.StatusNotFound)
	_, _ = io.WriteString(w, "<h1>404 Not Found</h1>No context found for request")
}

func serveRESTContainer(w http.ResponseWriter, r *http.Request, path string) {
	if path != "/v1/about" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_, _ = io.WriteString(w, `{"versions":["v1","v2"],"build":2,"mode":"json-rpc"}`)
}

// allowsHost answers a request whose Host header the daemon doesn't take for its own.
func (d *Daemon) allowsHost(w http.ResponseWriter, r *http.Request) bool {
	bindHost, _, _ := net.SplitHostPort(d.opts.Addr)
	_, port, _ := net.SplitHostPort(d.addr)
	if d.olderThan("0.14.4") || (net.ParseIP(bindHost).IsUnspecified() && !d.olderThan("0.14.5")) {
		return true
	}
	asked := url.URL{Host: strings.ToLower(r.Host)}
	if slices.Contains([]string{"localhost", "127.0.0.1", "::1", bindHost}, asked.Hostname()) &&
		(asked.Port() == "" || asked.Port() == port) {
		return true
	}
	w.WriteHeader(http.StatusMisdirectedRequest)
	return false
}

// accountParameter reads ?account=, in which a bare plus became a space before 0.14.6.
func (d *Daemon) accountParameter(r *http.Request) string {
	name := r.URL.Query().Get("account")
	if d.olderThan("0.14.6") {
		return name
	}
	return strings.ReplaceAll(name, " ", "+")
}

func (d *Daemon) olderThan(release string) bool {
	return slices.Compare(versionNumbers(d.opts.Version), versionNumbers(release)) < 0
}

func versionNumbers(version string) []int {
	numbers := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2]) // what can't be read counts as zero
	return numbers
}
