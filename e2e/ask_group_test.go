package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestPollsTimeoutGivesTheTallySoFar(t *testing.T) {
	t.Parallel()
	for name, interrupt := range Interruptions {
		t.Run(name, func(t *testing.T) {
			b, q := NewWorld(t).StartInGroup(), LunchQuestion.To(Group(GroupOne))
			b.CallAsk(q)
			poll := b.OnlySent(signalsim.KindPoll)
			b.EmitAndAwaitCommit(signalsim.GroupText(SenderB, GroupOne, "1"), VoteOn(poll, SenderB, 7), VoteOn(poll, SenderB, 0, 1), VoteOn(poll, SenderA, 1))
			interrupt(b)
			b = b.Start(b.Setup)

			got := b.CallAsk(q)

			assert.Equal(t, "timeout", got.Status)
			assert.Contains(t, got.Note, "No decision was made: 1 of 2 have voted")
			assert.Equal(t, []OptionTally{{Option: "Soup", Votes: 0, Voters: nil}, {Option: "Green salad", Votes: 1, Voters: []string{SenderA.Name}}, {Option: "🍕", Votes: 0, Voters: nil}}, got.Tally)

			late := b.Await(b.Signal.Emit(VoteOn(poll, SenderB, 2)))
			assert.Contains(t, late.Text(), "Sender B voted for 🍕")
			assert.Subset(t, late.Tags, []string{"chat:addressed", "chat:reply"})
			assert.Equal(t, "answered", b.CallAsk(q).Status)
			b.OnlySent(signalsim.KindPoll)
		})
	}
}
