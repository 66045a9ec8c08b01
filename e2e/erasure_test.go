package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestErasedTextLeavesTheSearchIndex(t *testing.T) {
	words := []string{"qdeletedword", "xreplacedword", "zexpiredword"}
	b := NewWorld(t).Start(Setup{Script: RejectPoison(hostsim.Hold())})
	deleted := b.Signal.Emit(signalsim.Text(SenderB, words[0]))
	edited := b.Signal.Emit(signalsim.Text(SenderB, words[1]))
	b.Await(edited)
	b.Signal.Emit(signalsim.Message{From: SenderA, Text: "poison " + words[2], ExpiresIn: 1})
	b.AwaitIndexed(3)

	b.Signal.Emit(signalsim.Message{From: SenderB, Delete: deleted})
	b.Signal.Emit(signalsim.Message{From: SenderB, EditOf: edited, Text: "corrected"})
	b.Release(hostsim.Accept())

	b.AwaitErased(words...)
	b.AwaitIndexed(1) // the corrected text
	b.RequireIntegrity()
}

// SQLite moves rows between pages as they change, and every copy has to go.
func TestErasureFindsTextThatHasMovedBetweenPages(t *testing.T) {
	b := NewWorld(t).WithTimeout(5 * time.Minute).Start(Setup{})
	random := rand.New(rand.NewPCG(1, 2))
	text := func(word string) string { return strings.Repeat(word+" ", 1+random.IntN(60)) }
	var sent []int64
	for i := range 600 {
		sent = append(sent, b.Signal.Emit(signalsim.Message{From: SenderB, Text: text(fmt.Sprint(SecretWord, i)), ExpiresIn: 3600}))
	}
	b.AwaitReceipt(sent[len(sent)-1])
	b.AwaitIndexed(600)

	var last int64
	for _, i := range random.Perm(len(sent)) {
		change := signalsim.Message{From: SenderB, Delete: sent[i]}
		if i%3 == 0 {
			change = signalsim.Message{From: SenderB, EditOf: sent[i], Text: text("replacement")}
		}
		last = b.Signal.Emit(change)
	}
	b.AwaitCommit(last)
	b.AwaitErased(SecretWord) // a slow machine can't finish it within the time for a shutdown
	b.Stop()

	assert.Empty(t, regexp.MustCompile(SecretWord+`\d+`).FindAllString(b.StateBytes(), 10))
	b.RequireIntegrity()
}

func TestExpiryHoldsAcrossARestart(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{})
	w.AwaitReceipt(w.Signal.Emit(signalsim.Message{From: SenderB, Text: SecretWord, ExpiresIn: 3600}))
	b.Kill()
	require.True(t, w.Stored(SecretWord))
	w.EditLog("UPDATE entries SET expires_at = expires_at - ?", time.Hour.Milliseconds())

	b = w.Start(Setup{})

	assert.Empty(t, b.HistoryIDs(DM(SenderB)))
	w.AwaitErased(SecretWord)
}

func TestSurvivorFinishesTheErasureOfAKilledProcess(t *testing.T) {
	w := NewWorld(t)
	survivor := w.Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID, "SIGNAL_CONSUMER": "survivor"}})
	// The survivor's own first scrub must be over.
	survivor.Hear(signalsim.Message{From: SenderA, Text: "yardstick", ExpiresIn: 1})
	w.AwaitErased("yardstick")
	b := w.Start(Setup{})
	message := w.Signal.Emit(signalsim.Text(SenderB, SecretWord))
	b.Await(message)
	b.Hear(signalsim.Message{From: SenderB, Delete: message})

	b.Kill()

	w.AwaitErased(SecretWord)
}

func TestCommandErasesWhatHasExpired(t *testing.T) {
	w := NewWorld(t)
	mustRun(w, "send", SenderA.UUID, SecretWord)
	require.True(t, w.Stored(SecretWord))
	w.EditLog("UPDATE entries SET expires_at = 1")

	mustRun(w, "status")

	assert.False(t, w.Stored(SecretWord))
}
