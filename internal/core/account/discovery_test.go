package account

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestFirstLookupsAreImmediateAndTheRestRateLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d discovery
		var seconds []int
		began := time.Now()
		go d.run(t.Context(), func(context.Context) bool {
			seconds = append(seconds, int(time.Since(began).Seconds()))
			return true
		})
		lookUp := func() {
			done := d.request().Done
			<-done
		}

		for range 10 {
			lookUp()
		}
		time.Sleep(lookupResetAfter)
		lookUp()

		assert.Equal(t, []int{0, 0, 0, 2, 8, 26, 80, 242, 728, 1328, 1328 + 1800}, seconds)
	})
}
