package async_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/core/async"
)

func TestStopWaitsForAllThatWasStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ended atomic.Int32
		slowToEnd := func(ctx context.Context) {
			<-ctx.Done()
			time.Sleep(time.Second)
			ended.Add(1)
		}
		stop := async.Start(t.Context(), slowToEnd, slowToEnd)
		time.Sleep(time.Hour)
		assert.Zero(t, ended.Load())

		stop()

		assert.EqualValues(t, 2, ended.Load())
		stop() // a second call returns too
	})
}
