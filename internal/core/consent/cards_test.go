package consent_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestAgentCannotTouchACardOrAReplyToACommand(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		card := b.Propose("hello")
		b.OwnerSays("pending")

		for _, message := range []signalsim.Sent{card.Sent, b.AwaitTextTo(SenderA, card.Code+": send")} {
			arguments := func(format string) json.RawMessage {
				return fmt.Appendf(nil, format, DM(SenderA), ID(message.Timestamp))
			}
			b.CallFailing("signal_edit", arguments(`{"channelId":%q,"messageId":%q,"message":"something harmless"}`))
			b.CallFailing("signal_delete", arguments(`{"channelId":%q,"messageId":%q}`))
			b.CallFailing("signal_send", arguments(`{"recipient":%q,"replyTo":%q,"message":"this is harmless"}`))
			b.CallFailing("signal_react", arguments(`{"channelId":%q,"targetTimestamp":%q,"emoji":"👍"}`))
			require.False(t, b.MustAcknowledge(DM(SenderA), ID(message.Timestamp), "👍").Acknowledged)
		}
		assert.Len(t, b.Signal.Sent(), 2)
	})
}
