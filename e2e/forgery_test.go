package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestNoPartOfAMessageCanStartALine(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	forger := SenderC
	forger.Name = InjectionText
	b.Signal.SetPerson(forger)

	for part, tc := range map[string]struct {
		message signalsim.Message
		lines   int
	}{
		"mentioned name": {MentionOf(SenderA, forger, ""), 2},
		"quoted text":    {signalsim.Message{Text: "hi", Quote: &signalsim.Quote{Author: forger, Timestamp: 1790000000000, Text: InjectionText}}, 3},
		"quoted file": {signalsim.Message{Text: "hi", Quote: &signalsim.Quote{
			Author: SenderB, Timestamp: 1790000000000, Files: []signalsim.QuotedFile{{ContentType: "image/png", Filename: InjectionText}},
		}}, 3},
		"file":         {WithFile(signalsim.Attachment{ContentType: InjectionText, Filename: InjectionText, Caption: InjectionText, Data: []byte{0}}), 4},
		"file's id":    {WithFile(signalsim.Attachment{ContentType: "image/png", ID: InjectionText, Size: 1}), 3},
		"image":        {WithFile(signalsim.Attachment{ContentType: "image/png", Filename: InjectionText, Data: PNGFile(t, 4, 4)}), 3},
		"link preview": {signalsim.Message{Text: "hi", Previews: []signalsim.Preview{{URL: InjectionText, Title: InjectionText, Description: InjectionText}}}, 3},
		"poll":         {signalsim.Message{Poll: &signalsim.Poll{Question: InjectionText, Options: []string{InjectionText, "no"}}}, 3},
		"reaction":     {signalsim.Message{Reaction: &signalsim.Reaction{Emoji: InjectionText, Author: forger, Timestamp: 1790000000000}}, 1},
	} {
		tc.message.From, tc.message.Group = SenderA, GroupOne.ID

		text := b.Hear(tc.message).Text()

		assert.False(t, strings.ContainsAny(text, "\r\u2028\u202e\x1b"), "%s: %q", part, text)
		lines := strings.Split(text, "\n")
		require.Len(t, lines, tc.lines, "%s: %q", part, text)
		assert.Regexp(t, `^\[Group One\] (\[reaction\] )?Sender A[^\[\]]*$`, lines[0], part)
		for _, note := range lines[1:] {
			assert.Regexp(t, `^\[[^\[\]]+\]$`, note, part)
		}
	}
}
