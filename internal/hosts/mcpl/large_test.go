package mcpl_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/hosts/mcpl"
)

// slowServer serves "slow", which lasts until finish is closed, to hosts that share one memory.
type slowServer struct {
	memory          *mcpl.FrameMemory
	started, finish chan struct{}
}

func newSlowServer() slowServer {
	return slowServer{mcpl.NewFrameMemory(), make(chan struct{}, 8), make(chan struct{})}
}

func (s slowServer) dial(t *testing.T) *rawHost {
	h := dialSharing(t, 8, s.memory)
	mcpl.Handle(h.conn, "slow", mcpl.Publish, func(context.Context, struct{}) mcpl.Work[struct{}] {
		s.started <- struct{}{}
		return func() (struct{}, error) { return <-s.finish, nil }
	})
	h.shakeHands()
	return h
}

func slowCall(id string, size int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":"slow","params":{}}%s`, id, strings.Repeat(" ", size))
}

func TestALargeRequestWaitsForRoomAndASmallOneDoesNot(t *testing.T) {
	for kind, first := range map[string]string{
		"call":         slowCall("first", mcpl.MaxFrameBytes/2),
		"notification": `{"jsonrpc":"2.0","method":"slow"}` + strings.Repeat(" ", mcpl.MaxFrameBytes/2),
	} {
		t.Run(kind, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSlowServer()
				one, other := s.dial(t), s.dial(t)

				one.say(first)
				synctest.Wait()
				other.say(slowCall("second", mcpl.MaxFrameBytes/2))
				one.say(slowCall("small", 0))
				synctest.Wait()
				assert.Len(t, s.started, 2)

				close(s.finish)
				other.awaitAnswer("second")
			})
		})
	}
}

func TestAConnectionThatEndsLeavesItsRoomToTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowServer()
		defer close(s.finish)
		one, other := s.dial(t), s.dial(t)
		one.say(slowCall("first", mcpl.MaxFrameBytes/2))
		synctest.Wait()
		other.say(slowCall("second", mcpl.MaxFrameBytes/2))

		require.NoError(t, one.conn.Close())

		synctest.Wait()
		assert.Len(t, s.started, 2)
	})
}
