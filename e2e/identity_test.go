package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestListedNumberThatChangesHandsOpensANewChannelAndShutsTheOld(t *testing.T) {
	b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.Number + "," + SenderB.Number}})
	b.Hear(signalsim.Text(SenderB, "before"))
	// The host opens a channel in its own time, and could not once that is gone.
	b.Until("the channel to be opened", func() bool { return b.IsOpen(DM(SenderB)) })
	former := WithHiddenNumber(SenderB)
	former.Number = "+12025550177"
	newOwner := signalsim.Person{UUID: "d00d0000-4e5f-4061-8c73-000000000104", Number: SenderB.Number, Name: "Sender D"}
	b.Signal.SetPerson(former)

	got := b.Hear(signalsim.Text(newOwner, "hi"))
	b.Signal.Emit(signalsim.Text(former, "after"))

	assert.Equal(t, DM(newOwner), got.ChannelID)
	assert.Len(t, b.OfferedSoFar(), 2)
	assert.ElementsMatch(t, []string{DM(SenderA), DM(newOwner)}, b.Listed())
	assert.Equal(t, []string{got.Text()}, b.StoredTexts(DM(newOwner)))
}
