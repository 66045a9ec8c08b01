package enrich

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBudgetLetsASmallShareByAndALargeOneWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget{total: 10}
		first, err := b.take(t.Context(), 6)
		require.NoError(t, err)
		var large *share
		go func() { large, _ = b.take(t.Context(), 8) }()
		synctest.Wait()

		small, err := b.take(t.Context(), 2)
		require.NoError(t, err)
		assert.Nil(t, large)

		first.release()
		first.release()
		synctest.Wait()
		assert.NotNil(t, large)
		small.resize(1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = b.take(ctx, 2)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
