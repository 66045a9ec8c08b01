package enrich

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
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

func TestLargeDocumentsAreHandledOneAtATimeAndLeaveRoomForAPicture(t *testing.T) {
	document, picture := channels.Attachment{MIME: "application/zip"}, channels.Attachment{MIME: "image/png"}
	for _, size := range []int64{7_000_000, 14_000_000, maxSourceBytes} {
		assert.Greater(t, 2*costOf(document, size), int64(fileBudget))
		assert.LessOrEqual(t, costOf(document, size)+costOf(picture, maxImageBytesPerMessage), int64(fileBudget))
	}
}
