package store

import (
	"database/sql"
	"fmt"
	"slices"
)

// These fill the in-memory database from the disk, and merge it back, as [tables] says.

const trackSettled = `
CREATE TABLE settled (consumer INTEGER, seq INTEGER);
CREATE TRIGGER track_settled AFTER DELETE ON queue BEGIN
	INSERT INTO settled VALUES (old.consumer, old.seq);
END`

// copyToMemory copies the rows that meet a condition. A disk of an older version may lack some of the columns.
func (tb table) copyToMemory(t *tx, condition string, args ...any) {
	onDisk := column[string](t, "SELECT name FROM pragma_table_info(?, 'disk')", tb.name)
	columns := tb.columnList(func(name string) bool { return slices.Contains(onDisk, name) })
	t.script(fmt.Sprintf("INSERT OR IGNORE INTO main.%[1]s (%[2]s) SELECT %[2]s FROM disk.%[1]s WHERE %[3]s", tb.name, columns, condition),
		args...)
}

// fill copies what memory starts with, from a disk of some version.
func (tb table) fill(t *tx, version int) {
	if tb.toMemory != "" && tb.since <= version {
		tb.copyToMemory(t, tb.toMemory, sql.Named("queued", copiedQueued), sql.Named("recent", copiedRecent))
	}
}

// mergeBack writes to the disk, which has the current schema, what happened in memory.
func (db *DB) mergeBack(t *tx) {
	args := []any{sql.Named("last", db.fault.lastSeq), sql.Named("process", db.process)}
	t.script(`INSERT OR IGNORE INTO disk.search_stale SELECT seq FROM main.entries
		WHERE seq > :last AND seq <= (SELECT seq FROM disk.search_progress) AND seq NOT IN (SELECT seq FROM disk.entries)`, args...)
	for _, table := range tables {
		if table.toDisk != "" {
			columns := table.columnList(func(name string) bool { return name != table.counted })
			t.script(fmt.Sprintf("INSERT INTO disk.%[1]s (%[2]s) SELECT %[2]s FROM main.%[1]s AS ours WHERE %[3]s",
				table.name, columns, table.toDisk), args...)
		}
	}
	t.script(`DELETE FROM disk.queue WHERE (consumer, seq) IN (
			SELECT settled.consumer, theirs.seq FROM main.settled JOIN main.entries AS ours USING (seq)
			JOIN disk.entries AS theirs USING (timestamp, author, channel, kind, account));
		UPDATE disk.wiping SET passes = 2 WHERE (SELECT passes FROM main.wiping) > 0;
		UPDATE disk.accounts SET entries = (SELECT count(content) FROM disk.entries WHERE account = accounts.id)`)
}
