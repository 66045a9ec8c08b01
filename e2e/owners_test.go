package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestOwnerWhoIsNotHeardStillDecidesAndAnswers(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		env  Settings
		last signalsim.Message
	}{
		"not listed":  {Settings{"SIGNAL_DM_USERS": SenderB.Number}, signalsim.Text(SenderB, "")},
		"groups only": {Settings{"SIGNAL_GROUP_WHITELIST": GroupOne.ID}, signalsim.GroupText(SenderB, GroupOne, "")},
	} {
		t.Run(name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(tc.env))
			b.OwnerSays(SecretWord)
			b.OwnerSays("approve " + b.Propose("hello").Code)
			b.AwaitTextTo(SenderC, "hello")

			call, _ := b.BeginAskAndAwait(LunchQuestion)
			b.OwnerSays("1")
			assert.Equal(t, "Soup", b.AnswerOf(call).Answer)

			b.CallAsk(DeployQuestion)
			late := b.Await(b.OwnerSays("yes"))
			assert.Contains(t, late.Text(), "Sender A: yes")
			assert.True(t, b.MustPublish(late.ChannelID, "thanks").Delivered)
			assert.NotContains(t, fmt.Sprint(backscrollTexts(b, late.ChannelID)), SecretWord)
			assert.Len(t, b.OfferedBefore(tc.last), 1)
			assert.False(t, b.Stored(SecretWord))
		})
	}
}
