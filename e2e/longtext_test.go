package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestLongTextArrivesWholeAndOnce(t *testing.T) {
	t.Parallel()
	for name, daemon := range map[string][]func(*signalsim.Options){
		"new daemon":           nil,
		"old daemon":           {BeforeInlining},
		"old daemon elsewhere": {BeforeInlining, FilesElsewhere},
	} {
		t.Run(name, func(t *testing.T) {
			b := NewWorld(t, daemon...).Start(Setup{})
			long := strings.Repeat("語", 5000)
			m := signalsim.GroupText(SenderA, GroupOne, long+" \uFFFC end")
			m.Mentions = []signalsim.Mention{{Person: Account, Start: 5001, Length: 1}}
			m.Styles = []signalsim.Style{{Style: "BOLD", Start: 5003, Length: 3}}

			first := b.EmitAndAwait(m)
			b.EmitAndAwait(GroupEdit(SenderA, first, long+" edited"))

			got, idLine := b.OfferedSoFar(), "\n[id "+ID(first)+"]"
			edited := "[Group One] [edited] Sender A: " + long + " edited" + idLine
			assert.Equal(t, []string{"[Group One] Sender A: " + long + " @Owner **end**" + idLine, edited}, Texts(got))
			assert.ElementsMatch(t, []string{"chat:mention", "chat:addressed", "chat:from-human", "chat:group"}, got[0].Tags)
			assert.Equal(t, []string{edited}, b.StoredTexts(Group(GroupOne)))
		})
	}
}
