package inbound

import (
	"context"
	"fmt"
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

	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
	"signal-mcpl/internal/dev/short"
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

func TestEventsThatWaitForIntakeAreBoundedByBytes(t *testing.T) {
	short.Skip(t)
	const eventBytes, fit = maxBatchBytes / 4, 4
	daemon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			fmt.Fprint(w, `{"error":{"code":-32601,"message":"Method not implemented"}}`)
			return
		}
		for range 3 * fit {
			fmt.Fprintf(w, "event:receive\ndata:%-*s\n\n", eventBytes, `{"envelope":{}}`)
		}
	}))
	defer daemon.Close()

	// The clock moves only once the reader waits for something other than the network.
	synctest.Test(t, func(t *testing.T) {
		db, err := store.Open(store.Options{})
		require.NoError(t, err)
		defer db.Close()
		logger := logging.New(slog.New(slog.DiscardHandler))
		accounts, err := account.Open(db, account.Options{DaemonURL: daemon.URL}, logger)
		require.NoError(t, err)
		events := make(chan streamEvent, maxBatch)
		go func() {
			defer close(events)
			_, _ = NewReceiver(accounts, access.NewRules(accounts, contacts.Policy{}, nil), logger).subscribe(t.Context(), events, new(signalcli.EventID))
		}()

		synctest.Wait()
		assert.Len(t, events, fit)

		count := 0
		for e := range events {
			e.budgetShare.Release()
			count++
		}
		assert.Equal(t, 3*fit, count)
	})
}
