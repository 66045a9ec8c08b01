package signalsim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var deliveryTime = regexp.MustCompile(`"serverDeliveredTimestamp":\d+`)

func TestAnEnvelopeSaysHowLongItLayOnTheServer(t *testing.T) {
	d := start(t, Options{})
	began := time.Now()
	d.Emit(Text(SenderA, "early"))
	time.Sleep(100 * time.Millisecond)

	var event struct {
		Envelope struct{ ServerReceivedTimestamp, ServerDeliveredTimestamp int64 }
	}
	require.NoError(t, json.Unmarshal([]byte(subscribe(t, d, "").next(t)), &event))

	lay := event.Envelope.ServerDeliveredTimestamp - event.Envelope.ServerReceivedTimestamp
	assert.GreaterOrEqual(t, lay, int64(100))
	assert.LessOrEqual(t, lay, time.Since(began).Milliseconds())
}

func TestBuildersReproduceTheSampleEnvelopes(t *testing.T) {
	at := func(line int64) int64 { return someTime + line*10000 }
	var long []string
	for i := range 80 {
		long = append(long, fmt.Sprintf("Line %03d of a long message.", i+1))
	}
	file := func(contentType, name, id string, size, width, height int) *Attachment {
		return &Attachment{ContentType: contentType, Filename: name, ID: id, Size: size, Width: width, Height: height}
	}
	a, b, one, morning := SenderA, SenderB, GroupOne.ID, &Ref{SenderB, at(3)}
	messages := map[string]Message{
		"direct_text":               Text(a, "Hello there"),
		"direct_text_hidden_number": Text(SenderC, "My number is private"),
		"group_text":                GroupText(b, GroupOne, "Morning, everyone"),
		"group_update":              {From: a, Group: GroupTwo.ID, GroupUpdate: true},
		"group_mentions":            {From: a, Group: one, Text: "👋 \uFFFC can you ask \uFFFC?", Mentions: []Mention{{Account, 3, 1}, {SenderC, 17, 1}}},
		"text_styles": {From: a, Text: "🎉 bold italic secret gone code", Styles: []Style{
			{"BOLD", 3, 11}, {"ITALIC", 8, 6}, {"SPOILER", 15, 6}, {"STRIKETHROUGH", 22, 4}, {"MONOSPACE", 27, 4},
		}},
		"quote":            {From: a, Group: one, Text: "Morning to you", Quote: &Quote{Author: b, Timestamp: at(3), Text: "Morning, everyone"}},
		"attachment_image": {From: a, Attachments: []Attachment{*file("image/jpeg", "photo.jpeg", "Xk3_9fQw-Lm2Pz7RtYb1.jpeg", 48213, 1024, 768)}},
		"quote_with_attachment": {From: a, Text: "This one", Quote: &Quote{Author: a, Timestamp: at(8), Files: []QuotedFile{
			{"image/jpeg", "photo.jpeg", file("image/jpeg", "", "Tq8mN2vB5cX1zL4kJ7hG.jpg", 2104, 200, 150)},
		}}},
		"attachment_voice_note": {From: a, Attachments: []Attachment{*file("audio/aac", "", "Vn4-Hs6Jd8Kf0Lg2Qw_E.aac", 15890, 0, 0)}},
		"view_once":             {From: a, ViewOnce: true, Attachments: []Attachment{*file("image/jpeg", "", "Wo1cE5rT9yU3iO7pA2sD.jpg", 30111, 800, 600)}},
		"long_text_inlined":     {From: a, Text: strings.Join(long, "\n"), Attachments: []Attachment{*file(longTextType, "", "Lg7tX2eR6wQ0aZ4sX8dC.txt", 2239, 0, 0)}},
		"reaction":              {From: a, Group: one, Reaction: &Reaction{"👍", b, at(3), false}},
		"reaction_remove":       {From: a, Group: one, Reaction: &Reaction{"👍", b, at(3), true}},
		"edit":                  {From: a, EditOf: at(1), Text: "Hello there, edited"},
		"remote_delete":         {From: SenderC, Delete: at(2)},
		"sticker":               {From: a, Sticker: &Sticker{"0123456789abcdef0123456789abcdef", 4}},
		"poll_create":           {From: a, Group: one, Poll: &Poll{"Lunch?", true, []string{"Soup", "Salad", "Noodles"}}},
		"poll_vote":             {From: b, Group: one, Vote: &Vote{a, at(18), []int{0, 2}, 1}},
		"poll_terminate":        {From: a, Group: one, ClosePoll: at(18)},
		"pin":                   {From: a, Group: one, Pin: morning},
		"unpin":                 {From: a, Group: one, Unpin: morning},
		"admin_delete":          {From: a, Group: one, AdminDelete: morning},
		"link_preview": {From: a, Text: "See https://example.com/post", Previews: []Preview{
			{"https://example.com/post", "A post", "About things", file("image/png", "", "Pv5bN9mK3jH7gF1dS6aQ.png", 9120, 600, 315)},
		}},
		"expiration_update": {From: b, TimerUpdate: true, ExpiresIn: 3600},
		"disappearing_text": Text(b, "Gone in an hour"),
		"story_reply":       {From: a, Text: "Nice view", StoryReply: &Ref{Account, 1789999000000}},
		"sync_note_to_self": NoteToSelf("Remember the milk"),
		"sync_sent_direct":  {From: Account, To: a, Text: "Sent from my phone"},
		"sync_sent_group":   GroupText(Account, GroupOne, "Hello group, from my phone"),
		"sync_edit":         {From: Account, To: a, EditOf: at(31), Text: "Sent from my phone, edited"},
	}
	untrusted := UntrustedIdentity(b)
	untrusted.Timestamp = at(42)
	others := map[string]Event{
		"receipt_delivery":             Receipt{a, Delivered, []int64{at(31)}, at(36)},
		"receipt_read":                 Receipt{a, Read, []int64{at(31)}, at(37)},
		"typing_started_group":         Typing{b, one, false, at(38)},
		"typing_stopped_direct":        Typing{a, "", true, at(39)},
		"exception_untrusted_identity": untrusted,
	}

	samples, err := os.ReadFile("../../../testdata/envelopes.jsonl")
	require.NoError(t, err)
	d := start(t, Options{})
	client := subscribe(t, d, "")
	var line int64
	var withoutBuilder []string
	for text := range bytes.Lines(samples) {
		var sample struct {
			Name string
			Data json.RawMessage
		}
		require.NoError(t, json.Unmarshal(text, &sample))
		line++
		if message, ok := messages[sample.Name]; ok {
			message.Timestamp = at(line)
			assert.Equal(t, at(line), d.Emit(message))
		} else if event, ok := others[sample.Name]; ok {
			assert.Equal(t, at(line), d.Emit(event))
		} else {
			withoutBuilder = append(withoutBuilder, sample.Name)
			assert.Equal(t, at(line), d.EmitJSON(sample.Data))
		}
		assert.Equal(t, deliveryTime.ReplaceAllString(string(sample.Data), ""), deliveryTime.ReplaceAllString(client.next(t), ""), sample.Name)
	}
	assert.Equal(t, []string{"shared_contact", "story", "sync_read", "sync_empty", "call_offer", "no_content"}, withoutBuilder)
}

func TestEventsCarryRawTextAndRepliesEscapeEmoji(t *testing.T) {
	d := start(t, Options{Groups: []Group{{ID: GroupOne.ID, Name: "👍"}}})
	d.Emit(Text(SenderA, "<👍>\u2028\\u2028"))
	assert.Contains(t, subscribe(t, d, "").next(t), "\"<👍>\u2028\\\\u2028\"")
	assert.Contains(t, result(t, d, "listGroups", "{}"), `"\uD83D\uDC4D"`)
}

func TestOldDaemonsCutLongText(t *testing.T) {
	d := start(t, Options{Version: "0.13.19"})
	d.Emit(Text(SenderA, strings.Repeat("語", 1000)))
	event := subscribe(t, d, "").next(t)
	assert.Equal(t, 666, strings.Count(event, "語"))
	assert.Contains(t, event, `"size":3000`)
}

func TestIncomingFiles(t *testing.T) {
	dir := t.TempDir()
	for _, attachDir := range []string{"", dir} {
		d := start(t, Options{AttachDir: attachDir})
		d.Emit(Message{From: SenderA, Attachments: []Attachment{
			{ID: "a.txt", Data: []byte("hi")}, {ID: "b.c++", Data: []byte("hi")}, {ID: "failed.jpg"},
		}})
		assert.JSONEq(t, `{"data":"aGk="}`, result(t, d, "getAttachment", `{"id":"a.txt"}`))
		assert.Equal(t, codeUser, errorCode(t, d, "getAttachment", `{"id":"b.c++"}`))
		assert.Equal(t, codeUser, errorCode(t, d, "getAttachment", `{"id":"failed.jpg"}`))
	}
	assert.FileExists(t, filepath.Join(dir, "b.c++"))
}
