package outbound_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestHangingLookupsHoldUpOnlyTheirOwnRecipient(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		const strangers = 12
		b := NewWorld(t).Start(Setup{})
		defer b.Signal.Inject(signalsim.Fault{Method: "getUserStatus", Hold: true, Times: strangers}).Release()
		for i := range strangers {
			b.BeginTool("signal_send", Letter{Recipient: fmt.Sprintf("u:nobody.%02d", i), Message: "hangs"})
		}
		began := time.Now()

		b.Send(SenderA.UUID, "quick")

		assert.Less(t, time.Since(began), 2*time.Second)
	})
}

func TestSendDoesNotOvertakeASlowLookupOfItsRecipient(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		slow := b.Signal.Inject(signalsim.Fault{Method: "getUserStatus", Hold: true})
		defer time.AfterFunc(3*time.Second, slow.Release).Stop()

		b.BeginTool("signal_send", Letter{Recipient: "u:" + SenderC.Username, Message: "first"})
		b.BeginTool("signal_send", Letter{Recipient: SenderA.UUID, Message: "elsewhere"})
		b.Send(strings.ToUpper("u:"+SenderC.Username), "second")

		assert.Equal(t, []string{"elsewhere", "first", "second"}, b.SentTexts())
	})
}

func TestSendThatWaitsForMemoryKeepsItsOrderAndHoldsUpNoOtherChat(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		large, small := w.WriteFile("large.txt", strings.Repeat("x", 13_000_000)), w.WriteFile("small.txt", "x")
		b := w.Start(Setup{Env: Settings{"SIGNAL_SEND_DIRS": filepath.Dir(large)}})
		hanging := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true, Code: -1})
		b.BeginTool("signal_send", Letter{Recipient: SenderC.UUID, Attachments: slices.Repeat([]string{large}, 5)})
		require.NoError(t, hanging.Wait(b.Ctx))

		waiting := []hostsim.ToolCall{
			b.BeginTool("signal_send", Letter{Recipient: SenderB.Number, Message: "large", Attachments: []string{large}}),
			b.BeginTool("signal_send", Letter{Recipient: SenderB.UUID, Message: "behind"}),
		}
		b.Post(Letter{Recipient: SenderA.UUID, Message: "small", Attachments: []string{small}})
		assert.Equal(t, []string{"small"}, b.SentTexts())

		hanging.Release()
		for _, call := range waiting {
			b.ReportOf(call)
		}
		assert.Equal(t, []string{"small", "large", "behind"}, b.SentTexts())
	})
}

func TestEveryRecipientGetsTheFileAsItWasFirstRead(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		path := w.WriteFile("report.txt", "first")
		b := w.Start(Setup{Env: Settings{"SIGNAL_SEND_DIRS": filepath.Dir(path)}})
		slow := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		call := b.BeginTool("signal_send", json.RawMessage(fmt.Sprintf(
			`{"recipients":[%q,%q],"attachments":[%q],"idempotencyKey":"report"}`, SenderA.UUID, SenderB.UUID, path)))
		require.NoError(t, slow.Wait(b.Ctx))

		w.WriteFile("report.txt", "rewritten")
		slow.Release()

		ResultOf[json.RawMessage](b, call)
		assert.Equal(t, []string{"first", "first"}, Each(sentFiles(w), func(file signalsim.Attachment) string { return string(file.Data) }))
	})
}
