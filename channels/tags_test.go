package channels_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/channels"
	"signal-mcpl/markdown"
)

func newReader() channels.Reader {
	names := map[channels.ID]string{channels.Direct(self): "Owner", direct: "Sender A", choir: "Choir"}
	return channels.Reader{
		Self: self, WakeWords: []string{"robo"},
		Name: func(id channels.ID) string { return channels.DisplayName(id, names[id], false) },
	}
}

// brief writes tags without their common prefix.
func brief(tags []channels.Tag) string {
	words := make([]string, len(tags))
	for i, tag := range tags {
		words[i] = strings.TrimPrefix(string(tag), "chat:")
	}
	return strings.Join(words, " ")
}

func fromPhone(m channels.Message) channels.Message {
	m.Author, m.Origin = self, channels.FromPhone
	return m
}

func TestTags(t *testing.T) {
	mention, reply, album := said(choir, "\uFFFC"), said(choir, "yes"), said(choir, "https://example.com")
	mention.Body.Mentions = []markdown.Mention{{UUID: string(self), Length: 1}}
	reply.Quote = &channels.Quote{Ref: channels.Ref{Author: self}}
	album.Attachments = []channels.Attachment{{MIME: "image/png"}, {MIME: "image/heic"}, {MIME: "audio/aac"}, {}}

	for want, m := range map[string]channels.Message{
		"ambient from-human group":                                       said(choir, "hi"),
		"dm addressed from-human private":                                fromPhone(said(channels.Direct(self), "a note")),
		"ambient from-self group":                                        fromPhone(said(choir, "robo")),
		"mention addressed from-human group":                             mention,
		"reply addressed from-human group":                               reply,
		"reaction ambient from-human to-self private":                    about(fromPhone(said(direct, "hi")), channels.KindReaction),
		"edited ambient from-human private":                              about(said(direct, "hi"), channels.KindEdit),
		"deleted ambient from-human group":                               about(mention, channels.KindDelete),
		"ambient from-human group has-image has-audio has-file has-link": album,
	} {
		assert.Equal(t, want, brief(newReader().Tags(m)))
	}
}

func TestEditThatMayReplaceAMessageStaysAddressed(t *testing.T) {
	reader := newReader()
	reader.Coalescing = true
	edit := about(said(choir, "robo?"), channels.KindEdit)
	edit.Body.Plain, edit.Revision, edit.Addressing = "anybody?", edit.Timestamp, []channels.Tag{channels.TagMention}

	assert.Equal(t, "edited mention addressed from-human group", brief(reader.Tags(edit)))
}

func TestUnknownAccountIsNotAnUnknownAuthor(t *testing.T) {
	reply := said(choir, "yes")
	reply.Quote = &channels.Quote{}

	assert.Empty(t, channels.Reader{}.Addressing(reply))
}

func TestWakeWordsCountWhole(t *testing.T) {
	reader := channels.Reader{WakeWords: []string{"", "c++", "hey helper", "bot"}}

	for text, wakes := range map[string]bool{
		"(BOT)": true, "ｂｏｔ": true, "robot bot": true, "bot你好": true, "hey\nhelper": true, "c++20": true,
		"": false, "bots": false, "bot_2": false, "abc++": false, "botä": false,
		"https://x.example/bot/1": false, "bot@x.example": false, "me@bot.example": false, "WWW.bot.example": false, "x.example/bot": false,
		"@bot": true, "bot: https://x.example/bot": true, "me@x.example,bot": true, "you/bot": true, "hey www.x.example helper": false,
	} {
		assert.Equal(t, wakes, reader.Addressing(said(choir, text)) != nil, text)
	}
}

var allKinds = []channels.Kind{
	channels.KindMessage, channels.KindReaction, channels.KindEdit, channels.KindDelete, channels.KindVote,
	channels.KindPollEnd, channels.KindPin, channels.KindCall, channels.KindSafetyNumber, channels.KindTimer, channels.KindStory,
}

// Hosts wake on dm, mention and reply, so an ambient message must have none of them.
func TestEveryMessageIsEitherAddressedOrAmbient(t *testing.T) {
	waking := []channels.Tag{channels.TagDM, channels.TagMention, channels.TagReply}
	reader := newReader()
	for _, m := range []channels.Message{said(direct, "hi"), said(choir, "hi"), said(choir, "robo")} {
		for _, m.Kind = range allKinds {
			for _, m.Origin = range []channels.Origin{channels.FromOthers, channels.FromPhone, channels.FromAgent} {
				for _, reader.Coalescing = range []bool{false, true} {
					tags := reader.Tags(m)

					wakes := slices.ContainsFunc(tags, func(tag channels.Tag) bool { return slices.Contains(waking, tag) })
					assert.Equal(t, wakes, slices.Contains(tags, channels.TagAddressed), tags)
					assert.Equal(t, !wakes, slices.Contains(tags, channels.TagAmbient), tags)
					assert.Subset(t, channels.AllTags(), tags)
				}
			}
		}
	}
}
