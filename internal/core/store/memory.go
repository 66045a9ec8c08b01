package store

// These scripts fill the in-memory database from the disk, and merge it back.
// A new table needs a line in both, unless it can wait for the disk, as the records do.

const trackSettled = `
CREATE TABLE settled (consumer INTEGER, seq INTEGER);
CREATE TRIGGER track_settled AFTER DELETE ON queue BEGIN
	INSERT INTO settled VALUES (old.consumer, old.seq);
END`

const copyToMemory = `
INSERT INTO main.accounts  SELECT * FROM disk.accounts;
INSERT INTO main.daemons   SELECT * FROM disk.daemons;
INSERT INTO main.chats     SELECT * FROM disk.chats;
INSERT INTO main.consumers SELECT * FROM disk.consumers;
INSERT INTO main.processes SELECT * FROM disk.processes;
INSERT INTO main.listeners SELECT * FROM disk.listeners;
INSERT INTO main.tokens    SELECT * FROM disk.tokens;
INSERT INTO main.counters  SELECT * FROM disk.counters;
INSERT INTO main.sends     SELECT * FROM disk.sends WHERE key IS NOT NULL
	OR id IN (SELECT id FROM disk.sends ORDER BY id DESC LIMIT %[2]d);
INSERT INTO main.entries   SELECT * FROM disk.entries
	WHERE seq IN (SELECT DISTINCT seq FROM disk.queue ORDER BY seq DESC LIMIT %[1]d)
	OR seq IN (SELECT seq FROM disk.entries ORDER BY seq DESC LIMIT %[2]d);
INSERT INTO main.queue     SELECT * FROM disk.queue WHERE seq IN (SELECT seq FROM main.entries)`

// copyToMemorySince2 is for the tables that a database has from version 2 on.
const copyToMemorySince2 = `
INSERT INTO main.streams   SELECT * FROM disk.streams;
INSERT INTO main.undecided SELECT * FROM disk.undecided`

// Another process may have stored the same messages meanwhile, under other
// seqs, so entries are matched by identity.
const mergeBack = `
INSERT INTO disk.accounts SELECT * FROM main.accounts WHERE true
	ON CONFLICT (id) DO UPDATE SET number = coalesce(number, excluded.number), uuid = max(uuid, excluded.uuid),
		revision = max(revision, excluded.revision)
	ON CONFLICT DO NOTHING;
INSERT OR REPLACE INTO disk.daemons  SELECT * FROM main.daemons;
INSERT OR REPLACE INTO disk.counters SELECT * FROM main.counters;
INSERT OR REPLACE INTO disk.chats    SELECT * FROM main.chats AS ours WHERE NOT EXISTS (
	SELECT 1 FROM disk.chats WHERE account = ours.account AND channel = ours.channel AND revision >= ours.revision);
INSERT INTO disk.sends SELECT * FROM main.sends WHERE true
	ON CONFLICT DO UPDATE SET status = excluded.status, outcome = excluded.outcome WHERE status = 'pending';
INSERT OR IGNORE INTO disk.deliveries SELECT * FROM main.deliveries;
INSERT OR IGNORE INTO disk.search_stale SELECT seq FROM main.entries
	WHERE seq > %[1]d AND seq <= (SELECT seq FROM disk.search_progress) AND seq NOT IN (SELECT seq FROM disk.entries);
INSERT INTO disk.entries SELECT * FROM main.entries WHERE true
	ON CONFLICT (timestamp, author, channel, kind, account) DO UPDATE SET
		content = excluded.content, seen = max(seen, excluded.seen), receipted = max(receipted, excluded.receipted),
		expires_at = coalesce(excluded.expires_at, expires_at)
		WHERE content IS NOT NULL
	ON CONFLICT DO NOTHING;
INSERT OR IGNORE INTO disk.queue SELECT * FROM main.queue
	WHERE (seq > %[1]d OR consumer NOT IN (SELECT id FROM disk.consumers))
	AND EXISTS (SELECT 1 FROM disk.entries WHERE seq = main.queue.seq AND content IS NOT NULL);
DELETE FROM disk.queue WHERE (consumer, seq) IN (
	SELECT settled.consumer, theirs.seq FROM main.settled JOIN main.entries AS ours USING (seq)
	JOIN disk.entries AS theirs USING (timestamp, author, channel, kind, account));
INSERT OR IGNORE INTO disk.consumers SELECT * FROM main.consumers;
INSERT OR REPLACE INTO disk.processes SELECT * FROM main.processes;
INSERT OR IGNORE INTO disk.listeners SELECT * FROM main.listeners;
INSERT OR IGNORE INTO disk.undecided
	SELECT NULL, account, reader, channel, author, timestamp, kind, unidentified, bytes, expires_at, envelope FROM main.undecided ORDER BY id;
INSERT OR REPLACE INTO disk.streams SELECT * FROM main.streams;
UPDATE disk.wiping SET passes = 2 WHERE (SELECT passes FROM main.wiping) > 0;
UPDATE disk.accounts SET entries = (SELECT count(content) FROM disk.entries WHERE account = accounts.id)`
