package async_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/core/async"
)

func TestBudgetLetsASmallShareByAndALargeOneWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := async.Budget{Total: 10}
		first, err := b.Take(t.Context(), 6)
		require.NoError(t, err)
		var large *async.Share
		go func() { large, _ = b.Take(t.Context(), 8) }()
		synctest.Wait()

		small, err := b.Take(t.Context(), 2)
		require.NoError(t, err)
		assert.Nil(t, large)

		first.Release()
		first.Release()
		synctest.Wait()
		assert.NotNil(t, large)
		small.Resize(1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = b.Take(ctx, 2)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
