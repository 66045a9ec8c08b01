package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Guard keeps web pages from using a server through their visitor's browser. The
// Host must be localhost, an IP address or one of the given names, which stops
// DNS rebinding. An Origin, if there is one, must be that same host.
func Guard(names []string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch origin := r.Header.Get("Origin"); {
		case !isOwnHost(r.Host, names):
			refuse(w, "unknown Host; the operator can allow it with SIGNAL_HTTP_HOSTS", http.StatusForbidden)
		case origin != "" && !isOriginOf(origin, r.Host):
			refuse(w, "requests from other origins are refused", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isOwnHost(host string, names []string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	_, err := netip.ParseAddr(name)
	return err == nil || name == "localhost" || slices.Contains(names, name)
}

func isOriginOf(origin, host string) bool {
	parsed, err := url.Parse(origin)
	return err == nil && strings.EqualFold(parsed.Host, host)
}
