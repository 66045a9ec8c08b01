package attachments_test

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/attachments"
)

func TestDataURIMayReachTheLimitAndNotPassIt(t *testing.T) {
	const limit = 1000
	open := func(size int) (attachments.File, error) {
		return attachments.OpenSource(nil, "data:text/plain;base64,"+base64.StdEncoding.EncodeToString(make([]byte, size)), limit)
	}

	file, err := open(limit)
	require.NoError(t, err)
	assert.Len(t, file.Data, limit)
	for _, size := range []int{limit + 1, 2 * limit} {
		_, err = open(size)
		assert.ErrorIs(t, err, attachments.ErrTooLarge, size)
	}
}
