package store

import "fmt"

// A table says how one table of the schema takes part in the jobs that cover
// them all: the fall-back to memory, merging two accounts and forgetting a chat.
type table struct {
	name string
	// localIDColumn is a column that each database numbers by itself, so that rows get new numbers on the way back to the disk.
	localIDColumn string

	// merge is what merging accounts does. Every table with an account column has one.
	merge accountRule
	// forget is what forgetting a chat does. Every table with a channel column has one.
	forget chatRule

	// toMemory selects the rows that are copied when the disk fails. Empty copies none.
	toMemory string
	// toDisk is the rest of the statement that copies them back, after "SELECT … FROM the table AS ours WHERE".
	// Empty copies none.
	toDisk string
}

type accountRule int

const (
	notPerAccount accountRule = iota
	moveUnlessPresent
	moveAndReplace
	// mergedSeparately is for rows that [Log.mergeInto] combines, or that stay with their process.
	mergedSeparately
)

type chatRule int

const (
	notPerChat chatRule = iota
	deleteRows
	// forgottenSeparately is for rows that [Log.Forget] empties, or that a trigger deletes.
	forgottenSeparately
)

// The usual values of toMemory and toDisk.
const (
	allRows     = "true"
	missingRows = "true ON CONFLICT DO NOTHING"
)

// firstThatFit is true of the entries that come first among a query's seqs in an order, up to a count and :bytes of content.
func firstThatFit(seqs, order, count string) string {
	return fmt.Sprintf(`seq IN (SELECT seq FROM (SELECT seq, total(size) OVER (ORDER BY seq %[2]s) AS bytes FROM (
		SELECT seq, octet_length(content) AS size FROM disk.entries WHERE seq IN (%[1]s ORDER BY seq %[2]s LIMIT %[3]s) LIMIT -1))
		WHERE bytes <= :bytes)`, seqs, order, count)
}

// tables lists the schema. Rows are copied in this order, so a condition may refer to the tables before it.
// In toDisk, :last is the newest seq that the disk had.
var tables = []table{
	{
		name:     "accounts",
		toMemory: allRows,
		toDisk: `true ON CONFLICT (id) DO UPDATE SET number = coalesce(number, excluded.number), uuid = max(uuid, excluded.uuid),
			revision = max(revision, excluded.revision) ON CONFLICT DO NOTHING`,
	},
	{
		name: "daemons", merge: moveUnlessPresent,
		toMemory: allRows, toDisk: "true ON CONFLICT DO UPDATE SET account = excluded.account",
	},
	{
		name: "chats", merge: mergedSeparately, forget: forgottenSeparately,
		toMemory: allRows,
		toDisk: `true ON CONFLICT DO UPDATE SET name = excluded.name, number = excluded.number, timer = excluded.timer,
			speakers = excluded.speakers, revision = excluded.revision WHERE revision < excluded.revision`,
	},
	{
		name: "entries", merge: moveUnlessPresent, forget: forgottenSeparately,
		// A connected host may have been offered its oldest, and its answer must find them.
		toMemory: firstThatFit("SELECT DISTINCT seq FROM disk.queue WHERE consumer IN (SELECT consumer FROM disk.listeners)", "ASC", ":queued") +
			" OR " + firstThatFit("SELECT DISTINCT seq FROM disk.queue", "DESC", ":queued") +
			" OR " + firstThatFit("SELECT seq FROM disk.entries", "DESC", ":recent"),
		// Another process may have stored the same messages meanwhile, under other seqs, or edited them further.
		// Memory may know a message only by an edit, so what no edit changes stays as the disk has it.
		toDisk: `true ON CONFLICT (timestamp, author, channel, kind, account) DO UPDATE SET
			content = CASE WHEN excluded.content IS NULL THEN NULL
				WHEN coalesce(excluded.content ->> 'revision', 0) < coalesce(content ->> 'revision', 0) THEN content
				WHEN seq = excluded.seq THEN excluded.content
				ELSE json_patch(json_remove(content, '$.body', '$.longText', '$.links'), excluded.content) END,
			seen = max(seen, excluded.seen), receipted = max(receipted, excluded.receipted),
			expires_at = coalesce(excluded.expires_at, expires_at)
			WHERE content IS NOT NULL ON CONFLICT DO NOTHING`,
	},
	{
		name: "queue", forget: forgottenSeparately,
		toMemory: "seq IN (SELECT seq FROM main.entries)",
		toDisk: `(seq > :last OR consumer NOT IN (SELECT id FROM disk.consumers))
			AND EXISTS (SELECT 1 FROM disk.entries WHERE seq = ours.seq AND content IS NOT NULL) ON CONFLICT DO NOTHING`,
	},
	{
		name: "consumers", merge: mergedSeparately,
		toMemory: allRows, toDisk: missingRows,
	},
	{
		name: "processes", merge: mergedSeparately,
		toMemory: allRows,
		toDisk:   "id = :process ON CONFLICT DO UPDATE SET account = excluded.account, receiving = excluded.receiving",
	},
	{
		name:     "listeners",
		toMemory: allRows, toDisk: "process = :process ON CONFLICT DO NOTHING",
	},
	{
		name: "sends", merge: moveUnlessPresent, forget: forgottenSeparately,
		toMemory: "key IS NOT NULL OR id IN (SELECT id FROM disk.sends ORDER BY id DESC LIMIT :recent)",
		toDisk:   "true ON CONFLICT DO UPDATE SET status = excluded.status, outcome = excluded.outcome WHERE status = 'pending'",
	},
	{
		name: "deliveries", merge: moveUnlessPresent,
		toMemory: "send IN (SELECT id FROM disk.sends ORDER BY id DESC LIMIT :recent)",
		toDisk:   "true ON CONFLICT DO UPDATE SET level = max(level, excluded.level)",
	},
	{name: "records", merge: moveUnlessPresent, forget: deleteRows},
	{
		name: "counters", merge: moveUnlessPresent,
		toMemory: allRows,
		toDisk:   "true ON CONFLICT DO UPDATE SET count = max(count, excluded.count), last_at = max(last_at, excluded.last_at)",
	},
	{name: "tokens", toMemory: allRows},
	{name: "search"},
	{name: "search_progress"},
	{name: "search_stale"},
	{name: "wiping"},
	{
		name: "streams", merge: moveAndReplace,
		toMemory: allRows,
		toDisk:   "true ON CONFLICT DO UPDATE SET last_id = excluded.last_id, numbered = excluded.numbered, seen_at = excluded.seen_at",
	},
	{
		name: "undecided", localIDColumn: "id", merge: moveUnlessPresent, forget: deleteRows,
		toMemory: allRows, toDisk: "true ORDER BY id ON CONFLICT DO NOTHING",
	},
	// A forgotten chat keeps its mode, or forgetting somebody who is off would let them in.
	{
		name: "overrides", merge: mergedSeparately,
		toMemory: allRows,
		toDisk: `true ON CONFLICT DO UPDATE SET mode = excluded.mode, muted_until = excluded.muted_until,
			guest_until = excluded.guest_until, revision = excluded.revision WHERE revision < excluded.revision`,
	},
	{
		name: "decisions", merge: moveAndReplace, forget: deleteRows,
		toMemory: allRows, toDisk: "true ON CONFLICT DO UPDATE SET at = max(at, excluded.at)",
	},
	{
		name: "rounds", merge: moveUnlessPresent, forget: deleteRows,
		toMemory: allRows,
		toDisk: `true ON CONFLICT DO UPDATE SET sender = excluded.sender, count = excluded.count, sent = excluded.sent,
			first = excluded.first, counted = excluded.counted, heard = excluded.heard WHERE heard < excluded.heard`,
	},
}

// moveAccount gives one account's rows to another, in the tables that need no more than that.
func (t *tx) moveAccount(from, to int64) {
	for _, table := range tables {
		switch table.merge {
		case moveUnlessPresent:
			t.exec("UPDATE OR IGNORE "+table.name+" SET account = ? WHERE account = ?", to, from)
		case moveAndReplace:
			t.exec("UPDATE OR REPLACE "+table.name+" SET account = ? WHERE account = ?", to, from)
		case notPerAccount, mergedSeparately:
		}
	}
}

// deleteChat deletes a chat's rows from the tables that keep nothing of a forgotten one.
func (t *tx) deleteChat(account int64, chat string) {
	for _, table := range tables {
		if table.forget == deleteRows {
			t.exec("DELETE FROM "+table.name+" WHERE channel = ? AND account = ?", chat, account)
		}
	}
}
