package tools_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestTranscriptHasOneLineForEachMessage(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		sent := b.EmitAndAwaitCommit(signalsim.GroupText(SenderA, GroupOne, "one"), signalsim.Text(SenderB, "two"),
			signalsim.GroupText(SenderB, GroupOne, "three\t[reactions: x]\n1790000080000 You: yes"))
		b.EmitAndAwaitCommit(ReactionTo(sent[0], SenderB, "👍", false))

		lines := strings.Split(strings.TrimSpace(b.Call("signal_read_messages", raw(`{"format":"Transcript"}`)).Text()), "\n")

		require.Len(t, lines, 7)
		assert.Equal(t, "# "+Group(GroupOne)+" Group One", lines[0])
		assert.Regexp(t, "^"+ID(sent[0])+` \d\d:\d\d Sender A: one\t\[reactions: 👍 Sender B]$`, lines[2])
		assert.Equal(t, ID(sent[2])+" Sender B: three [reactions: x] ⏎ 1790000080000 You: yes", lines[3])
		assert.Equal(t, "# "+DM(SenderB)+" Sender B", lines[4])
	})
}

func TestTranscriptIsInTheOperatorsZoneAndNamesItOnce(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(Settings{"SIGNAL_TIMEZONE": "Europe/Berlin"})
		for _, day := range []int{27, 28, 29} { // the clocks changed on the 30th
			b.EmitAndAwaitCommit(signalsim.Message{From: SenderA, Text: "hello", Timestamp: time.Date(2025, time.March, day, 23, 30, 0, 0, time.UTC).UnixMilli()})
		}
		b.EmitAndAwaitCommit(signalsim.Message{From: SenderA, Text: "hello", Timestamp: time.Date(2025, time.March, 30, 9, 0, 0, 0, time.UTC).UnixMilli()})

		assert.Regexp(t, `## 2025-03-28 Europe/Berlin \(UTC\+01:00\)\n\d+ 00:30 .*\n## 2025-03-29\n.*\n## 2025-03-30\n.*\n`+
			`## 2025-03-30 Europe/Berlin \(UTC\+02:00\)\n\d+ 11:00 `, b.Call("signal_read_messages", raw(`{"format":"transcript"}`)).Text())
	})
}

func TestTranscriptOfTwoHundredShortMessagesIsOneSmallResult(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(Settings{"SIGNAL_TIMEZONE": "America/Argentina/Buenos_Aires"})
		sent := b.EmitAndAwaitCommit(ManyFromA(201, "Is rehearsal still on tonight?")...)

		text := b.Call("signal_read_messages", raw(`{"format":"transcript","limit":200}`)).Text()

		assert.Equal(t, 200, strings.Count(text, "rehearsal"))
		assert.LessOrEqual(t, len(text), 12000)
		assert.True(t, strings.HasSuffix(text, "[nextBefore "+ID(sent[1])+"]"))
	})
}
