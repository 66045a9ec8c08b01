package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
)

func TestSendsToOneChatKeepTheirOrder(t *testing.T) {
	b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_SPLIT_BYTES": "100"}})
	var want []string

	for i := range 20 {
		first, second := fmt.Sprintf("%080d", 2*i), fmt.Sprintf("%080d", 2*i+1)
		want = append(want, first, second)
		if text := first + " " + second; i%3 == 0 {
			b.Begin("channels/publish", hostsim.PublishParams{ChannelID: DM(SenderC), Content: hostsim.Text(text)})
		} else {
			spellings := []string{SenderC.UUID, "u:" + SenderC.Username}
			b.BeginTool("signal_send", SendArgs{Recipient: spellings[i%2], Message: text})
		}
	}
	b.Send(SenderC.UUID, "last")

	assert.Equal(t, append(want, "last"), b.SentTexts())
}
