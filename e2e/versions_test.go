package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/core/store"
	"signal-mcpl/internal/dev/signalsim"
)

var keepDatabase = flag.Bool("keep-database", false, "write the test database of this schema version, unless there is one")

func keptPath(version int) string { return fmt.Sprintf("testdata/log-v%d.db.gz", version) }

// What the kept databases hold. They never change, so neither may these.
const (
	keptToken    = "the-token-in-the-kept-database"
	keptStart    = 1790000000000
	keptQuestion = `{"question":"Which hall?","options":["East","West"],"timeoutSeconds":%d}`
)

var (
	keptSettings = settings{
		"SIGNAL_ACCOUNT": account.Number, "SIGNAL_CONSUMER": "kept",
		"SIGNAL_SEND_POLICY": "ask", "SIGNAL_OWNER": senderA.UUID, "SIGNAL_OPEN_GROUPS": groupOne.ID,
	}
	keptLetter   = letter{Recipient: group(groupOne), Message: "Rehearsal is at seven", Key: "kept"}
	keptSchedule = scheduleRequest{Recipient: senderA.UUID, Message: "Happy new year", Cron: "0 0 1 1 *", Zone: "Europe/Berlin"}
)

// keptEvents are in the queue, each with a piece of the text that an agent must get.
var keptEvents = []struct {
	event signalsim.Message
	shown string
}{
	{signalsim.Message{Text: "Café at noon", Styles: []signalsim.Style{{Style: "BOLD", Length: 4}}}, "[Group One] Sender B: **Café** at noon"},
	{signalsim.Message{Text: "\uFFFC knows", Mentions: []signalsim.Mention{{Person: senderA, Length: 1}}}, "@Sender A knows"},
	{signalsim.Message{Text: "Or later", Quote: &signalsim.Quote{Author: senderB, Timestamp: keptStart, Text: "Café at noon"}}, "[reply to Sender B"},
	{signalsim.Message{Attachments: []signalsim.Attachment{{ContentType: "application/pdf", Filename: "parts.pdf", Size: 9}}}, "parts.pdf"},
	{signalsim.Message{Text: "https://example.com/", Previews: []signalsim.Preview{{URL: "https://example.com/", Title: "A score"}}}, "A score"},
	{signalsim.Message{Sticker: &signalsim.Sticker{PackID: "ab", ID: 1}}, "[sticker]"},
	{signalsim.Message{Text: "Gone in a week", ExpiresIn: 604800}, "Gone in a week"},
	{signalsim.Message{Poll: &signalsim.Poll{Question: "Lunch?", Options: []string{"Soup", "Salad"}}}, "Lunch? 1. Soup / 2. Salad"},
	{signalsim.Message{Vote: &signalsim.Vote{Author: senderB, Timestamp: keptStart + 7, Options: []int{1}, Count: 1}}, "voted for Salad"},
	{signalsim.Message{ClosePoll: keptStart + 7}, "closed their poll"},
	{signalsim.Message{Pin: &signalsim.Ref{Author: senderB, Timestamp: keptStart}}, "pinned a message"},
	{signalsim.Message{Reaction: &signalsim.Reaction{Emoji: "🎻", Author: senderB, Timestamp: keptStart}}, "reacted 🎻"},
	{signalsim.Message{EditOf: keptStart - 2, Text: "Final wording"}, "[edited] Sender B: Final wording"},
	{signalsim.Message{Delete: keptStart - 1}, "[deleted]"},
}

func keptMessage(m signalsim.Message, offset int) signalsim.Message {
	m.From, m.Group, m.Timestamp = senderB, groupOne.ID, keptStart+int64(offset)
	return m
}

func (w *world) writeKeptDatabase() {
	b := w.startPulling(keptSettings)
	w.logged(keptMessage(signalsim.Message{Text: "First draft"}, -2), keptMessage(signalsim.Message{Text: "A mistake"}, -1))
	b.endLease(leaseEnd{Lease: b.pull(pullRequest{}).Lease})
	sent := b.post(keptLetter)
	w.signal.Emit(signalsim.Receipt{From: senderA, Type: signalsim.Read, Timestamps: []int64{w.timestampIn(sent.MessageID)}})
	w.signal.Emit(signalsim.Receipt{From: senderB, Type: signalsim.Delivered, Timestamps: []int64{w.timestampIn(sent.MessageID)}})
	b.send(senderB.UUID, "Approved for good")
	w.signal.Emit(signalsim.Text(senderA, "always "+w.codeOfCardFor("Approved for good", 1)))
	require.Equal(w.t, "sent", b.send(senderB.UUID, "Approved for good").Status)
	b.send(senderC.UUID, "Waiting for approval")
	b.call("signal_ask", json.RawMessage(fmt.Sprintf(keptQuestion, 0)))
	b.schedule(keptSchedule)
	w.signal.EmitJSON(fmt.Appendf(nil, `{"account":%q,"envelope":{"sourceUuid":%q,"timestamp":%d,"callMessage":{"offerMessage":{"type":"AUDIO_CALL"}}}}`,
		account.Number, senderB.UUID, keptStart-3))
	w.signal.Emit(signalsim.UntrustedIdentity(senderB))
	for i, kept := range keptEvents {
		w.logged(keptMessage(kept.event, i))
	}
	w.awaitIndexed(w.queryLog("SELECT count(*) FROM entries WHERE kind = 'message' AND content IS NOT NULL")[0])
	w.newToken("laptop", "--read-only")
	b.stop()
	hash := sha256.Sum256([]byte(keptToken))
	w.editLog("UPDATE tokens SET hash = ?", hash[:])
}

func TestThisVersionHasAKeptDatabase(t *testing.T) {
	path := keptPath(store.Version)
	if _, err := os.Stat(path); err == nil || !*keepDatabase {
		require.NoError(t, err, "write it with: go test ./e2e -run %s -keep-database", t.Name())
		return
	}
	w := newWorld(t)
	w.writeKeptDatabase()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := io.WriteString(packer, w.readFile(w.logPath()))
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o600))
}

// renewals move whatever expires on by ?1 seconds, in a database of any version.
var renewals = []string{
	"UPDATE consumers SET last_seen = last_seen + ?1 * 1000",
	"UPDATE entries SET expires_at = expires_at + ?1 * 1000",
	"UPDATE sends SET id = id + ?1 * 1000000",
	"UPDATE deliveries SET send = send + ?1 * 1000000",
	"UPDATE records SET due = due + ?1 * 1000 WHERE due != 0",
	"UPDATE records SET value = json_replace(value, '$.expires', strftime('%FT%TZ', value ->> 'expires', ?1 || ' seconds'))",
}

// restore puts a copy of a kept database in the state folder, as if it had just been written.
func (w *world) restore(version int) {
	w.t.Helper()
	unpacker, err := gzip.NewReader(strings.NewReader(w.readFile(keptPath(version))))
	require.NoError(w.t, err)
	content, err := io.ReadAll(unpacker)
	require.NoError(w.t, err)
	require.NoError(w.t, os.Mkdir(w.stateDir, 0o700))
	require.NoError(w.t, os.WriteFile(w.logPath(), content, 0o600))
	require.Equal(w.t, []int64{int64(version)}, w.queryLog("PRAGMA user_version"))
	age := time.Now().Unix() - w.queryLog("SELECT max(seq) / 1000000 + 1 FROM entries")[0]
	for _, statement := range renewals {
		w.editLog(statement, age)
	}
}

func TestDatabaseOfEveryVersionOpensWhole(t *testing.T) {
	for version := 1; version <= store.Version; version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			w := newWorld(t)
			w.restore(version)

			b := w.startPulling(keptSettings)

			b.checkKeptMessages()
			b.checkKeptSends()
			b.checkKeptLedger()
			assert.Regexp(t, `\nlaptop +read +all `, w.operate("token", "list"))
			assert.Equal(t, http.StatusOK, w.serve(keptSettings).get("/metrics", keptToken).status)
			assert.Equal(t, []int64{store.Version}, w.queryLog("PRAGMA user_version"))
			w.requireSound()
		})
	}
}

func (b *bridge) checkKeptMessages() {
	want := []string{"[missed call] Sender B", "[safety number]"}
	for _, kept := range keptEvents {
		want = append(want, kept.shown)
	}
	queued := b.pull(pullRequest{}).Messages.texts()
	require.Len(b.t, queued, len(want))
	for i, text := range queued {
		assert.Contains(b.t, text, want[i])
	}
	assert.Equal(b.t, ids(keptStart), b.found("CAFE"))
	assert.Equal(b.t, ids(keptStart-2), b.found("wording"))
	assert.Contains(b.t, b.history(historyQuery{Sender: "me", Query: "rehearsal"}).Messages.texts()[0], keptLetter.Message)
	// The marker of a deleted message still keeps it out.
	b.logged(keptMessage(signalsim.Message{Text: "A mistake"}, -1), signalsim.Text(senderB, sentinel))
	assert.Empty(b.t, b.found("mistake"))
}

func (b *bridge) checkKeptSends() {
	repeat, logged := b.post(keptLetter), b.sentLog(group(groupOne))
	assert.True(b.t, repeat.Repeat)
	require.Len(b.t, logged, 1)
	assert.Equal(b.t, repeat.MessageID, logged[0].MessageID)
	assert.Equal(b.t, memberCounts{Sent: 3, Delivered: 2, Read: 1}, logged[0].Members)
}

func (b *bridge) checkKeptLedger() {
	schedules := b.schedules()
	require.Len(b.t, schedules, 1)
	assert.Equal(b.t, keptSchedule.Message, schedules[0].Message)
	assert.Equal(b.t, "01-01 00:00+01:00", schedules[0].Next[2].Format("01-02 15:04Z07:00"))
	assert.Equal(b.t, schedules[0], b.schedule(keptSchedule))

	asking := b.BeginTool("signal_ask", json.RawMessage(fmt.Sprintf(keptQuestion, 20)))
	b.signal.Emit(signalsim.Text(senderA, "2"))
	assert.Equal(b.t, "West", resultOf[struct{ Answer string }](b, asking).Answer)
	assert.Empty(b.t, b.sentTexts(), "something was sent again")

	b.signal.Emit(signalsim.Text(senderA, "pending"))
	open := b.awaitSent(func(s signalsim.Sent) bool { return s.Kind == signalsim.KindMessage }).Text
	b.signal.Emit(signalsim.Text(senderA, "approve "+regexp.MustCompile(`\w+`).FindString(open)))
	assert.Equal(b.t, "Waiting for approval", b.awaitSent(func(s signalsim.Sent) bool { return s.To.UUID == senderC.UUID }).Text)
	assert.Equal(b.t, "sent", b.send(senderB.UUID, "Under the standing approval").Status)
}
