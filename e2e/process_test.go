package e2e

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestBusyProcessEndsWithinASecond(t *testing.T) {
	t.Parallel()
	endings := map[string]func(Instance) error{"end of stdin": Instance.CloseInput}
	if runtime.GOOS != "windows" {
		endings["SIGTERM"] = func(p Instance) error { return p.Signal(syscall.SIGTERM) }
		if signal.Ignored(syscall.SIGHUP) { // under nohup; a child inherits that, unless this process handles the signal
			signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
		}
		endings["SIGHUP"] = func(p Instance) error { return p.Signal(syscall.SIGHUP) }
	}
	situations := map[string]func(*World) *Bridge{
		"idle": func(w *World) *Bridge { return w.Start(Setup{}) },
		"daemon down": func(w *World) *Bridge {
			w.Signal.Stop()
			b := w.Launch(Setup{})
			require.NoError(w.T, b.Handshake(w.Ctx))
			return b
		},
		"host and daemon stalled": func(w *World) *Bridge {
			b := w.Start(Setup{Script: hostsim.Always(hostsim.Hold())})
			w.Signal.Emit(signalsim.Text(SenderA, "hello"))
			b.Until("the delivery", func() bool { return len(b.Held()) == 1 })
			stall := w.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
			w.T.Cleanup(stall.Release)
			b.BeginTool("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "stalled"})
			require.NoError(w.T, stall.Wait(w.Ctx))
			return b
		},
	}
	for ending, end := range endings {
		for situation, arrange := range situations {
			t.Run(ending+", "+situation, func(t *testing.T) {
				b := arrange(NewWorld(t))
				ctx, cancel := context.WithTimeout(b.Ctx, time.Second)
				defer cancel()

				require.NoError(t, end(b.Process))

				assert.NoError(t, b.Process.Wait(ctx))
			})
		}
	}
}
