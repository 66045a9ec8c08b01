package runner

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAnswerLosesOnlyWhatWasSaidOrShowsNothing(t *testing.T) {
	for _, c := range []struct {
		textBlocks, sent []string
		want             string
	}{
		{[]string{"**Hello**  there.\n"}, []string{"Hello there!"}, ""},
		{[]string{"One\n\nTwo"}, []string{"One", "Two"}, ""},
		{[]string{"One", "Two"}, []string{"One Two"}, ""},
		{[]string{"Noon", "Anything else?"}, []string{"Noon"}, "Anything else?"},
		{[]string{"\u200b", "<br>", " \n"}, nil, ""},
		{[]string{"..."}, nil, "..."},
		{[]string{"-5"}, []string{"5"}, "-5"},
		{[]string{"👎"}, []string{"👍"}, "👎"},
		{[]string{"Noon?"}, []string{"Noon"}, "Noon?"},
		{[]string{"[map](https://example.com/b)"}, []string{"[map](https://example.com/a)"}, "[map](https://example.com/b)"},
	} {
		assert.Equal(t, c.want, withoutRepeats(c.textBlocks, c.sent), "%q after %q", c.textBlocks, c.sent)
	}
}
