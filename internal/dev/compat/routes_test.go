package compat

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const token = "a-token-for-the-tests"

var listening = regexp.MustCompile(`listening address=(\S+)\n`)

// serve starts the serve command, and returns its URL once it is receiving.
func (p *program) serve() (url string) {
	log, err := os.Create(filepath.Join(p.home, "serve.log"))
	require.NoError(p.t, err)
	defer log.Close()
	cmd := p.command("SIGNAL_LISTEN=127.0.0.1:0 SIGNAL_HTTP_TOKEN=" + token + " serve")
	cmd.Stderr = log
	require.NoError(p.t, cmd.Start())
	p.t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it

	require.EventuallyWithT(p.t, func(t *assert.CollectT) {
		text, err := os.ReadFile(log.Name())
		require.NoError(t, err)
		match := listening.FindSubmatch(text)
		require.NotNil(t, match, "%s", text)
		url = "http://" + string(match[1])
		response, err := http.Get(url + "/healthz")
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, http.StatusOK, response.StatusCode, "GET /healthz")
	}, time.Minute, 10*time.Millisecond)
	return url
}

// listRoutes lists the status with which serve answers each kind of request, with the token and without.
func listRoutes(p *program) (lines []string) {
	url := p.serve()
	try := func(route, body string, header http.Header) (session string) {
		method, path, _ := strings.Cut(route, " ")
		for _, credentials := range []struct{ name, header string }{{"no bearer", ""}, {"a bearer", "Bearer " + token}} {
			request, err := http.NewRequestWithContext(p.t.Context(), method, url+path, strings.NewReader(body))
			require.NoError(p.t, err)
			request.Header = header.Clone()
			request.Header.Set("Authorization", credentials.header)
			response, err := http.DefaultClient.Do(request)
			require.NoError(p.t, err)
			require.NoError(p.t, response.Body.Close())
			lines = append(lines, fmt.Sprintf("%s with %s: %d", route, credentials.name, response.StatusCode))
			session = response.Header.Get("Mcp-Session-Id")
		}
		return session
	}

	try("GET /healthz", "", http.Header{})
	try("GET /metrics", "", http.Header{})

	upgrade := http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"},
		"Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="},
	}
	try("GET /mcpl", "", upgrade)
	try("GET /mcpl?token="+token, "", upgrade)

	const initialize = `{"jsonrpc": "2.0", "id": 1, "method": "initialize",
		"params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "compat", "version": "1"}}}`
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	header.Set("Mcp-Session-Id", try("POST /mcp", initialize, header))
	try("GET /mcp", "", header)
	try("DELETE /mcp", "", header)
	return lines
}
