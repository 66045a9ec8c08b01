package outbound_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

// textLimit is the most text that one send takes.
const textLimit = 256 << 10

func TestStylesAndMentionsCarryOverASplit(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_SPLIT_BYTES": "100"}})

		b.Send(Group(GroupOne), "🎉 **"+strings.Repeat("語", 31)+" bold @Sender B** plain")

		sent := b.Signal.Sent(signalsim.KindMessage)
		require.Equal(t, []string{"🎉 " + strings.Repeat("語", 31), "bold \uFFFC plain"}, b.SentTexts())
		assert.Equal(t, []signalsim.Style{{Style: "BOLD", Start: 3, Length: 31}}, sent[0].Styles)
		assert.Equal(t, []signalsim.Style{{Style: "BOLD", Length: 6}}, sent[1].Styles)
		assert.Empty(t, sent[0].Mentions)
		assert.Equal(t, []signalsim.Mention{{Person: SenderB, Start: 5, Length: 1}}, sent[1].Mentions)
	})
}

func TestSizeDecidesHowTextIsSent(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for size, parts := range map[int][]int{
		2000:      {2000},
		2001:      {2000, 1},
		10000:     {2000, 2000, 2000, 2000, 2000},
		10001:     {10001},
		textLimit: {64000, 64000, 64000, 64000, 6144},
	} {
		FakeClockRun(t, strconv.Itoa(size), func(t *testing.T) {
			b := NewWorld(t).Start(Setup{})

			b.Send(SenderA.UUID, strings.Repeat("x", size))

			assert.Equal(t, parts, Each(b.SentTexts(), func(text string) int { return len(text) }))
		})
	}
}

func TestLongTextIsCutByBytesBetweenCharacters(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		b.MustPublish(DM(SenderA), "**"+strings.Repeat("語", 30000)+"**")

		sent := b.Signal.Sent(signalsim.KindMessage)
		require.Len(t, sent, 2)
		for i, characters := range []int{21333, 8667} {
			assert.True(t, sent[i].LongText)
			assert.Equal(t, strings.Repeat("語", characters), sent[i].Text)
			assert.Equal(t, []signalsim.Style{{Style: "BOLD", Length: characters}}, sent[i].Styles)
		}
	})
}

func TestTextOverTheLimitIsRefused(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		text := strings.Repeat("x", textLimit+1)

		assert.Contains(t, b.CallFailing("signal_send", SendArgs{Recipient: SenderA.UUID, Message: text}), "256 KiB")
		assert.Contains(t, b.MustPublish(DM(SenderA), text).Reason, "256 KiB")

		assert.Empty(t, b.Signal.Calls("send"))
	})
}

func TestSplitTextStopsAtAPartThatFails(t *testing.T) {
	t.Parallel()
	for advice, fault := range map[string]signalsim.Fault{
		"Send only the rest": {Code: -32602, Message: "Specified account does not exist"},
		"may have been sent": {Drop: true},
	} {
		FakeClockRun(t, advice, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{})
			fault.Method, fault.Skip = "send", 1
			b.Signal.Inject(fault)

			report := b.SendWith(SendRequest{Recipient: SenderA.UUID, Message: strings.Repeat("x", 5000)})

			assert.Equal(t, "partial", report.Status)
			assert.Contains(t, report.Reason, "first 1 of 3")
			assert.Contains(t, report.Reason, advice)
			assert.Equal(t, IDs(b.OnlySent(signalsim.KindMessage).Timestamp), report.Parts)
			assert.Len(t, b.Signal.Calls("send"), 2)
		})
	}
}
