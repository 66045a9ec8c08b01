package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestReconnectingBacksOffAndLogsOnce(t *testing.T) {
	w := NewWorld(t)
	w.Signal.RefuseSubscriptions(http.StatusBadGateway)
	began := time.Now()
	b := w.Launch(Setup{})
	require.NoError(t, b.Handshake(w.Ctx))

	// Each attempt begins by asking for the accounts.
	w.Eventually("five attempts", func() bool { return len(w.Signal.Calls("listAccounts")) >= 5 })

	assert.GreaterOrEqual(t, time.Since(began), (50+100+200+400)*time.Millisecond)
	assert.Equal(t, 1, strings.Count(b.Stderr.String(), "no event stream"))
	w.Signal.RefuseSubscriptions(0)
	b.Await(w.Signal.Emit(signalsim.Text(SenderA, "hello")))
}
