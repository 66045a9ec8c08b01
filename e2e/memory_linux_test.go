package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

const (
	largeFileBytes = 13_000_000
	sendsAtOnce    = 3
)

func skipCapUnderRace(t *testing.T) {
	t.Helper()
	if slices.Contains(buildFlags, "-race") {
		t.Skip("the race detector needs more memory than the cap")
	}
}

// cappedSite runs serve with 256 MiB of data. It may send the files of [World.WriteFile].
func cappedSite(t *testing.T) *Site {
	skipCapUnderRace(t)
	w := NewWorld(t).Allow(5 * time.Minute)
	site := w.Serve(Settings{"SIGNAL_SEND_DIRS": w.Home})
	limit := unix.Rlimit{Cur: 256 << 20, Max: 256 << 20}
	require.NoError(t, unix.Prlimit(site.Process.PID(), unix.RLIMIT_DATA, &limit, nil))
	return site
}

func filesSent(w *World) (count int) {
	for _, sent := range w.Signal.Sent(signalsim.KindMessage) {
		count += len(sent.Files)
	}
	return count
}

func TestLargeSendsByPathWorkAtOnceUnderAMemoryCap(t *testing.T) {
	site := cappedSite(t)
	picture := site.WriteFile("large.png", string(PNGFile(t, 8, 8))+strings.Repeat("x", largeFileBytes))
	b := site.Socket("token=" + FixedToken)

	var calls []hostsim.ToolCall
	for i := range sendsAtOnce {
		letter := Letter{Recipient: []string{SenderA.UUID, SenderB.UUID}[i%2], Key: fmt.Sprint("key ", i)}
		if i%2 == 0 {
			letter.Attachments = slices.Repeat([]string{picture}, 5)
		} else {
			letter.Message = strings.Repeat("![](<"+picture+">) ", 5)
		}
		calls = append(calls, b.BeginTool("signal_send", letter))
	}

	for _, call := range calls {
		assert.Equal(t, "sent", b.ReportOf(call).Status)
	}
	assert.Equal(t, 5*sendsAtOnce, filesSent(b.World))
}

func TestLargeSendsOfSeveralHostsWorkAtOnceUnderAMemoryCap(t *testing.T) {
	site := cappedSite(t)
	letter := Letter{Recipient: SenderA.UUID, Attachments: []string{DataURI("application/zip", make([]byte, largeFileBytes))}}
	arguments, err := json.Marshal(letter)
	require.NoError(t, err)
	call := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"signal_send","arguments":%s}}`, arguments)
	var sends []func() (answer string)
	for i := range sendsAtOnce {
		session, b := site.RawSession(FixedToken), site.Socket(fmt.Sprint("token=", FixedToken, "&consumer=host", i))
		sends = append(sends, func() string { return session.Send(call).Body }, func() string {
			result, err := b.CallTool(b.Ctx, "signal_send", letter)
			return fmt.Sprint(result.Content.Text(), err)
		})
	}

	var hosts sync.WaitGroup
	for _, send := range sends {
		hosts.Go(func() {
			answer := send()
			for strings.Contains(answer, "nothing was done") { // a slow machine may find no room in time
				answer = send()
			}
			assert.Contains(t, answer, "messageId")
		})
	}
	hosts.Wait()

	assert.Equal(t, len(sends), filesSent(site.World))
}

func TestTheLargestCallOverHTTPWorksUnderAMemoryCap(t *testing.T) {
	site := cappedSite(t)
	file := DataURI("application/zip", make([]byte, 12_500_000))
	arguments, err := json.Marshal(Letter{Recipient: SenderA.UUID, Attachments: []string{file, file}})
	require.NoError(t, err)

	site.Client("/mcp", FixedToken, WithoutSessions).Use("signal_send", string(arguments))

	assert.Equal(t, 2, filesSent(site.World))
}
