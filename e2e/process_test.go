package e2e

import (
	"context"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestBusyProcessEndsWithinASecond(t *testing.T) {
	endings := map[string]func(*hostsim.Process) error{"end of stdin": (*hostsim.Process).CloseInput}
	if runtime.GOOS != "windows" {
		endings["SIGTERM"] = func(p *hostsim.Process) error { return p.Signal(syscall.SIGTERM) }
	}
	situations := map[string]func(*world) *bridge{
		"idle": func(w *world) *bridge { return w.start(setup{}) },
		"daemon down": func(w *world) *bridge {
			w.signal.Stop()
			b := w.launch(setup{})
			require.NoError(w.t, b.Handshake(w.ctx))
			return b
		},
		"host and daemon stalled": func(w *world) *bridge {
			b := w.start(setup{script: hostsim.Always(hostsim.Hold())})
			w.signal.Emit(signalsim.Text(senderA, "hello"))
			b.until("the delivery", func() bool { return len(b.Held()) == 1 })
			stall := w.signal.Inject(signalsim.Fault{Method: "send", Hold: true})
			w.t.Cleanup(stall.Release)
			b.BeginTool("signal_send", sendArgs{senderA.UUID, "stalled"})
			require.NoError(w.t, stall.Wait(w.ctx))
			return b
		},
	}
	for ending, end := range endings {
		for situation, arrange := range situations {
			t.Run(ending+", "+situation, func(t *testing.T) {
				b := arrange(newWorld(t))
				ctx, cancel := context.WithTimeout(b.ctx, time.Second)
				defer cancel()

				require.NoError(t, end(b.process))

				assert.NoError(t, b.process.Wait(ctx))
			})
		}
	}
}

func TestSendsUnderWayAreAnsweredAtExit(t *testing.T) {
	b := newWorld(t).start(setup{})
	stall := b.signal.Inject(signalsim.Fault{Method: "send", Hold: true})
	t.Cleanup(stall.Release)
	stalled := b.BeginTool("signal_send", sendArgs{senderA.UUID, "stalled"})
	queued := b.BeginTool("signal_send", sendArgs{senderA.UUID, "queued"})
	require.NoError(t, stall.Wait(b.ctx))
	b.listed() // both calls have been read

	require.NoError(t, askToEnd(b.process))

	assert.Contains(t, b.failureOf(stalled), "It may have been sent: the bridge shut down")
	assert.Contains(t, b.failureOf(queued), "Nothing was sent")
}
