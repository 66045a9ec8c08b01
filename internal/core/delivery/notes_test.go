package delivery_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestLateMessageSaysWhenItWasSent(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_TIMEZONE": "Asia/Tokyo"}})
		tokyo, err := time.LoadLocation("Asia/Tokyo")
		require.NoError(t, err)
		old, recent := time.Now().Add(-20*time.Hour), time.Now().Add(-9*time.Minute)

		late := b.Hear(signalsim.Message{From: SenderA, Text: "open the door", Timestamp: old.UnixMilli()})
		prompt := b.Hear(signalsim.Message{From: SenderA, Text: "hi", Timestamp: recent.UnixMilli()})

		assert.Contains(t, late.Text(), "open the door\n[sent 20 hours ago, "+old.In(tokyo).Format("Mon 2006-01-02 15:04")+" JST]\n[id ")
		assert.NotContains(t, prompt.Text(), "[sent")
	})
}

func TestHistoryCountsWhatWasWithheldAndKeepsNoneOfIt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})
		b.Hear(signalsim.GroupText(SenderA, GroupOne, "who comes?"))
		b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, SecretWord))
		b.Signal.Emit(signalsim.GroupText(SenderC, GroupOne, SecretWord))
		b.Hear(signalsim.GroupText(SenderA, GroupOne, "good"))
		b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, SecretWord))
		b.OfferedSoFar()

		texts := b.History(HistoryQuery{ChannelID: Group(GroupOne)}).Messages.Texts()

		require.Len(t, texts, 2)
		assert.NotContains(t, texts[0], "withheld")
		assert.Regexp(t, `good\n\[withheld: 2 message\(s\) before.*\n\[withheld: 1 message\(s\) after`, texts[1])
		assert.NotContains(t, strings.Join(texts, ""), SecretWord)
		assert.False(t, b.Stored(SecretWord))
	})
}

func TestReplyToAPollShowsItsQuestion(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		poll := PollOfA(false, "Soup", "Salad")
		asked := b.Signal.Emit(poll)
		b.Await(asked)

		got := b.Hear(signalsim.Message{From: SenderB, Group: poll.Group, Text: "why?", Quote: &signalsim.Quote{Author: SenderA, Timestamp: asked}})

		assert.Contains(t, got.Text(), "): "+poll.Poll.Question+"]")
	})
}
