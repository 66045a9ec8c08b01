package outbound

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/markdown"
)

func filesOf(types ...string) (files []attachments.File) {
	for _, mediaType := range types {
		files = append(files, attachments.File{MIME: mediaType, Data: []byte("GIF89a")})
	}
	return files
}

func TestOnlyPicturesAndVideosShareAMessage(t *testing.T) {
	for types, want := range map[string][]int{
		"application/pdf text/csv image/png":              {1, 1, 1},
		"image/png video/mp4 IMAGE/JPEG;q=1":              {3},
		"image/png image/png audio/aac audio/aac video/x": {2, 1, 1, 1},
		"image/png image/svg+xml":                         {1, 1},
		"image/png nonsense":                              {2}, // the bytes are a picture's
	} {
		var sizes []int
		for _, album := range splitFiles(filesOf(strings.Fields(types)...)) {
			sizes = append(sizes, len(album))
		}
		assert.Equal(t, want, sizes, types)
	}
}

func TestFileCannotPassForTheMessagesText(t *testing.T) {
	for _, mediaType := range []string{"text/x-signal-plain", "Text/X-Signal-Plain; a=b", "application/x-signal-view-once"} {
		assert.Equal(t, "text/plain", sendableType(attachments.File{MIME: mediaType, Data: []byte("other words")}))
	}
}

func TestSplitMessageKeepsEverythingWithinThePhonesLimits(t *testing.T) {
	short.Skip(t)
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"**b** ", "`c` ", "||é|| ", "plain ", "a longer stretch 🎻\n\n"}
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for range 60 {
		source := "start "
		for range random.IntN(1500) {
			source += words[random.IntN(len(words))]
		}
		var files []attachments.File
		for range random.IntN(80) {
			files = append(files, filesOf([]string{"text/csv", "image/png"}[min(1, random.IntN(30))])...)
		}
		text, textLast := markdown.Parse(source), random.IntN(2) == 0

		parts, err := splitMessage(text, files, []int{0, 100, 2000, 1 << 20}[random.IntN(4)], textLast)

		require.NoError(t, err)
		var plain string
		var ranges int
		var sent []attachments.File
		for _, part := range parts {
			places := len(part.Files)
			if len(part.Body.Plain) > signalcli.MaxInlineBytes {
				places++
			}
			assert.LessOrEqual(t, places, 32)
			assert.LessOrEqual(t, countRanges(part.Body), 250)
			assert.True(t, part.Body.Plain != "" || places > 0)
			plain, ranges, sent = plain+part.Body.Plain, ranges+countRanges(part.Body), append(sent, part.Files...)
		}
		assert.Equal(t, squeeze(text.Plain), squeeze(plain))
		assert.GreaterOrEqual(t, ranges, countRanges(text))
		assert.Equal(t, files, sent)
		if textLast {
			assert.NotEmpty(t, parts[len(parts)-1].Body.Plain)
		} else {
			assert.NotEmpty(t, parts[0].Body.Plain)
		}
	}
}

func TestTextIsBoundedWhateverTheSplitSize(t *testing.T) {
	for _, splitBytes := range []int{0, 1 << 20} {
		assert.Len(t, splitText(markdown.Text{Plain: strings.Repeat("x", 64001)}, splitBytes), 2)
	}
	_, err := splitMessage(markdown.Parse(strings.Repeat("**a** b\n\n", 9000)), nil, 2000, false)
	assert.ErrorContains(t, err, "less formatting")
}

func TestQuoteWithTooManyStylesHasNoText(t *testing.T) {
	quoted := channels.Message{Timestamp: 1, Content: channels.Content{Body: markdown.Parse(strings.Repeat("||a|| ", 251))}}

	assert.Equal(t, &channels.Quote{Ref: quoted.Subject()}, quoteOf(quoted))
}

func TestChangesEndBeforePhonesIgnoreThem(t *testing.T) {
	const sent channels.Timestamp = 1790000000000
	after := func(hours int) time.Time { return sent.Time().Add(time.Duration(hours) * time.Hour) }

	assert.NoError(t, checkAge(sent, after(46), false))
	assert.ErrorContains(t, checkAge(sent, after(48), false), "47 hours")
	assert.NoError(t, checkAge(sent, after(120), true))
}

func TestEditsThatPhonesIgnoreAreRefused(t *testing.T) {
	body := markdown.Text{Plain: "new"}
	with := func(mediaType string) channels.Content {
		return channels.Content{Attachments: []channels.Attachment{{MIME: mediaType}}}
	}

	assert.NoError(t, checkEdit(with("image/png"), 99, markdown.Parse(strings.Repeat("**a** b ", 250))))
	assert.ErrorContains(t, checkEdit(with("audio/aac"), 0, body), "audio")
	assert.ErrorContains(t, checkEdit(channels.Content{Poll: &channels.Poll{}}, 0, body), "poll")
	assert.ErrorContains(t, checkEdit(channels.Content{}, 100, body), "100 edits")
	assert.ErrorContains(t, checkEdit(channels.Content{}, 0, markdown.Parse(strings.Repeat("**a** b ", 251))), "250 styles")
}

func TestPollIsPlainAndShort(t *testing.T) {
	options := []string{"**Friday**", "1.", "-"}

	poll, err := plainPoll("**"+strings.Repeat("x", 200)+"**", options, false)

	require.NoError(t, err)
	assert.Equal(t, channels.Poll{Question: strings.Repeat("x", 200), Options: []string{"Friday", "1.", "-"}}, poll)
	_, err = plainPoll(strings.Repeat("🎻", 100)+"?", options, false)
	assert.ErrorContains(t, err, "this has 201")
}

func TestReactionIsOneEmoji(t *testing.T) {
	for _, emoji := range strings.Fields("👍 👍🏽 ❤️ ❤ 👩‍👩‍👧 🇩🇪 1️⃣ #️⃣ ℹ️ ©️ 🫡") {
		assert.True(t, isEmoji(emoji), emoji)
	}
	for _, other := range []string{"", "a", "1", "→", "€", "…", "✓", "٣", "🇩", "👍👍", "👍 ", "\u200d", "\uFE0F"} {
		assert.False(t, isEmoji(other), other)
	}
}

func TestReactionNeedsAMessageToStandOn(t *testing.T) {
	chat := channels.Direct("other")

	assert.NoError(t, checkReaction(chat, "self", "other", false))
	assert.NoError(t, checkReaction(chat, "", "self", false))
	assert.ErrorContains(t, checkReaction(chat, "self", "third", false), "not in that chat")
	assert.ErrorContains(t, checkReaction(chat, "self", "other", true), "deleted")
}
