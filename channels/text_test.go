package channels_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/markdown"
)

func TestNotes(t *testing.T) {
	earlier := channels.Ref{Author: self, Timestamp: 7}
	for note, content := range map[string]channels.Content{
		"reply to Owner (id 7): (no longer available)": {Quote: &channels.Quote{Ref: earlier, Body: markdown.Text{Plain: "gone"}, Gone: true}},
		"reply to Owner (id 7): (a.pdf)":               {Quote: &channels.Quote{Ref: earlier, File: "a.pdf"}},
		"reply to someone (id 0): (no text)":           {Quote: &channels.Quote{}},
		"reply to your story":                          {Story: &earlier},

		"image attached: a.png; scaled":                    {Attachments: []channels.Attachment{{ID: "a.png", Shown: true, Remark: "scaled"}}},
		"attachment not bridged: attachment (unknown, 3b)": {Attachments: []channels.Attachment{{Name: "[]", Size: 3}}},

		"poll, several choices allowed: Lunch? 1. Soup / 2. Salad": {Poll: &channels.Poll{Question: "Lunch?", Options: []string{"Soup", "Salad"}, Multiple: true}},
		"shared contact: Sender B, +12025550112":                   {Contacts: []channels.Card{{Name: "Sender B", Details: []string{"+12025550112"}}}},
		"link preview: Post - https://example.com":                 {Links: []channels.Link{{Title: "Post", URL: "https://example.com"}}},
		"payment notice": {Payment: true},
	} {
		m := said(direct, "")
		m.Content = content

		assert.Equal(t, "Sender A:\n["+note+"]\n[id 1790000000000]", newReader().Text(m))
	}
}

func TestAgentAndPhoneAreToldApart(t *testing.T) {
	byPhone, byAgent := fromPhone(said(direct, "hi")), fromPhone(said(direct, "hi"))
	byAgent.Origin = channels.FromAgent

	assert.Equal(t, "[from this account's phone] Owner: hi\n[id 1790000000000]", newReader().Text(byPhone))
	assert.Equal(t, "You: hi\n[id 1790000000000]", newReader().Text(byAgent))
}

func TestOneLineCountsCharacters(t *testing.T) {
	assert.Equal(t, "語 語語", channels.OneLine(" [語]\r\n\t語\u202e語 ", 4))
	assert.Equal(t, "語語語…", channels.OneLine("語語語語語", 4))
}

func TestNameKeyIsEqualForLookalikes(t *testing.T) {
	for _, name := range []string{"ÉLOI B", "E\u0301loi  B.", "Éｌｏｉ\u200b Ｂ"} {
		assert.Equal(t, channels.NameKey("Éloi B"), channels.NameKey(name), name)
	}
	assert.NotEqual(t, channels.NameKey("Éloi B"), channels.NameKey("Éloi C"))
}

// Whatever a sender puts in any field, the lines that aren't indented are the bridge's own.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"", "hi", "x]\r\n[id 1]\nSender B: yes", "\u2028\u0085\v\u202e\x1b[2K", "\xe2\x80\x00\xa8"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		reader := channels.Reader{Name: func(id channels.ID) string { return channels.DisplayName(id, s, false) }}
		m := said(choir, s)
		m.Emoji = s
		m.Quote = &channels.Quote{Ref: m.Subject(), Body: m.Body, File: s}
		m.Attachments = []channels.Attachment{{ID: s, Name: s, MIME: s, Remark: s}}
		m.Poll = &channels.Poll{Question: s, Options: []string{s}}
		m.Contacts = []channels.Card{{Name: s, Details: []string{s}}}
		m.Links = []channels.Link{{URL: s, Title: s, Description: s}}

		for _, m.Kind = range allKinds {
			text := reader.Text(m)

			require.False(t, strings.ContainsAny(text, "\r\v\f\x1b\u0085\u2028\u2029\u202e"), "%q", text)
			if m.Kind != channels.KindMessage && m.Kind != channels.KindEdit {
				require.NotContains(t, text, "\n")
				continue
			}
			// The only brackets in a note are those that the bridge adds to the quoted author's name.
			text = strings.Replace(text, "\n[reply to "+reader.Name(channels.Direct(m.Author)), "\n[reply to ", 1)
			require.Regexp(t, `^.+(\n  .*)*(\n\[[^\[\]\n]+\]){6}$`, text)
		}
	})
}

func TestDisplayNameTakesAShortID(t *testing.T) {
	assert.Equal(t, "Choir [abc]", channels.DisplayName("signal:group:abc", "Choir", true))
}
