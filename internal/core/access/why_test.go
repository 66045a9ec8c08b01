package access_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestWhyExplainsTheLatestDecisions(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		env := onlyA()
		env["SIGNAL_WATCH_GROUPS"] = GroupTwo.ID
		b := NewWorld(t).Start(Setup{Env: env})
		b.Hear(signalsim.Text(SenderA, "first"))
		b.Hear(signalsim.Text(SenderA, "second"))
		b.Tick()
		b.Send(DM(SenderA), "an answer")
		b.Tick()
		b.Signal.Emit(signalsim.Text(SenderB, "a stranger"))
		b.Hear(signalsim.GroupText(SenderB, GroupTwo, "watched"))

		explanations, err := b.OpenOperator(nil).View().Why(b.Ctx, "", 10)

		require.NoError(t, err)
		stranger := `"Sender B" (` + SenderB.Number + ")"
		assert.Equal(t, []string{
			stranger + ` in "Group Two": heard (SIGNAL_WATCH_GROUPS), woke nobody (the chat is watched), not answered; ` +
				"signal-mcpl access " + Group(GroupTwo) + " on",
			stranger + ": not heard (not in SIGNAL_DM_USERS); signal-mcpl access " + DM(SenderB) + " on",
			`"Sender A" (` + SenderA.Number + "): heard (SIGNAL_DM_USERS), woke the agent (a direct message), answered; " +
				"signal-mcpl access " + DM(SenderA) + " watch",
		}, Each(explanations, func(e access.Explanation) string { return e.Who() + ": " + e.Outcome() + "; " + e.Change }))
	})
}

func TestAFloodOfStrangersLeavesABoundedRecord(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})
		b.Hear(signalsim.GroupText(SenderA, GroupOne, "before the flood"))

		for n := range 2 * store.MaxDecisions {
			b.Signal.Emit(signalsim.Text(signalsim.Person{UUID: fmt.Sprintf("00000000-0000-4000-8000-%012d", 1000+n)}, "hello"))
		}
		b.OfferedSoFar()

		assert.LessOrEqual(t, len(b.QueryLog("SELECT at FROM decisions WHERE NOT heard")), store.MaxDecisions)
		assert.Len(t, b.QueryLog("SELECT at FROM decisions WHERE heard"), 2)
	})
}

func TestStatusShowsTimesInTheOperatorsZone(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(Settings{"SIGNAL_TIMEZONE": "Asia/Kathmandu"}))
		b.Hear(signalsim.Text(SenderB, "hello"))
		heard := time.Now().In(time.FixedZone("", (5*60+45)*60))

		b.OwnerSays("/status")

		b.AwaitTextTo(SenderA, heard.Format("Mon 15:04")+` "Sender B"`)
	})
}
