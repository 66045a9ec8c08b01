package store

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"signal-mcpl/channels"
)

// These fill the in-memory database from the disk, and merge it back, as [tables] says.

const trackSettled = `
CREATE TABLE settled (consumer INTEGER, seq INTEGER);
CREATE TRIGGER track_settled AFTER DELETE ON queue BEGIN
	INSERT INTO settled VALUES (old.consumer, old.seq);
END`

// columnsIn lists the columns that a table has in an attached database. An older version has fewer, or none.
func (t *tx) columnsIn(database, table string) []string {
	return column[string](t, "SELECT name FROM pragma_table_info(?, ?)", table, database)
}

// fill copies what memory starts with, from a disk of any version.
func (tb table) fill(t *tx) {
	if tb.toMemory == "" {
		return
	}
	if columns := t.columnsIn("disk", tb.name); len(columns) > 0 {
		t.script(fmt.Sprintf("INSERT OR IGNORE INTO main.%[1]s (%[2]s) SELECT %[2]s FROM disk.%[1]s WHERE %[3]s",
			tb.name, strings.Join(columns, ", "), tb.toMemory),
			sql.Named("queued", copiedQueued), sql.Named("recent", copiedRecent), sql.Named("bytes", copiedBytes))
	}
}

// mergeBack writes to the disk, which has the current schema, what happened in memory.
func (db *DB) mergeBack(t *tx) {
	args := []any{sql.Named("last", db.fault.lastSeq), sql.Named("process", db.process)}
	t.script(`INSERT OR IGNORE INTO disk.search_stale SELECT seq FROM main.entries
		WHERE seq > :last AND seq <= (SELECT seq FROM disk.search_progress) AND seq NOT IN (SELECT seq FROM disk.entries)`, args...)
	for _, table := range tables {
		if table.toDisk != "" {
			columns := slices.DeleteFunc(t.columnsIn("main", table.name), func(name string) bool { return name == table.localIDColumn })
			t.script(fmt.Sprintf("INSERT INTO disk.%[1]s (%[2]s) SELECT %[2]s FROM main.%[1]s AS ours WHERE %[3]s",
				table.name, strings.Join(columns, ", "), table.toDisk), args...)
		}
	}
	t.script(`DELETE FROM disk.queue WHERE (consumer, seq) IN (
			SELECT settled.consumer, theirs.seq FROM main.settled JOIN main.entries AS ours USING (seq)
			JOIN disk.entries AS theirs USING (timestamp, author, channel, kind, account));
		UPDATE disk.accounts SET entries = (SELECT count(content) FROM disk.entries WHERE account = accounts.id)`)
}

// loadFromDisk copies to memory, during a disk fault, the entries that have or
// refer to some timestamps, and the messages that those edit.
func (db *DB) loadFromDisk(t *tx, timestamps []channels.Timestamp) error {
	if db.fault == nil || db.fault.missingUpTo == 0 {
		return nil
	}
	return db.queryDisk(func(disk *tx) {
		columns := strings.Join(disk.columnsIn("main", "entries"), ", ")
		values := make([]any, strings.Count(columns, ",")+1)
		for i := range values {
			values[i] = new(any)
		}
		// Later entries are another process's, and this one has to queue them for itself.
		for r := range disk.rows(`WITH ids AS (SELECT value FROM json_each(?)) SELECT `+columns+` FROM entries WHERE +seq <= ? AND seq IN (
				SELECT seq FROM entries WHERE timestamp IN ids
				UNION SELECT seq FROM entries WHERE timestamp IN (SELECT target_timestamp FROM entries WHERE timestamp IN ids)
				UNION SELECT seq FROM entries WHERE target_timestamp IN ids AND target_timestamp != 0)`, list(timestamps), db.fault.lastSeq) {
			if r.scan(values...) {
				t.exec("INSERT OR IGNORE INTO entries ("+columns+") VALUES (?"+strings.Repeat(", ?", len(values)-1)+")", values...)
			}
		}
	})
}

// loadReferred loads what messages repeat, change or quote. Delivery goes on without it.
func (db *DB) loadReferred(t *tx, messages []channels.Message) {
	if db.fault == nil {
		return
	}
	var timestamps []channels.Timestamp
	for _, m := range messages {
		timestamps = append(timestamps, m.Timestamp, m.Target.Timestamp)
		if m.Quote != nil {
			timestamps = append(timestamps, m.Quote.Timestamp)
		}
	}
	_ = db.loadFromDisk(t, timestamps) // the fault is reported already
}

// queryDisk reads the failing disk through a connection of its own. It may run the queries twice.
func (db *DB) queryDisk(queries func(*tx)) error {
	if readFile(fileURI(db.path(), readWithWAL), queries) == nil {
		return nil
	}
	return readFile(fileURI(db.path(), readWithoutWAL), queries)
}

// requireEntriesAfter fails a query that would take what memory lacks for what doesn't exist.
func (db *DB) requireEntriesAfter(t *tx, seq int64) {
	if db.fault != nil && db.fault.missingUpTo > max(seq, 0) {
		t.fail(errHistoryUnavailable)
	}
}
