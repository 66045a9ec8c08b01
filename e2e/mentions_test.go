package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestMentionOfTheAccountByUUIDAloneShowsItsName(t *testing.T) {
	b := NewWorld(t).Start(Setup{})

	got := b.Hear(MentionOf(SenderA, WithHiddenNumber(Account), " say hello"))

	assert.Equal(t, "[Group One] Sender A: @Owner say hello\n[id "+got.MessageID+"]", got.Text())
	assert.Subset(t, got.Tags, []string{"chat:mention", "chat:addressed"})
}
