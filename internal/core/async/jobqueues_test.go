package async

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestQuickJobsRunOneAtATimeInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queues JobQueues
		var order []string
		began := time.Now()
		for _, key := range []string{"a1", "a2", "b1", "a2", "c1"} {
			queues.Add(t.Context(), key[:1], key, func() error {
				time.Sleep(slowJob / 2)
				order = append(order, key)
				return nil
			})
		}
		queues.Wait()

		assert.Equal(t, []string{"a1", "a2", "b1", "c1"}, order)
		assert.Equal(t, 2*slowJob, time.Since(began))
	})
}

func TestHangingJobsHoldUpOnlyTheirOwnQueues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queues JobQueues
		var same, other time.Duration
		began := time.Now()
		for i := range 100 {
			queues.Add(t.Context(), fmt.Sprint(i), "", func() error { time.Sleep(time.Minute); return nil })
		}
		queues.Add(t.Context(), "0", "", func() error { same = time.Since(began); return nil })
		queues.Add(t.Context(), "other", "", func() error { other = time.Since(began); return nil })
		queues.Wait()

		assert.Equal(t, slowJob, other)
		assert.Equal(t, time.Minute, same)
	})
}

func TestFailedJobIsNotOvertaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []string
		failure := errors.New("failed")
		queues := JobQueues{OnError: func(err error) { order, failure = append(order, err.Error()), nil }}
		queues.Add(t.Context(), "a", "", func() error { order = append(order, "first"); return failure })
		queues.Add(t.Context(), "a", "", func() error { order = append(order, "second"); return nil })
		queues.Wait()

		assert.Equal(t, []string{"first", "failed", "first", "second"}, order)
	})
}
