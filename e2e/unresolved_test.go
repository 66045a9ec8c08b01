package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func awaitUndecided(w *World, count int64) {
	w.T.Helper()
	w.Eventually("undecided messages", func() bool { return w.QueryLog("SELECT count(*) FROM undecided")[0] == count })
}

func TestUndecidedMessageSurvivesAKillAndIsAdmittedOnceItsUUIDIsListed(t *testing.T) {
	private := UnknownPerson
	private.NoProfileKey = true
	w := NewWorld(t, WithPeople(private))
	b := w.Start(Setup{Env: Settings{"SIGNAL_DM_USERS": private.Number + "," + SenderA.Number}})
	sent := w.Signal.Emit(signalsim.Text(private, "let me in"))
	assert.Empty(t, b.OfferedSoFar())
	awaitUndecided(w, 1)
	assert.Empty(t, b.SearchIDs("let"))
	b.Kill()

	b = w.Start(Setup{Env: Settings{"SIGNAL_DM_USERS": private.UUID}})

	assert.Contains(t, b.Await(sent).Text(), ": let me in")
}

func TestAccountKeepsItsLogWhenItsNumberChanges(t *testing.T) {
	t.Parallel()
	const moved = "+12025550199"
	for name, number := range map[string]func(string) string{"set": func(n string) string { return n }, "unset": func(string) string { return Unset }} {
		t.Run("SIGNAL_ACCOUNT "+name, func(t *testing.T) {
			w := NewWorld(t, func(o *signalsim.Options) { o.MultiAccount = true })
			b := w.Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": number(Account.Number)}})
			before := b.Hear(signalsim.Text(SenderA, "before"))
			b.Stop()
			w.Signal.ChangeNumber(Account, moved)

			b = w.Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": number(moved)}})
			after := b.Hear(signalsim.Text(SenderA, "after"))

			assert.Equal(t, []string{before.Text(), after.Text()}, b.StoredTexts(DM(SenderA)))
			assert.Len(t, b.OfferedSoFar(), 1)
		})
	}
}
