package store_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestSearchFollowsEditsAndDeletes(t *testing.T) {
	t.Parallel()
	for name, indexedFirst := range map[string]bool{"before indexing": false, "after indexing": true} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).StartPlainMCP(nil)
			sent := b.EmitAndAwaitCommit(FromA("apple", "apple pie")...)
			own := b.Send(SenderA.UUID, "apple juice")
			if indexedFirst {
				assert.Len(t, b.SearchIDs("apple"), 3)
			}

			b.EmitAndAwaitCommit(signalsim.Message{From: SenderA, EditOf: sent[0], Text: "pear"}, signalsim.Message{From: SenderA, Delete: sent[1]})
			b.EditSent(own, "pear juice")

			assert.Empty(t, b.SearchIDs("apple"))
			assert.Empty(t, b.SearchIDs("pie"))
			assert.Equal(t, []string{ID(sent[0]), own.MessageID}, b.SearchIDs("pear"))
		})
	}
}

func TestSearchCoversWhatAMessageCarriesButNotItsQuote(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		sent := b.EmitAndAwaitCommit(
			WithFile(Invoice),
			signalsim.Message{From: SenderA, Group: GroupOne.ID, Poll: &signalsim.Poll{Question: "Lunch?", Options: []string{"Soup", "Salad"}}},
			signalsim.Text(SenderA, strings.Repeat("filler ", 5000)+"needle"),
			signalsim.Message{From: SenderA, Text: "yes", Quote: &signalsim.Quote{Author: SenderB, Timestamp: 1_700_000_000_000, Text: "needle"}},
		)

		for i, query := range []string{"invoice.pdf", "lunch salad", "needle"} {
			assert.Equal(t, IDs(sent[i]), b.SearchIDs(query), query)
		}
	})
}
