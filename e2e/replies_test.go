package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestReplyQuotesTheMessageFromTheLog(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	question := signalsim.Message{
		From: SenderC, Group: GroupOne.ID, Text: "\uFFFC tea or coffee?",
		Mentions: []signalsim.Mention{{Person: SenderB, Length: 1}}, Styles: []signalsim.Style{{Style: "BOLD", Start: 2, Length: 3}},
	}
	asked := b.Signal.Emit(question)
	b.Await(asked)

	b.Restart().SendWith(SendRequest{Recipient: Group(GroupOne), Message: "tea", ReplyTo: ID(asked)})

	assert.Equal(t, &signalsim.Quote{
		Author: SenderC, Timestamp: asked, Text: question.Text, Mentions: question.Mentions, Styles: question.Styles,
	}, b.OnlySent(signalsim.KindMessage).Quote)
}
