package server

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCallThatNeverBeganIsForgottenOnlyOnceItIsAnswered(t *testing.T) {
	for _, callerStays := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			s := newHTTPSession(t.Context(), Options{})
			defer s.idle.Stop()
			close(s.connected) // or the session would end with its first request
			call, err := jsonrpc.MakeID("call")
			require.NoError(t, err)
			caller, giveUp := context.WithCancel(t.Context())
			defer giveUp()

			s.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				s.expect(r.Context(), call)
				if !callerStays {
					giveUp()
				}
			}), httptest.NewRecorder(), httptest.NewRequestWithContext(caller, http.MethodPost, "/mcp", nil))
			synctest.Wait()

			assert.Equal(t, callerStays, len(s.callers) == 0)
		})
	}
}
