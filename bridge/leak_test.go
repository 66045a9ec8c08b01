package bridge_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"signal-mcpl/bridge"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

// Every test and example of the package must end all that it starts.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A stalledHost accepts one batch, and never answers another.
type stalledHost struct {
	accepted sync.Once
	offers   chan struct{}
}

func (*stalledHost) Ready(context.Context) error { return nil }

func (*stalledHost) Coalesces() bool { return false }

func (h *stalledHost) Deliver(ctx context.Context, messages []bridge.Delivery) (verdicts []bridge.Verdict, err error) {
	h.offers <- struct{}{}
	h.accepted.Do(func() { verdicts = make([]bridge.Verdict, len(messages)) })
	if verdicts == nil {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return verdicts, nil
}

func TestCloseEndsEveryGoroutineThoughHostAndDaemonAreStalled(t *testing.T) {
	short.Skip(t)
	ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
	defer stop()
	daemon, err := signalsim.Start(signalsim.Options{})
	require.NoError(t, err)
	defer daemon.Close()
	// The daemon stays up for the check, so that no connection ends from its side.
	daemonsOwn := []goleak.Option{
		goleak.IgnoreCurrent(),
		goleak.IgnoreAnyFunction("net/http.(*conn).serve"),
		goleak.IgnoreAnyFunction("net/http.(*connReader).backgroundRead"),
		goleak.IgnoreAnyFunction("signal-mcpl/internal/dev/signalsim.(*Daemon).keepAlive"),
	}
	receipt := daemon.Inject(signalsim.Fault{Method: "sendReceipt", Hold: true})
	b, err := bridge.Open(bridge.Options{DaemonURL: daemon.URL(), StateDir: t.TempDir(), ReadReceipts: true})
	require.NoError(t, err)
	agent, err := b.Agent(bridge.AgentOptions{Consumer: "test"})
	require.NoError(t, err)
	host := &stalledHost{offers: make(chan struct{}, 2)}
	var running sync.WaitGroup
	running.Go(func() { b.Run(ctx) })
	running.Go(func() { _ = agent.Push(ctx, host) }) // its error is the context's

	daemon.Emit(signalsim.Text(signalsim.SenderA, "accepted"))
	require.NoError(t, receipt.Wait(ctx))
	for i, cut := range []signalsim.Cut{signalsim.Reset, signalsim.CleanEnd} {
		daemon.CutStreams(cut)
		_, err := daemon.WaitStream(ctx, i+1, nil)
		require.NoError(t, err)
	}
	daemon.Emit(signalsim.Text(signalsim.SenderA, "never answered"))
	for range cap(host.offers) {
		select {
		case <-host.offers:
		case <-ctx.Done():
			require.FailNow(t, "the host was not offered both messages")
		}
	}

	stop()
	running.Wait()
	agent.Close()
	require.NoError(t, b.Close())

	goleak.VerifyNone(t, daemonsOwn...)
}
