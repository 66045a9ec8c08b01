package mcpl_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/hosts/mcpl"
)

func TestALargeRequestWaitsForRoomAndASmallOneDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := dial(t, 8)
		started, finish := make(chan struct{}, 3), make(chan struct{})
		mcpl.Handle(h.conn, "slow", mcpl.Publish, func(context.Context, struct{}) mcpl.Work[struct{}] {
			started <- struct{}{}
			return func() (struct{}, error) { return <-finish, nil }
		})
		h.shakeHands()
		slow := func(id string, size int) string {
			return fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":"slow","params":{}}%s`, id, strings.Repeat(" ", size))
		}

		h.say(slow("first", mcpl.MaxFrameBytes/2), slow("small", 0), slow("second", mcpl.MaxFrameBytes/2))
		synctest.Wait()
		assert.Len(t, started, 2)

		close(finish)
		h.awaitAnswer("second")
	})
}
