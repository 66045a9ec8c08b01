package mcpl_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/hosts/mcpl"
)

// slowServer serves "slow", which lasts until finish is closed, to hosts that share one memory.
type slowServer struct {
	memory          *mcpl.FrameMemory
	started, finish chan struct{}
}

func newSlowServer() slowServer {
	return slowServer{mcpl.NewFrameMemory(), make(chan struct{}, 2000), make(chan struct{})}
}

func (s slowServer) dial(t *testing.T) *rawHost {
	h := dialSharing(t, 2000, s.memory)
	mcpl.Handle(h.conn, "slow", mcpl.Publish, func(context.Context, struct{}) mcpl.Work[struct{}] {
		s.started <- struct{}{}
		return func() (struct{}, error) { return <-s.finish, nil }
	})
	h.doHandshake()
	return h
}

// twoThirds of the largest frame fit once.
const twoThirds = mcpl.MaxFrameBytes * 2 / 3

func slowCall(id string, size int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":"slow","params":{}}%s`, id, strings.Repeat(" ", size))
}

func TestALargeRequestWaitsForRoomAndASmallOneDoesNot(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for kind, first := range map[string]string{
		"call":         slowCall("first", twoThirds),
		"notification": `{"jsonrpc":"2.0","method":"slow"}` + strings.Repeat(" ", twoThirds),
	} {
		t.Run(kind, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSlowServer()
				one, other := s.dial(t), s.dial(t)

				one.say(first)
				synctest.Wait()
				other.say(slowCall("second", twoThirds))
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
	short.Skip(t)
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newSlowServer()
		defer close(s.finish)
		one, other := s.dial(t), s.dial(t)
		one.say(slowCall("first", twoThirds))
		synctest.Wait()
		other.say(slowCall("second", twoThirds))

		require.NoError(t, one.conn.Close())

		synctest.Wait()
		assert.Len(t, s.started, 2)
	})
}

func TestRequestsPastTheRoomAreRefusedAfterOneShortWait(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for size, fitting := range map[int]int{twoThirds: 1, 1 << 20: 19, 60_000: 231, 0: 1358} {
		synctest.Test(t, func(t *testing.T) {
			s := newSlowServer()
			defer close(s.finish)
			h, began := s.dial(t), time.Now()
			var calls []string
			for i := range fitting + 1 {
				calls = append(calls, slowCall(fmt.Sprint(i), size))
			}

			h.say(append(calls, slowCall("last", size))...)

			assert.Contains(t, h.awaitAnswer("last"), "nothing was done")
			assert.InEpsilon(t, fitting, len(s.started), 0.01)
			assert.Equal(t, 3*time.Second, time.Since(began))
		})
	}
}

func TestAHostThatStopsInMidFrameHoldsUpOthersOnlyBriefly(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for _, hangsUp := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s := newSlowServer()
			close(s.finish)
			stalled, other, began := s.dial(t), s.dial(t), time.Now()
			_, err := io.WriteString(stalled.input, strings.Repeat("[", twoThirds))
			require.NoError(t, err)
			if hangsUp {
				require.NoError(t, stalled.input.Close())
			}

			other.say(slowCall("large", twoThirds))

			assert.Contains(t, other.awaitAnswer("large"), "result")
			assert.LessOrEqual(t, time.Since(began), 3*time.Second)
		})
	}
}
