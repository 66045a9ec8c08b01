package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/dev/signalsim"
)

func TestRunningBridgeFollowsItsAccountToANewNumber(t *testing.T) {
	const moved = "+12025550199"
	w := newWorld(t, func(o *signalsim.Options) { o.MultiAccount = true })
	b := w.start(setup{env: settings{"SIGNAL_ACCOUNT": account.Number}})
	b.hear(signalsim.Text(senderA, "before"))

	w.signal.ChangeNumber(account, moved)

	b.hear(signalsim.Text(senderA, "after"))
	assert.True(t, b.publish(dm(senderA), "still here").Delivered)
	assert.Len(t, b.storedTexts(dm(senderA)), 3)
	assert.Contains(t, b.call("signal_status", struct{}{}).Text(), "set SIGNAL_ACCOUNT to "+moved)
}

func TestReactionWithAnotherAuthorThanTheLogsIsRefused(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_ACCOUNT": account.Number}})
	got := b.hear(signalsim.GroupText(senderA, groupOne, "hi"))

	for _, author := range []string{senderB.Number, senderB.UUID, account.Number} {
		reaction := map[string]string{"channelId": got.ChannelID, "targetTimestamp": got.MessageID, "emoji": "👍", "targetAuthor": author}
		assert.Contains(t, b.callFailing("signal_react", reaction), "by somebody else")
	}
}
