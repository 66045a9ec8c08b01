package inbound

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/store"
)

func TestReconnectingBacksOffNeverGivesUpAndLogsOnceAMinute(t *testing.T) {
	var attempts atomic.Int64
	daemon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		attempts.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer daemon.Close()

	// The clock stands still during a request, so only the pauses count.
	synctest.Test(t, func(t *testing.T) {
		var logged strings.Builder
		db, err := store.Open(store.Options{})
		require.NoError(t, err)
		defer db.Close()
		logger := logging.New(slog.New(slog.NewTextHandler(&logged, nil)))
		accounts, err := account.Open(db, account.Options{DaemonURL: daemon.URL}, logger)
		require.NoError(t, err)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go NewReceiver(accounts, nil, logger).stayConnected(ctx, nil)
		attemptsIn := func(d time.Duration) int64 {
			time.Sleep(d)
			synctest.Wait()
			return attempts.Swap(0)
		}

		require.EqualValues(t, 1, attemptsIn(0))
		for _, milliseconds := range []int{50, 100, 200, 400, 800, 1600, 3000, 3000} {
			assert.Zero(t, attemptsIn(time.Duration(milliseconds)*time.Millisecond-1))
			assert.EqualValues(t, 1, attemptsIn(1))
		}
		assert.EqualValues(t, 20*20, attemptsIn(20*time.Minute))
		assert.Equal(t, 21, strings.Count(logged.String(), "\n"))
	})
}
