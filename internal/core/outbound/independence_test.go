package outbound_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestHangingLookupsHoldUpOnlyTheirOwnRecipient(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		const strangers = 12
		b := NewWorld(t).Start(Setup{})
		defer b.Signal.Inject(signalsim.Fault{Method: "getUserStatus", Hold: true, Times: strangers}).Release()
		for i := range strangers {
			b.BeginTool("signal_send", SendRequest{Recipient: fmt.Sprintf("u:nobody.%02d", i), Message: "hangs"})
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

		b.BeginTool("signal_send", SendRequest{Recipient: "u:" + SenderC.Username, Message: "first"})
		b.BeginTool("signal_send", SendRequest{Recipient: SenderA.UUID, Message: "elsewhere"})
		b.Send(strings.ToUpper("u:"+SenderC.Username), "second")

		assert.Equal(t, []string{"elsewhere", "first", "second"}, b.SentTexts())
	})
}
