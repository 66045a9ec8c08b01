package mcpl_test

import (
	"strings"
	"testing"

	"go.uber.org/goleak"
)

// FuzzHostFrames checks that no bytes from a host, before or after its
// handshake, end the connection, stall it or leave a goroutine behind.
func FuzzHostFrames(f *testing.F) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"nothing"}}`
	for _, seed := range []string{
		hello, initialized, grant, call, call + "\n" + call, "[" + call + "]", call + call,
		strings.Replace(hello, "0.5", "0.4", 1) + "\n" + initialized + "\n" + initialized,
		"", "\r", "\xff\x00", "null", "{}", `{"jsonrpc":`,
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`,
		`{"jsonrpc":"2.0","id":1.5,"method":"initialize"}`,
		`{"jsonrpc":"2.0","id":null,"method":"tools/call"}`,
		`{"jsonrpc":"2.0","id":"mcpl-1","result":{}}`,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"no"}}`,
		`{"jsonrpc":"2.0","id":1,"method":"notifications/initialized"}`,
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`,
		`{"jsonrpc":"2.0","method":"featureSets/update","params":{"disabled":["*.*"],"enabled":7}}`,
		`{"jsonrpc":"2.0","id":1,"method":"channels/publish","params":{"threadId":null,"content":[{"type":"image","data":"AA=="}]}}`,
	} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, lines string, afterHandshake bool) {
		running := goleak.IgnoreCurrent()
		t.Cleanup(func() { goleak.VerifyNone(t, running) })
		h := dial(t, 8+2*strings.Count(lines, "\n"))
		if afterHandshake {
			h.doHandshake()
		}

		h.say(lines, `{"jsonrpc":"2.0","id":"still there?","method":"ping"}`)

		h.awaitAnswer("still there?")
	})
}
