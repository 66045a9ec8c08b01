package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestContactsAreListedAndFiltered(t *testing.T) {
	w := NewWorld(t)
	w.Rename(SenderB, "Zoë Müller")
	b := w.StartPlainMCP(nil)

	assert.Equal(t, []ListItem{
		{ChannelID: DM(SenderA), Name: "Sender A", Number: SenderA.Number},
		{ChannelID: DM(SenderC), Name: "Sender C"},
		{ChannelID: DM(SenderB), Name: "Zoë Müller", Number: SenderB.Number},
	}, b.List("contacts", ListQuery{}).Contacts)
	for query, want := range map[string][]string{
		" SENDER ":                    {"Sender A", "Sender C"},
		"zoe mul":                     {"Zoë Müller"},
		"+1 (202) 555-0101":           {"Sender A"},
		strings.ToUpper(SenderC.UUID): {"Sender C"},
		DM(SenderC):                   {"Sender C"},
		SenderC.Number:                {},
		"nobody":                      {},
	} {
		assert.Equal(t, want, ItemNames(b.List("contacts", ListQuery{Query: query}).Contacts), query)
	}
}
