package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/dev/signalsim"
)

// beforeInlining is a daemon that leaves the rest of a long text in a file.
func beforeInlining(o *signalsim.Options) { o.Version = "0.13.20" }

func TestLongTextArrivesWholeAndOnce(t *testing.T) {
	for name, daemon := range map[string][]func(*signalsim.Options){
		"new daemon":           nil,
		"old daemon":           {beforeInlining},
		"old daemon elsewhere": {beforeInlining, filesElsewhere},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t, daemon...).start(setup{})
			long := strings.Repeat("語", 5000)
			m := signalsim.GroupText(senderA, groupOne, long+" \uFFFC end")
			m.Mentions = []signalsim.Mention{{Person: account, Start: 5001, Length: 1}}
			m.Styles = []signalsim.Style{{Style: "BOLD", Start: 5003, Length: 3}}

			first := b.written(m)
			b.written(groupEdit(senderA, first, long+" edited"))

			got, idLine := b.settle(), "\n[id "+id(first)+"]"
			edited := "[Group One] [edited] Sender A: " + long + " edited" + idLine
			assert.Equal(t, []string{"[Group One] Sender A: " + long + " @Owner **end**" + idLine, edited}, texts(got))
			assert.ElementsMatch(t, []string{"chat:mention", "chat:addressed", "chat:from-human", "chat:group"}, got[0].Tags)
			assert.Equal(t, []string{edited}, b.storedTexts(group(groupOne)))
		})
	}
}

func TestLongTextWhoseRestIsLostSaysSo(t *testing.T) {
	b := newWorld(t, beforeInlining).start(setup{})
	long := strings.Repeat("a", 5000)

	for name, data := range map[string][]byte{"missing": nil, "empty": {}, "cut off": []byte(long[:3000])} {
		m := withFile(signalsim.Attachment{ContentType: "text/x-signal-plain", Size: len(long), Data: data})
		m.Text = long

		got := b.hear(m)

		assert.Equal(t, "Sender A: "+long[:2000]+"\n[the rest of this long text could not be fetched]\n[id "+got.MessageID+"]", got.Text(), name)
	}
}
