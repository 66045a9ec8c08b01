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

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

const secretWord = "zqxsecretword"

func withNotes(m signalsim.Message) signalsim.Message {
	m.Attachments = []signalsim.Attachment{{ContentType: "text/plain", Filename: "private-notes.txt", Data: []byte("notes")}}
	return m
}

func TestDeletedMessageLeavesEveryFile(t *testing.T) {
	b := newWorld(t).start(setup{})
	message := b.signal.Emit(withNotes(signalsim.GroupText(senderB, groupOne, secretWord)))
	quote := &signalsim.Quote{Author: senderB, Timestamp: message, Text: secretWord}
	reply := b.signal.Emit(signalsim.Message{From: senderA, Group: groupOne.ID, Text: "a reply", Quote: quote})
	b.await(reply)
	file := fileRequest{ChannelID: group(groupOne), MessageID: id(message)}
	b.call("signal_get_attachment", file)
	require.True(t, b.stored(secretWord))

	b.signal.Emit(signalsim.Message{From: senderB, Group: groupOne.ID, Delete: message})

	b.awaitErased(secretWord, "private-notes")
	b.callFailing("signal_get_attachment", file)
	assert.Equal(t, ids(reply), b.historyIDs(group(groupOne)))
}

func TestMessageDeletedWhileItWaitsIsNeverShown(t *testing.T) {
	w := newWorld(t)
	message := w.leaveQueued(nil, signalsim.Text(senderB, secretWord), (*bridge).stop)
	w.leaveQueued(settings{"SIGNAL_CONSUMER": "other"}, signalsim.Message{From: senderB, Delete: message}, (*bridge).stop)

	assert.NotContains(t, strings.Join(texts(w.start(setup{}).settle()), "\n"), secretWord)
}

func TestEditErasesTheTextThatItReplaces(t *testing.T) {
	b := newWorld(t).start(setup{})
	message := b.signal.Emit(signalsim.Text(senderB, secretWord))
	b.await(message)

	b.hear(signalsim.Message{From: senderB, EditOf: message, Text: "corrected"})

	b.awaitErased(secretWord)
	assert.True(t, b.stored("corrected"))
}

func TestErasedTextLeavesTheSearchIndex(t *testing.T) {
	words := []string{"qdeletedword", "xreplacedword", "zexpiredword"}
	b := newWorld(t).start(setup{script: rejectPoison(hostsim.Hold())})
	deleted := b.signal.Emit(signalsim.Text(senderB, words[0]))
	edited := b.signal.Emit(signalsim.Text(senderB, words[1]))
	b.await(edited)
	b.signal.Emit(signalsim.Message{From: senderA, Text: "poison " + words[2], ExpiresIn: 1})
	b.awaitIndexed(3)

	b.signal.Emit(signalsim.Message{From: senderB, Delete: deleted})
	b.signal.Emit(signalsim.Message{From: senderB, EditOf: edited, Text: "corrected"})
	b.Release(hostsim.Accept())

	b.awaitErased(words...)
	b.awaitIndexed(1) // the corrected text
	b.requireSound()
}

// SQLite moves rows between pages as they change, and every copy has to go.
func TestErasureFindsTextThatHasMovedBetweenPages(t *testing.T) {
	b := newWorld(t).allow(5 * time.Minute).start(setup{})
	random := rand.New(rand.NewPCG(1, 2))
	text := func(word string) string { return strings.Repeat(word+" ", 1+random.IntN(60)) }
	var sent []int64
	for i := range 600 {
		sent = append(sent, b.signal.Emit(signalsim.Message{From: senderB, Text: text(fmt.Sprint(secretWord, i)), ExpiresIn: 3600}))
	}
	b.awaitReceipt(sent[len(sent)-1])
	b.awaitIndexed(600)

	var last int64
	for _, i := range random.Perm(len(sent)) {
		change := signalsim.Message{From: senderB, Delete: sent[i]}
		if i%3 == 0 {
			change = signalsim.Message{From: senderB, EditOf: sent[i], Text: text("replacement")}
		}
		last = b.signal.Emit(change)
	}
	b.awaitCommit(last)
	b.stop()

	assert.Empty(t, regexp.MustCompile(secretWord+`\d+`).FindAllString(b.stateBytes(), 10))
	b.requireSound()
}

func TestDisappearingMessageLeavesEveryFile(t *testing.T) {
	b := newWorld(t).start(setup{})

	got := b.hear(withNotes(signalsim.Message{From: senderB, Text: secretWord, ExpiresIn: 1}))

	require.Contains(t, got.Text(), secretWord)
	b.awaitErased(secretWord, "private-notes")
	b.callFailing("signal_get_attachment", fileRequest{ChannelID: dm(senderB), MessageID: got.MessageID})
}

func TestAgentsOwnMessageDisappearsToo(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.signal.Emit(signalsim.Message{From: senderB, TimerUpdate: true, ExpiresIn: 2})
	b.hear(signalsim.Text(senderB, "hello"))

	b.send(senderB.UUID, secretWord)

	require.True(t, b.stored(secretWord))
	b.awaitErased(secretWord)
}

func TestTimerStartsWhenAMessageIsDeliveredOrRead(t *testing.T) {
	for name, see := range map[string]func(*bridge){
		"delivered": func(b *bridge) { b.Release(hostsim.Accept()) },
		"read":      func(b *bridge) { b.historyIDs(dm(senderB)) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{script: hostsim.InTurn(hostsim.Hold())})
			b.signal.Emit(signalsim.Message{From: senderB, Text: secretWord, ExpiresIn: 1})
			b.until("the delivery", func() bool { return len(b.Held()) == 1 })
			// A later message with the same timer shows that the time has passed.
			b.hear(signalsim.Message{From: senderA, Text: "yardstick", ExpiresIn: 1})
			b.awaitErased("yardstick")
			require.True(t, b.stored(secretWord))

			see(b)

			b.awaitErased(secretWord)
		})
	}
}

func TestExpiryHoldsAcrossARestart(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	w.awaitReceipt(w.signal.Emit(signalsim.Message{From: senderB, Text: secretWord, ExpiresIn: 3600}))
	b.kill()
	require.True(t, w.stored(secretWord))
	w.editLog("UPDATE entries SET expires_at = expires_at - ?", time.Hour.Milliseconds())

	b = w.start(setup{})

	assert.Empty(t, b.historyIDs(dm(senderB)))
	w.awaitErased(secretWord)
}

func TestErasedMessageIsNotStoredAgainByASlowerProcess(t *testing.T) {
	message := signalsim.Message{From: senderB, Text: secretWord, Timestamp: 1790000010000}
	expiring := message
	expiring.ExpiresIn = 1
	for name, events := range map[string][]signalsim.Message{
		"deleted": {message, {From: senderB, Delete: message.Timestamp}},
		"edited":  {message, {From: senderB, EditOf: message.Timestamp, Timestamp: message.Timestamp + 1, Text: "corrected"}},
		"expired": {expiring},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			b := w.start(setup{})
			for _, event := range events {
				b.hear(event)
			}
			w.awaitErased(secretWord)
			b.stop()
			slower := w.start(setup{env: settings{"SIGNAL_CONSUMER": "slower"}})

			w.signal.Emit(events[0])

			assert.Empty(t, slower.settle())
			assert.False(t, w.stored(secretWord))
		})
	}
}

func TestSurvivorFinishesTheErasureOfAKilledProcess(t *testing.T) {
	w := newWorld(t)
	survivor := w.start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID, "SIGNAL_CONSUMER": "survivor"}})
	// The survivor's own first scrub must be over.
	survivor.hear(signalsim.Message{From: senderA, Text: "yardstick", ExpiresIn: 1})
	w.awaitErased("yardstick")
	b := w.start(setup{})
	message := w.signal.Emit(signalsim.Text(senderB, secretWord))
	b.await(message)
	b.hear(signalsim.Message{From: senderB, Delete: message})

	b.kill()

	w.awaitErased(secretWord)
}

func TestHistoryLimitPrunesOnlyTheOldestDelivered(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_HISTORY_MAX": "3"}, script: hostsim.InTurn(hostsim.Hold())})
	b.signal.Emit(signalsim.Text(senderB, "undelivered"))
	b.until("the delivery", func() bool { return len(b.Held()) == 1 })

	var sent []int64
	for _, text := range []string{"qoldest", "wolder", "third", "fourth", "fifth"} {
		sent = append(sent, b.signal.Emit(signalsim.Text(senderA, text)))
	}

	b.await(sent[4])
	b.awaitErased("qoldest", "wolder")
	assert.Equal(t, ids(sent[2:]...), b.historyIDs(dm(senderA)))
	assert.True(t, b.stored("undelivered"))
}

func TestHistoryLimitSparesAMessageWhoseEditIsWaiting(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	message := w.signal.Emit(signalsim.Text(senderB, "first version"))
	w.awaitReceipt(message)
	w.awaitReceipt(w.signal.Emit(signalsim.Text(senderB, "yardstick")))
	b.stop()
	w.leaveQueued(nil, signalsim.Message{From: senderB, EditOf: message, Text: "corrected"}, (*bridge).stop)

	pruner := w.start(setup{env: settings{"SIGNAL_HISTORY_MAX": "1", "SIGNAL_CONSUMER": "pruner"}})
	w.awaitErased("yardstick")
	pruner.stop()

	assert.Contains(t, strings.Join(texts(w.start(setup{}).settle()), "\n"), "corrected")
}

func TestQuoteThatCameBeforeItsMessageIsErasedWithIt(t *testing.T) {
	for name, fate := range map[string]func(*bridge, signalsim.Message){
		"expiry": func(b *bridge, original signalsim.Message) {
			original.ExpiresIn = 1
			b.hear(original)
		},
		"edit": func(b *bridge, original signalsim.Message) {
			b.hear(original)
			b.hear(signalsim.Message{From: senderA, Group: groupOne.ID, EditOf: original.Timestamp, Text: "replaced"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			b := w.start(setup{})
			original := signalsim.GroupText(senderA, groupOne, secretWord)
			original.Timestamp = 1790000000000
			reply := signalsim.GroupText(senderB, groupOne, "a reply")
			reply.Quote = &signalsim.Quote{Author: senderA, Timestamp: original.Timestamp, Text: secretWord}
			require.Contains(t, b.hear(reply).Text(), secretWord)

			fate(b, original)

			w.awaitErased(secretWord)
		})
	}
}

func TestCommandErasesWhatHasExpired(t *testing.T) {
	w := newWorld(t)
	w.operate("send", senderA.UUID, secretWord)
	require.True(t, w.stored(secretWord))
	w.editLog("UPDATE entries SET expires_at = 1")

	w.operate("status")

	assert.False(t, w.stored(secretWord))
}
