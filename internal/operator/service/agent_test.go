package service

import (
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/internal/operator/config"
)

func TestAnAgentsUnitKeepsItsArgumentsAndIsNotConfined(t *testing.T) {
	program, err := os.Executable()
	require.NoError(t, err)
	serve, options := unit{command: []string{"/bin/signal-mcpl", "serve"}}, Options{Agent: []string{program, "", "$1 %h"}, Exec: true}
	_, err = withAgent(serve, config.Config{}, options)
	require.ErrorContains(t, err, "SIGNAL_DM_USERS")

	u, err := withAgent(serve, config.Config{DMUsers: []channels.Person{{Number: "+12025550111"}}}, options)
	require.NoError(t, err)
	text, err := u.render(true)
	require.NoError(t, err)
	assert.Contains(t, text, "ExecStart=/bin/signal-mcpl run --exec -- "+quote(program)+` "" "$$1 %%h"`+"\n")
	assert.NotRegexp(t, `MemoryDenyWriteExecute|ProtectHome|@[A-Z]+@`, text)
}

func TestADaemonThatHoldsThePortIsNoticed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	assert.ErrorContains(t, checkPortIsFree(t.Context(), "http://"+listener.Addr().String()), "--serve-only")
}
