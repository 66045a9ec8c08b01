package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
)

const minTokenLength = 16

// parseListen returns an address for [net.Listen]. Without a host it is loopback.
func parseListen(s string) (string, error) {
	address := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(s), "http://"), "/")
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || (port != "0" && !isPort(port)) {
		return "", fmt.Errorf("%q is neither a port nor an address such as 127.0.0.1:8091", s)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// parseHost returns the name in a host, which may come with a scheme and a port.
func parseHost(s string) (string, error) {
	_, rest, hasScheme := strings.Cut(s, "://")
	if !hasScheme {
		rest = s
	}
	u, err := url.Parse("//" + rest)
	if err != nil || u.Hostname() == "" || strings.Contains(s, "*") {
		return "", fmt.Errorf("%q is not a host name such as signal.example.org", s)
	}
	return strings.ToLower(u.Hostname()), nil
}

// Hosts returns the names under which serve may be reached.
func (c Config) Hosts() []string {
	own, _, _ := net.SplitHostPort(c.Listen) // parseListen has checked it
	return append([]string{own}, c.HTTPHosts...)
}

// Token returns the token of the settings, or "" if they have none. Only serve
// reads the file, since systemd shows a credential to no other process.
func (c Config) Token() (string, error) {
	token, source := c.HTTPToken, "SIGNAL_HTTP_TOKEN"
	switch {
	case c.HTTPTokenFile == "" && token == "":
		return "", nil
	case c.HTTPTokenFile != "" && token != "":
		return "", errors.New("SIGNAL_HTTP_TOKEN and SIGNAL_HTTP_TOKEN_FILE are both set; keep one")
	case c.HTTPTokenFile != "":
		content, err := os.ReadFile(c.HTTPTokenFile)
		if err != nil {
			return "", fmt.Errorf("SIGNAL_HTTP_TOKEN_FILE: %w", err)
		}
		token, source = trim(string(content)), "SIGNAL_HTTP_TOKEN_FILE"
	}
	if len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s: a token is %d or more ASCII characters, without spaces; "+
			"`signal-mcpl token create <name>` makes one", source, minTokenLength)
	}
	return token, nil
}
