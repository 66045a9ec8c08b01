package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestTypedMarkdownBecomesSignalStyles(t *testing.T) {
	b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_MARKDOWN": "typed"}})

	for _, tc := range []struct {
		markdown, text string
		styles         []string
	}{
		{"🎉 **bold** *italic*", "🎉 bold italic", []string{"3:4:BOLD", "8:6:ITALIC"}},
		{"~~gone~~ ||secret|| `code`", "gone secret code", []string{"0:4:STRIKETHROUGH", "5:6:SPOILER", "12:4:MONOSPACE"}},
		{"**a *b* c**", "a b c", []string{"0:5:BOLD", "2:1:ITALIC"}},
		{"```sh\n# note\n_tmp_\n```", "# note\n_tmp_", []string{"0:12:MONOSPACE"}},
		{"# Plan\n* one\n* **two**\n\n> quoted", "# Plan\n* one\n* two\n\n> quoted", []string{"15:3:BOLD"}},
		{"[the score](https://example.com/a_b_c)", "the score (https://example.com/a_b_c)", nil},
		{"max_retry_count at https://x.example/a_b_c\n* item\n* item", "max_retry_count at https://x.example/a_b_c\n* item\n* item", nil},
		{"snake_case 2*3*4 __init__.py ~5 min a || b <b>x</b>", "snake_case 2*3*4 __init__.py ~5 min a || b <b>x</b>", nil},
	} {
		result := b.Send(SenderA.UUID, tc.markdown)

		sent := b.AwaitSent(func(s signalsim.Sent) bool { return ID(s.Timestamp) == result.MessageID })
		assert.Equal(t, tc.text, sent.Text)
		assert.ElementsMatch(t, tc.styles, Each(sent.Styles, func(s signalsim.Style) string {
			return fmt.Sprintf("%d:%d:%s", s.Start, s.Length, s.Style)
		}), tc.markdown)
	}
}
