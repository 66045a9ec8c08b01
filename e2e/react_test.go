package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestReactionWithAnotherAuthorThanTheLogsIsRefused(t *testing.T) {
	b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": Account.Number}})
	got := b.Hear(signalsim.GroupText(SenderA, GroupOne, "hi"))

	for _, author := range []string{SenderB.Number, SenderB.UUID, Account.Number} {
		reaction := map[string]string{"channelId": got.ChannelID, "targetTimestamp": got.MessageID, "emoji": "👍", "targetAuthor": author}
		assert.Contains(t, b.CallFailing("signal_react", reaction), "by somebody else")
	}
}
