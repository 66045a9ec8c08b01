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
	. "signal-mcpl/internal/dev/bridgetest"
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
	keptSettings = Settings{
		"SIGNAL_ACCOUNT": Account.Number, "SIGNAL_CONSUMER": "kept",
		"SIGNAL_SEND_POLICY": "ask", "SIGNAL_OWNER": SenderA.UUID, "SIGNAL_OPEN_GROUPS": GroupOne.ID,
	}
	keptSend     = SendRequest{Recipient: Group(GroupOne), Message: "Rehearsal is at seven", Key: "kept"}
	keptSchedule = ScheduleRequest{Recipient: SenderA.UUID, Message: "Happy new year", Cron: "0 0 1 1 *", Zone: "Europe/Berlin"}
)

// keptEvents are in the queue, each with a piece of the text that an agent must get.
var keptEvents = []struct {
	event signalsim.Message
	shown string
}{
	{signalsim.Message{Text: "Café at noon", Styles: []signalsim.Style{{Style: "BOLD", Length: 4}}}, "[Group One] Sender B: **Café** at noon"},
	{signalsim.Message{Text: "\uFFFC knows", Mentions: []signalsim.Mention{{Person: SenderA, Length: 1}}}, "@Sender A knows"},
	{signalsim.Message{Text: "Or later", Quote: &signalsim.Quote{Author: SenderB, Timestamp: keptStart, Text: "Café at noon"}}, "[reply to Sender B"},
	{signalsim.Message{Attachments: []signalsim.Attachment{{ContentType: "application/pdf", Filename: "parts.pdf", Size: 9}}}, "parts.pdf"},
	{signalsim.Message{Text: "https://example.com/", Previews: []signalsim.Preview{{URL: "https://example.com/", Title: "A score"}}}, "A score"},
	{signalsim.Message{Sticker: &signalsim.Sticker{PackID: "ab", ID: 1}}, "[sticker]"},
	{signalsim.Message{Text: "Gone in a week", ExpiresIn: 604800}, "Gone in a week"},
	{signalsim.Message{Poll: &signalsim.Poll{Question: "Lunch?", Options: []string{"Soup", "Salad"}}}, "Lunch? 1. Soup / 2. Salad"},
	{signalsim.Message{Vote: &signalsim.Vote{Author: SenderB, Timestamp: keptStart + 7, Options: []int{1}, Count: 1}}, "voted for Salad"},
	{signalsim.Message{ClosePoll: keptStart + 7}, "closed their poll"},
	{signalsim.Message{Pin: &signalsim.Ref{Author: SenderB, Timestamp: keptStart}}, "pinned a message"},
	{signalsim.Message{Reaction: &signalsim.Reaction{Emoji: "🎻", Author: SenderB, Timestamp: keptStart}}, "reacted 🎻"},
	{signalsim.Message{EditOf: keptStart - 2, Text: "Final wording"}, "[edited] Sender B: Final wording"},
	{signalsim.Message{Delete: keptStart - 1}, "[deleted]"},
}

func keptMessage(m signalsim.Message, offset int) signalsim.Message {
	m.From, m.Group, m.Timestamp = SenderB, GroupOne.ID, keptStart+int64(offset)
	return m
}

func writeKeptDatabase(w *World) {
	b := w.StartPlainMCP(keptSettings)
	w.EmitAndAwaitCommit(keptMessage(signalsim.Message{Text: "First draft"}, -2), keptMessage(signalsim.Message{Text: "A mistake"}, -1))
	b.CallAck(AckRequest{Lease: b.CallWait(WaitArgs{}).Lease})
	sent := b.SendWith(keptSend)
	w.Signal.Emit(signalsim.Receipt{From: SenderA, Type: signalsim.Read, Timestamps: []int64{w.TimestampIn(sent.MessageID)}})
	w.Signal.Emit(signalsim.Receipt{From: SenderB, Type: signalsim.Delivered, Timestamps: []int64{w.TimestampIn(sent.MessageID)}})
	b.Send(SenderB.UUID, "Approved for good")
	w.Signal.Emit(signalsim.Text(SenderA, "always "+w.CodeOfCardFor("Approved for good", 1)))
	require.Equal(w.T, "sent", b.Send(SenderB.UUID, "Approved for good").Status)
	b.Send(SenderC.UUID, "Waiting for approval")
	b.Call("signal_ask", json.RawMessage(fmt.Sprintf(keptQuestion, 0)))
	b.Schedule(keptSchedule)
	w.Signal.EmitJSON(fmt.Appendf(nil, `{"account":%q,"envelope":{"sourceUuid":%q,"timestamp":%d,"callMessage":{"offerMessage":{"type":"AUDIO_CALL"}}}}`,
		Account.Number, SenderB.UUID, keptStart-3))
	w.Signal.Emit(signalsim.UntrustedIdentity(SenderB))
	for i, kept := range keptEvents {
		w.EmitAndAwaitCommit(keptMessage(kept.event, i))
	}
	w.AwaitIndexed(w.QueryLog("SELECT count(*) FROM entries WHERE kind = 'message' AND content IS NOT NULL")[0])
	w.NewToken("laptop", "--read-only")
	b.Stop()
	hash := sha256.Sum256([]byte(keptToken))
	w.EditLog("UPDATE tokens SET hash = ?", hash[:])
}

func TestThisVersionHasAKeptDatabase(t *testing.T) {
	path := keptPath(store.Version)
	if _, err := os.Stat(path); err == nil || !*keepDatabase {
		require.NoError(t, err, "write it with: go test ./e2e -run %s -keep-database", t.Name())
		return
	}
	w := NewWorld(t)
	writeKeptDatabase(w)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := io.WriteString(packer, w.ReadFile(w.LogPath()))
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o600))
}

// shiftTimesSQL move whatever expires on by ?1 seconds, in a database of any version.
var shiftTimesSQL = []string{
	"UPDATE consumers SET last_seen = last_seen + ?1 * 1000",
	"UPDATE entries SET expires_at = expires_at + ?1 * 1000",
	"UPDATE sends SET id = id + ?1 * 1000000",
	"UPDATE deliveries SET send = send + ?1 * 1000000",
	"UPDATE records SET due = due + ?1 * 1000 WHERE due != 0",
	"UPDATE records SET value = json_replace(value, '$.expires', strftime('%FT%TZ', value ->> 'expires', ?1 || ' seconds'))",
}

// restore puts a copy of a kept database in the state folder, as if it had just been written.
func restore(w *World, version int) {
	w.T.Helper()
	unpacker, err := gzip.NewReader(strings.NewReader(w.ReadFile(keptPath(version))))
	require.NoError(w.T, err)
	content, err := io.ReadAll(unpacker)
	require.NoError(w.T, err)
	require.NoError(w.T, os.Mkdir(w.StateDir, 0o700))
	require.NoError(w.T, os.WriteFile(w.LogPath(), content, 0o600))
	require.Equal(w.T, []int64{int64(version)}, w.QueryLog("PRAGMA user_version"))
	age := time.Now().Unix() - w.QueryLog("SELECT max(seq) / 1000000 + 1 FROM entries")[0]
	for _, statement := range shiftTimesSQL {
		w.EditLog(statement, age)
	}
}

func TestDatabaseOfEveryVersionOpensWhole(t *testing.T) {
	t.Parallel()
	for version := 1; version <= store.Version; version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			w := NewWorld(t)
			restore(w, version)

			b := w.StartPlainMCP(keptSettings)

			checkKeptMessages(b)
			checkKeptSends(b)
			checkKeptRecords(b)
			assert.Regexp(t, `\nlaptop +read +all `, mustRun(w, "token", "list"))
			assert.Equal(t, http.StatusOK, w.Serve(keptSettings).Get("/metrics", keptToken).Status)
			assert.Equal(t, []int64{store.Version}, w.QueryLog("PRAGMA user_version"))
			w.RequireIntegrity()
		})
	}
}

func checkKeptMessages(b *Bridge) {
	want := []string{"[missed call] Sender B", "[safety number]"}
	for _, kept := range keptEvents {
		want = append(want, kept.shown)
	}
	var queued []string
	for pulled := (WaitResult{More: true}); pulled.More; queued = append(queued, pulled.Messages.Texts()...) {
		pulled = b.CallWait(WaitArgs{Ack: pulled.Lease})
	}
	require.Len(b.T, queued, len(want))
	for i, text := range queued {
		assert.Contains(b.T, text, want[i])
	}
	assert.Equal(b.T, IDs(keptStart), b.SearchIDs("CAFE"))
	assert.Equal(b.T, IDs(keptStart-2), b.SearchIDs("wording"))
	assert.Contains(b.T, b.History(HistoryQuery{Sender: "me", Query: "rehearsal"}).Messages.Texts()[0], keptSend.Message)
	// The marker of a deleted message still keeps it out.
	b.EmitAndAwaitCommit(keptMessage(signalsim.Message{Text: "A mistake"}, -1), signalsim.Text(SenderB, Sentinel))
	assert.Empty(b.T, b.SearchIDs("mistake"))
}

func checkKeptSends(b *Bridge) {
	repeat, logged := b.SendWith(keptSend), b.SentLog(Group(GroupOne))
	assert.True(b.T, repeat.Repeat)
	require.Len(b.T, logged, 1)
	assert.Equal(b.T, repeat.MessageID, logged[0].MessageID)
	assert.Equal(b.T, MemberCounts{Sent: 3, Delivered: 2, Read: 1}, logged[0].Members)
}

func checkKeptRecords(b *Bridge) {
	schedules := b.Schedules()
	require.Len(b.T, schedules, 1)
	assert.Equal(b.T, keptSchedule.Message, schedules[0].Message)
	assert.Equal(b.T, "01-01 00:00+01:00", schedules[0].Next[2].Format("01-02 15:04Z07:00"))
	assert.Equal(b.T, schedules[0], b.Schedule(keptSchedule))

	asking := b.BeginTool("signal_ask", json.RawMessage(fmt.Sprintf(keptQuestion, 20)))
	b.Signal.Emit(signalsim.Text(SenderA, "2"))
	assert.Equal(b.T, "West", ResultOf[struct{ Answer string }](b, asking).Answer)
	assert.Empty(b.T, b.SentTexts(), "something was sent again")

	b.Signal.Emit(signalsim.Text(SenderA, "pending"))
	open := b.AwaitSent(func(s signalsim.Sent) bool { return s.Kind == signalsim.KindMessage }).Text
	b.Signal.Emit(signalsim.Text(SenderA, "approve "+regexp.MustCompile(`\w+`).FindString(open)))
	assert.Equal(b.T, "Waiting for approval", b.AwaitSent(func(s signalsim.Sent) bool { return s.To.UUID == SenderC.UUID }).Text)
	assert.Equal(b.T, "sent", b.Send(SenderB.UUID, "Under the standing approval").Status)
}
