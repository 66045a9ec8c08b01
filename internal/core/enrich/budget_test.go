package enrich

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/channels"
)

func TestLargeDocumentsAreHandledOneAtATimeAndLeaveRoomForAPicture(t *testing.T) {
	document, picture := channels.Attachment{MIME: "application/zip"}, channels.Attachment{MIME: "image/png"}
	for _, size := range []int64{7_000_000, 14_000_000, maxSourceBytes} {
		assert.Greater(t, 2*costOf(document, size), int64(fileBudget))
		assert.LessOrEqual(t, costOf(document, size)+costOf(picture, MaxImageBytes), int64(fileBudget))
	}
}
