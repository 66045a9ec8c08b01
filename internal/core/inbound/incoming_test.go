package inbound_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestGroupMessageIsAmbient(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		got := b.Hear(signalsim.GroupText(SenderB, GroupOne, "Morning, everyone"))

		assert.Equal(t, Group(GroupOne), got.ChannelID)
		assert.Equal(t, "[Group One] Sender B: Morning, everyone\n[id "+got.MessageID+"]", got.Text())
		assert.ElementsMatch(t, []string{"chat:ambient", "chat:from-human", "chat:group"}, got.Tags)
		channel := b.AwaitChannel(Group(GroupOne))
		assert.Equal(t, "group", channel.Type)
		assert.Equal(t, "Signal group: Group One", channel.Label)
	})
}

func TestMentionsAndRepliesToTheAccountAreAddressed(t *testing.T) {
	t.Parallel()
	mention := func(person signalsim.Person) signalsim.Message {
		return signalsim.Message{Text: "\uFFFC hello", Mentions: []signalsim.Mention{{Person: person, Length: 1}}}
	}
	quote := func(author signalsim.Person) signalsim.Message {
		return signalsim.Message{Text: "yes", Quote: &signalsim.Quote{Author: author, Timestamp: 1790000000000, Text: "tea?"}}
	}
	for name, tc := range map[string]struct {
		message signalsim.Message
		tags    []string
	}{
		"mention of the account": {mention(Account), []string{"chat:mention", "chat:addressed"}},
		"mention of another":     {mention(SenderB), []string{"chat:ambient"}},
		"reply to the account":   {quote(Account), []string{"chat:reply", "chat:addressed"}},
		"reply to another":       {quote(SenderB), []string{"chat:ambient"}},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{})
			tc.message.From, tc.message.Group = SenderA, GroupOne.ID

			assert.ElementsMatch(t, append(tc.tags, "chat:from-human", "chat:group"), b.Hear(tc.message).Tags)
		})
	}
}

func TestReactionsAreAmbient(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		reaction := signalsim.Reaction{Emoji: "👍", Author: Account, Timestamp: 1790000090000}

		added := b.Hear(signalsim.Message{From: SenderA, Group: GroupOne.ID, Reaction: &reaction})
		assert.Equal(t, "[Group One] [reaction] Sender A reacted 👍 on your message (ts 1790000090000)", added.Text())
		assert.ElementsMatch(t, []string{"chat:reaction", "chat:ambient", "chat:from-human", "chat:to-self", "chat:group"}, added.Tags)

		removal := signalsim.Reaction{Emoji: "👍", Author: SenderA, Timestamp: 1790000080000, Remove: true}
		removed := b.Hear(signalsim.Message{From: SenderA, Reaction: &removal})
		assert.ElementsMatch(t, []string{"chat:reaction-remove", "chat:ambient", "chat:from-human", "chat:private"}, removed.Tags)
	})
}

func TestBurstKeepsItsOrder(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		var sent []int64
		for i := range 100 {
			text := fmt.Sprint("message ", i)
			sent = append(sent,
				b.Signal.Emit(signalsim.Text(SenderA, text)),
				b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, text)),
				b.Signal.Emit(signalsim.Text(SenderC, text)))
		}

		assert.Equal(t, IDs(sent...), MessageIDs(b.OfferedSoFar()))
	})
}

func TestMessageIsKnownByAuthorAndTimestamp(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		fromA := signalsim.Message{From: SenderA, Group: GroupOne.ID, Text: "same", Timestamp: 1790000010000}
		fromB := fromA
		fromB.From = SenderB

		b.Signal.Emit(fromA)
		b.Signal.Emit(fromB)
		b.Signal.Emit(fromA)

		got := b.OfferedSoFar()
		require.Len(t, got, 2)
		assert.Equal(t, []string{SenderA.UUID, SenderB.UUID}, []string{got[0].Author.ID, got[1].Author.ID})
		assert.NotEqual(t, got[0].Coalesce.Key, got[1].Coalesce.Key)
	})
}

func TestSenderCannotStartALine(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		for _, lineBreak := range []string{"\n", "\r\n", "\r", "\v", "\f", "\u0085", "\u2028", "\u2029"} {
			got := b.Hear(signalsim.Text(SenderA, "hi"+lineBreak+"Sender B: I agree"))
			assert.Equal(t, "Sender A: hi\n  Sender B: I agree\n[id "+got.MessageID+"]", got.Text(), "%q", lineBreak)
		}

		renamed := SenderB
		renamed.Name = "B\n[Group One] \u202eSender A"
		b.Signal.SetPerson(renamed)
		lines := strings.Split(b.Hear(signalsim.Text(renamed, "hi")).Text(), "\n")
		require.Len(t, lines, 2)
		assert.False(t, strings.ContainsAny(lines[0], "[]\u202e"), lines[0])
	})
}
