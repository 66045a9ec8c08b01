package e2e

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

// textLimit is the most text that one send takes.
const textLimit = 256 << 10

func TestTextIsSplitAtTheBestBreak(t *testing.T) {
	a, b, c := strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("c", 40)
	family := "👩‍👩‍👧‍👦" // 25 bytes
	for name, tc := range map[string]struct {
		text  string
		parts []string
	}{
		"paragraphs": {a + "\n\n" + b + "\n" + c, []string{a, b + "\n" + c}},
		"lines":      {a + "\n" + b + " " + c, []string{a, b + " " + c}},
		"words":      {a + " " + b + " " + c, []string{a + " " + b, c}},
		"clusters":   {"x" + strings.Repeat(family, 4), []string{"x" + strings.Repeat(family, 3), family}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{env: settings{"SIGNAL_SPLIT_BYTES": "100"}})

			report := b.post(letter{Recipient: senderA.UUID, Message: tc.text})

			assert.Equal(t, tc.parts, b.sentTexts())
			assert.Equal(t, each(b.signal.Sent(signalsim.KindMessage), func(s signalsim.Sent) string { return id(s.Timestamp) }), report.Parts)
			assert.Equal(t, report.Parts[0], report.MessageID)
		})
	}
}

func TestStylesAndMentionsCarryOverASplit(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_SPLIT_BYTES": "100"}})

	b.send(group(groupOne), "🎉 **"+strings.Repeat("語", 31)+" bold @Sender B** plain")

	sent := b.signal.Sent(signalsim.KindMessage)
	require.Equal(t, []string{"🎉 " + strings.Repeat("語", 31), "bold \uFFFC plain"}, b.sentTexts())
	assert.Equal(t, []signalsim.Style{{Style: "BOLD", Start: 3, Length: 31}}, sent[0].Styles)
	assert.Equal(t, []signalsim.Style{{Style: "BOLD", Length: 6}}, sent[1].Styles)
	assert.Empty(t, sent[0].Mentions)
	assert.Equal(t, []signalsim.Mention{{Person: senderB, Start: 5, Length: 1}}, sent[1].Mentions)
}

func TestSizeDecidesHowTextIsSent(t *testing.T) {
	for size, parts := range map[int][]int{
		2000:      {2000},
		2001:      {2000, 1},
		10000:     {2000, 2000, 2000, 2000, 2000},
		10001:     {10001},
		textLimit: {64000, 64000, 64000, 64000, 6144},
	} {
		t.Run(strconv.Itoa(size), func(t *testing.T) {
			b := newWorld(t).start(setup{})

			b.send(senderA.UUID, strings.Repeat("x", size))

			assert.Equal(t, parts, each(b.sentTexts(), func(text string) int { return len(text) }))
		})
	}
}

func TestLongTextIsCutByBytesBetweenCharacters(t *testing.T) {
	b := newWorld(t).start(setup{})

	b.publish(dm(senderA), "**"+strings.Repeat("語", 30000)+"**")

	sent := b.signal.Sent(signalsim.KindMessage)
	require.Len(t, sent, 2)
	for i, characters := range []int{21333, 8667} {
		assert.True(t, sent[i].LongText)
		assert.Equal(t, strings.Repeat("語", characters), sent[i].Text)
		assert.Equal(t, []signalsim.Style{{Style: "BOLD", Length: characters}}, sent[i].Styles)
	}
}

func TestTextOverTheLimitIsRefused(t *testing.T) {
	b := newWorld(t).start(setup{})
	text := strings.Repeat("x", textLimit+1)

	assert.Contains(t, b.callFailing("signal_send", sendArgs{senderA.UUID, text}), "256 KiB")
	assert.Contains(t, b.publish(dm(senderA), text).Reason, "256 KiB")

	assert.Empty(t, b.signal.Calls("send"))
}

func TestSplitTextStopsAtAPartThatFails(t *testing.T) {
	for advice, fault := range map[string]signalsim.Fault{
		"Send only the rest": {Code: -32602, Message: "Specified account does not exist"},
		"may have been sent": {Drop: true},
	} {
		t.Run(advice, func(t *testing.T) {
			b := newWorld(t).start(setup{})
			fault.Method, fault.Skip = "send", 1
			b.signal.Inject(fault)

			report := b.post(letter{Recipient: senderA.UUID, Message: strings.Repeat("x", 5000)})

			assert.Equal(t, "partial", report.Status)
			assert.Contains(t, report.Reason, "first 1 of 3")
			assert.Contains(t, report.Reason, advice)
			assert.Equal(t, ids(b.onlySent(signalsim.KindMessage).Timestamp), report.Parts)
			assert.Len(t, b.signal.Calls("send"), 2)
		})
	}
}
