package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestEachEditReplacesTheLastUnderOneID(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	own := b.Send(Group(GroupOne), "first")

	assert.Equal(t, own, b.EditSent(own, "second"))
	b.Hear(signalsim.GroupText(SenderA, GroupOne, "the account is known from here on"))
	b = b.Restart()
	assert.Equal(t, own, b.EditSent(own, "**third**, @Sender B"))

	edits := b.Signal.Sent(signalsim.KindEdit)
	require.Len(t, edits, 2)
	assert.Equal(t, own.MessageID, ID(edits[0].Target))
	assert.Equal(t, edits[0].Timestamp, edits[1].Target)
	assert.Equal(t, "third, \uFFFC", edits[1].Text)
	assert.Equal(t, []signalsim.Style{{Style: "BOLD", Length: 5}}, edits[1].Styles)
	assert.Equal(t, []signalsim.Mention{{Person: SenderB, Start: 7, Length: 1}}, edits[1].Mentions)
	assert.Contains(t, b.Backscroll(own.ChannelID, hostsim.History{Limit: 5}).History[0].Text(), "**third**")
}
