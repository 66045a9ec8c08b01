package access_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/core/access"
	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

// wakes reports whether the next thing delivered wakes the host.
func wakes(b *Bridge, m signalsim.Message) bool {
	n := len(b.Offered())
	b.Signal.Emit(m)
	return wakesHost(b.AwaitCount(n + 1)[n])
}

func TestOnlyTheEditThatFirstAddressesTheAgentWakesIt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_WAKE_WORDS": "robot"}, Host: &hostsim.Plugin})
		forgot := b.Signal.Emit(signalsim.GroupText(SenderA, GroupOne, "what time is it"))
		addressed := b.Signal.Emit(signalsim.GroupText(SenderA, GroupOne, "robot, hello"))
		b.AwaitCount(2)

		assert.False(t, wakes(b, GroupEdit(SenderA, forgot, "what time is it?")))
		assert.True(t, wakes(b, GroupEdit(SenderA, forgot, "robot, what time is it?")))
		assert.False(t, wakes(b, GroupEdit(SenderA, forgot, "robot, what day is it?")))
		assert.False(t, wakes(b, GroupEdit(SenderA, addressed, "robot, hello there")))
	})
}

func TestLaterEditsNeitherWakeACoalescingHostNorTakeItsWakeAway(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_WAKE_WORDS": "robot"}, Host: &hostsim.AgentFramework})
		check := func(message int64, text string, wakes, replaces bool) {
			got := b.Hear(GroupEdit(SenderA, message, text))
			assert.Equal(t, wakes, wakesHost(got), text)
			assert.Equal(t, replaces, strings.HasSuffix(got.Coalesce.Key, ID(message)), text)
		}
		forgot := b.EmitAndAwait(signalsim.GroupText(SenderA, GroupOne, "what time is it"))
		chatter := b.EmitAndAwait(signalsim.GroupText(SenderA, GroupOne, "nice wether"))
		addressed := b.EmitAndAwait(signalsim.GroupText(SenderA, GroupOne, "robot, helo"))

		check(forgot, "robot, what time is it?", true, true)
		check(forgot, "robot, what day is it?", false, false)
		check(addressed, "robot, hello", true, true) // it may be all that the agent reads

		b.Send(Group(GroupOne), "hello")
		check(addressed, "robot, hello there", false, false)
		check(chatter, "nice weather", false, true)
		check(chatter, "nice weather, robot", true, true)
	})
}

func TestTwoBotsCannotTalkForEver(t *testing.T) {
	short.Skip(t)
	talk := func(b *Bridge, with signalsim.Person, chat string, m signalsim.Message) (rounds int) {
		for ; rounds < access.MaxRounds+5 && wakes(b, m); rounds++ {
			b.Send(chat, "and you, "+with.Name)
			time.Sleep(time.Second)
		}
		return rounds
	}
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).WithTimeout(time.Hour).Start(Supervised(Settings{"SIGNAL_WAKE_WORDS": "robot"}))
		direct, inGroup := signalsim.Text(SenderB, "and you"), signalsim.GroupText(SenderB, GroupOne, "and you, robot")

		assert.Equal(t, access.MaxRounds, talk(b, SenderB, DM(SenderB), direct))
		b.AwaitTextTo(SenderA, "40 quick rounds with Sender B")
		b = b.Restart()
		assert.False(t, wakes(b, direct))
		time.Sleep(access.RoundsResetAfter)
		assert.True(t, wakes(b, direct), "after a rest")
		assert.Len(t, b.WrittenTo(SenderA), 1)

		assert.Equal(t, access.MaxRounds, talk(b, SenderB, Group(GroupOne), inGroup))
		b.Hear(signalsim.GroupText(SenderA, GroupOne, "enough"))
		assert.True(t, wakes(b, inGroup), "after somebody else")

		assert.Greater(t, talk(b, SenderA, DM(SenderA), signalsim.Text(SenderA, "an owner")), access.MaxRounds)
	})
}

func TestSharedAccount(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		env := onlyA()
		env["SIGNAL_SHARED_ACCOUNT"], env["SIGNAL_WAKE_WORDS"], env["SIGNAL_SPLIT_BYTES"] = "true", "robot", "100"
		b := NewWorld(t).Start(Setup{Env: env})
		persons := b.Signal.Emit(signalsim.Message{From: Account, To: SenderA, Text: "🤖 typed by hand"})
		b.Await(persons)
		own := b.Send(DM(SenderA), "**hello**")
		agents := b.LastSent(signalsim.KindMessage)

		assert.False(t, wakes(b, signalsim.Text(SenderA, "for the person")))
		assert.False(t, wakes(b, GroupMention("for the person")))
		assert.False(t, wakes(b, Quoting(signalsim.Sent{Timestamp: persons, Text: "🤖 typed by hand"}, SenderA, "a reply")))
		assert.False(t, wakes(b, signalsim.Message{From: Account, To: SenderA, Text: "from the person"}))
		assert.True(t, wakes(b, Quoting(agents, SenderA, "a reply")))
		assert.True(t, wakes(b, signalsim.Text(SenderA, "Robot, hello")))
		assert.True(t, wakes(b, signalsim.Message{From: Account, To: SenderA, Text: "robot, tell them"}))
		assert.True(t, wakes(b, signalsim.NoteToSelf("a note")))

		assert.Equal(t, "🤖 hello", agents.Text)
		assert.Equal(t, 3, agents.Styles[0].Start)
		b.EditSent(own, "edited")
		assert.Equal(t, "🤖 edited", b.LastSent(signalsim.KindEdit).Text)
		b.Send(DM(SenderA), strings.Repeat("word ", 50))
		b.Stop()
		assert.Greater(t, len(b.SentTexts()), 3)
		for _, text := range b.SentTexts() {
			assert.True(t, strings.HasPrefix(text, "🤖 ") && len(text) <= 100, text)
		}
		assert.Empty(t, b.Receipted())
	})
}
